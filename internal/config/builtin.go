package config

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/policy"
)

// BuiltIn is the [Declared.Position] of a tool that comes declared.
const BuiltIn = "built-in"

// The coding agents whose tools come declared.
const (
	Claude = "claude"
	Codex  = "codex"
	Gemini = "gemini"
	Cursor = "cursor"
)

// A builtin is a kind of tool that coding agents bring with them.
type builtin struct {
	action, target, risk string
	// incidental lists the arguments that say how a call is made, or what it
	// writes, but not what it acts on.
	incidental string
	// names lists each host's tools of this kind.
	names map[string]string
}

func builtins() []builtin {
	const (
		search = "pattern glob type output_mode -A -B -C context -n -i -o head_limit offset multiline case_sensitive include_pattern " +
			"exclude_pattern names_only max_matches_per_file total_max_matches fixed_strings after before"
		edit = "content contents old_string new_string replace_all allow_multiple expected_replacements instruction edits " +
			"cell_id cell_type edit_mode new_source cell_idx cell_language is_new_cell modified_by_user ai_proposed_content"
	)
	return []builtin{
		{"view", "file", "low", "offset limit pages allow_large start_line end_line exclude operation line character detail", map[string]string{
			Claude: "Read NotebookRead LSP", Codex: "view_image", Gemini: "read_file read_many_files", Cursor: "Read ReadLints",
		}},
		{"view", "file", "low", search, map[string]string{
			Claude: "Grep", Gemini: "grep_search search_file_content", Cursor: "Grep SemanticSearch",
		}},
		{"list", "file", "low", "pattern glob_pattern ignore case_sensitive respect_git_ignore respect_gemini_ignore file_filtering_options", map[string]string{
			Claude: "Glob LS", Gemini: "glob list_directory", Cursor: "Glob LS List",
		}},
		{"update", "file", "medium", edit, map[string]string{
			Claude: "Write Edit MultiEdit NotebookEdit", Codex: "apply_patch", Gemini: "write_file replace", Cursor: "Write StrReplace EditNotebook ApplyPatch",
		}},
		{"delete", "file", "medium", "", map[string]string{Cursor: "Delete"}},
		{"run", "shell", "high", "description timeout timeout_ms run_in_background is_background delay_ms session_id yield_time_ms max_output_tokens " +
			"cwd workdir working_directory dir_path", map[string]string{
			Claude: "Bash PowerShell Monitor", Codex: "Bash write_stdin", Gemini: "run_shell_command", Cursor: "Shell",
		}},
		{"fetch", "web", "medium", "url prompt offset", map[string]string{Claude: "WebFetch", Gemini: "web_fetch", Cursor: "WebFetch"}},
		{"fetch", "web", "medium", "", map[string]string{Claude: "WebSearch", Codex: "web_search", Gemini: "google_web_search", Cursor: "WebSearch"}},
		{"run", "agent", "medium", "description prompt message model run_in_background", map[string]string{
			Claude: "Agent Task Workflow SendMessage CronCreate CronDelete ScheduleWakeup EnterWorktree ExitWorktree",
			Codex:  "spawn_agent resume_agent send_input send_message followup_task", Gemini: "invoke_agent", Cursor: "Task",
		}},
		{"fetch", "resource", "medium", "", map[string]string{
			Claude: "ReadMcpResourceTool ReadMcpResourceDirTool", Codex: "read_mcp_resource", Gemini: "read_mcp_resource", Cursor: "FetchMcpResource",
		}},
		{"update", "memory", "medium", "", map[string]string{Gemini: "save_memory"}},
		{"send", "account", "high", "", map[string]string{
			Claude: "Artifact ClaudeDesign Projects RemoteTrigger SendFeedback SendUserFile ShareOnboardingGuide",
		}},
		// These reach nothing but the conversation: its plan, its questions and its own background work.
		{"view", "session", "low", "", map[string]string{
			Claude: "TodoWrite TodoRead TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell KillBash " +
				"EnterPlanMode ExitPlanMode AskUserQuestion Skill SlashCommand ToolSearch CronList ListAgents ListMcpResourcesTool " +
				"WaitForMcpServers RefreshMcpTools ReadNotifications PushNotification ReportFindings SendUserMessage SetGoal SubagentHandback " +
				"StructuredOutput EndConversation OfferChromeSetup ShowOnboardingRolePicker propose_skills",
			Codex: "update_plan request_user_input request_permissions create_goal get_goal update_goal get_context_remaining tool_search " +
				"wait_agent close_agent interrupt_agent list_agents list_mcp_resources list_mcp_resource_templates",
			Gemini: "write_todos ask_user enter_plan_mode exit_plan_mode activate_skill get_internal_docs update_topic complete_task " +
				"list_mcp_resources list_background_processes read_background_output tracker_create_task tracker_update_task " +
				"tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize",
			Cursor: "TodoWrite AskQuestion CreatePlan SwitchMode Await AwaitShell ListMcpResources",
		}},
	}
}

// servedToo lists the built-in names that MCP servers commonly have as well.
const servedToo = "read_file write_file list_directory glob replace web_fetch web_search send_message"

// builtinTools declares the tools that coding agents bring with them. An entry
// of the same name under the config's own "tools" replaces one.
func builtinTools() map[string]*Declared {
	tools := map[string]*Declared{}
	for _, b := range builtins() {
		declaration, incidental := policy.Declaration{Action: b.action, Target: b.target, Risk: b.risk}, strings.Fields(b.incidental+" explanation wait_for_previous")
		for host, names := range b.names {
			for name := range strings.FieldsSeq(names) {
				if tools[name] == nil {
					tools[name] = &Declared{Declaration: declaration, Position: BuiltIn, Incidental: incidental}
				}
				tools[name].Hosts = append(tools[name].Hosts, host)
			}
		}
	}
	return tools
}

// OnlyInHook reports whether a name is declared only as a coding agent's own
// tool, where it more likely means an upstream's tool that was left undeclared.
func (c *Config) OnlyInHook(name string) bool {
	if len(c.Upstreams) == 0 || c.hasHook || !slices.Contains(strings.Fields(servedToo), name) {
		return false
	}
	own := c.Tools.Entries[name]
	return own == nil || own.Position == BuiltIn
}
