package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/rawjson"
)

// hookAnswer reads an output as the host would, and returns "silent", or "ask", "deny" or "error" and the reason.
func hookAnswer(t testing.TB, host string, out output) string {
	t.Helper()
	if out == (output{}) {
		return "silent"
	}
	o, err := rawjson.Parse([]byte(out.stdout))
	if err != nil {
		t.Fatalf("the answer is not one JSON object: %+v", out)
	}
	decisionKey, reasonKey := "decision", "reason"
	switch host {
	case "claude", "codex":
		o, decisionKey, reasonKey = o.Object("hookSpecificOutput"), "permissionDecision", "permissionDecisionReason"
		if name, _ := o.Text("hookEventName"); name != "PreToolUse" {
			t.Fatalf("the answer names no event: %+v", out)
		}
	case "cursor":
		decisionKey, reasonKey = "permission", "agent_message"
	}
	decision, _ := o.Text(decisionKey)
	reason, _ := o.Text(reasonKey)
	switch {
	case out.status == 2 && decision == "deny" && strings.TrimSpace(out.stderr) == reason:
		return "error " + reason
	case out.status != 0 || out.stderr != "" || decision != "deny" && (decision != "ask" || host != "claude"):
		t.Fatalf("the host would not block on %+v", out)
	}
	return decision + " " + reason
}

func wantHookAnswer(t testing.TB, about, got, want string) {
	t.Helper()
	if kind, part, _ := strings.Cut(want, " "); !strings.HasPrefix(got, kind) || !strings.Contains(got, part) {
		t.Errorf("%s\n got: %s\nwant: %s", about, got, want)
	}
}

// A hooked is a project whose hook gets Claude Code's events. No host's variable leaks in.
type hooked struct {
	*project
	args []string
}

func newHooked(t testing.TB, files map[string]string, args ...string) *hooked {
	p := newProject(t, files)
	p.env = append(p.env, "CLAUDE_PROJECT_DIR=", "GEMINI_PROJECT_DIR=", "CURSOR_PROJECT_DIR=")
	return &hooked{p, args}
}

// event returns a call of a tool, with any more members, in the session s1 unless they name one.
func (h *hooked) event(tool, input string, more ...string) string {
	if !strings.Contains(strings.Join(more, ""), "session_id") {
		more = append(more, `"session_id":"s1"`)
	}
	return fmt.Sprintf(`{"hook_event_name":"PreToolUse","cwd":%s,"tool_name":%q,"tool_input":%s,%s}`, rawjson.Quote(h.dir), tool, input, strings.Join(more, ","))
}

func (h *hooked) answer(host, event string) string {
	h.t.Helper()
	return hookAnswer(h.t, host, h.run(event, append([]string{"hook", host, "--deadline", "1m"}, h.args...)...))
}

func (h *hooked) want(want, tool, input string, more ...string) string {
	h.t.Helper()
	got := h.answer("claude", h.event(tool, input, more...))
	wantHookAnswer(h.t, tool+" "+input, got, want)
	return got
}

// TestHookTranscripts sends each host's events through the command that init put in its settings.
func TestHookTranscripts(t *testing.T) {
	t.Parallel()
	for host, settings := range map[string]string{
		"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json", "cursor": ".cursor/hooks.json",
	} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			h := newHooked(t, nil)
			state := h.path("state")
			h.dir, h.env = h.path("Dana's project"), append(h.env, "XDG_STATE_HOME="+state)
			for _, name := range []string{"README.md", "src/main.go", ".env", "../other/notes.txt"} {
				h.write(name, "")
			}
			h.ambit("init", "--preset", "coding", "--host", host)
			written, _ := os.ReadFile(h.path(settings))
			command, _ := rawjson.Text(regexp.MustCompile(`"command": (".*"),`).FindSubmatch(written)[1])
			command = strings.Replace(command, " -c ", " --deadline 1m -c ", 1) // for a busy machine

			transcript, err := os.ReadFile(filepath.Join("testdata", "hook", host+".txt"))
			exchanges := regexp.MustCompile(`(?m)^> (.*?)\r?\n< (.*?)\r?$`).FindAllStringSubmatch(string(transcript), -1)
			if err != nil || len(exchanges) < 10 {
				t.Fatalf("read %d events: %v", len(exchanges), err)
			}
			places := strings.NewReplacer("{root}", filepath.ToSlash(h.dir), "{state}", filepath.ToSlash(state)+"/ambit")
			for _, exchange := range exchanges {
				var stdout, stderr strings.Builder
				cmd := exec.Command("sh", "-c", command)
				cmd.Dir, cmd.Env = h.path("src"), append(os.Environ(), h.env...)
				cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(places.Replace(exchange[1])), &stdout, &stderr
				_ = cmd.Run()
				wantHookAnswer(t, exchange[1], hookAnswer(t, host, output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}), exchange[2])
			}
			h.ambit("audit", "verify")
		})
	}
}

const hookConfig = `
state: state
user: dana
principals: {dana: [developer]}
roles: {developer: {allow: {"*": [READ, WRITE, EXECUTE, SEND]}}}
agents:
  coder: {tools: ["*"], max_risk: high}
  reviewer: {tools: ["*"], categories: [READ], max_risk: low}
`

const (
	hookList  = `{"command":"ls","description":"List the files"}`
	hookWrite = `{"file_path":"a.txt","content":"a b"}`
)

func TestHookSubagents(t *testing.T) {
	t.Parallel()
	h := newHooked(t, map[string]string{"ambit.yaml": hookConfig}, "--agent", "coder")
	h.want("silent", "Read", `{"file_path":"a"}`, `"agent_id":"1","agent_type":"reviewer"`)
	h.want("deny capability", "Write", hookWrite, `"agent_id":"1","agent_type":"Reviewer"`)
	h.want("deny capability", "Write", hookWrite, `"agent_type":"reviewer"`)
	h.want("silent", "Write", hookWrite, `"agent_type":"the-main-agent"`)
	h.want("deny capability", "Read", `{"file_path":"a"}`, `"agent_id":"1","agent_type":"Explore"`)
	h.want("deny capability", "Read", `{"file_path":"a"}`, `"agent_id":"1"`)

	h.write("ambit.yaml", hookConfig+"hook: {subagent: coder}\n")
	h.want("silent", "Write", hookWrite, `"agent_id":"1","agent_type":"Explore"`)
	h.want("deny capability", "Write", hookWrite, `"agent_id":"1","agent_type":"reviewer"`)
	h.args = []string{"--agent", "reviewer"}
	h.want("deny capability", "Write", hookWrite, `"agent_id":"1","agent_type":"Explore"`)
}

func TestHookGuardsAProjectAwayFromItsConfig(t *testing.T) {
	t.Parallel()
	elsewhere := newProject(t, map[string]string{"ambit.yaml": hookConfig, "scope.yaml": `{allow: ["*"], tools: {Edit: {args: {file_path: {path: "src/**"}}}}}`})
	h := newHooked(t, map[string]string{".git/HEAD": "", ".claude/settings.json": "{}"}, "-c", elsewhere.path("ambit.yaml"), "--task", elsewhere.path("scope.yaml"))
	h.want("silent", "Edit", `{"file_path":"src/a","old_string":"a","new_string":"b"}`)
	h.want("deny argument-out-of-scope", "Edit", `{"file_path":"src/a","unheard_of":1}`)
	for _, path := range []string{".claude/settings.json", "sub/.codex/config.toml", elsewhere.path("scope.yaml"), elsewhere.path("state/x")} {
		h.want("deny tool-gate: policy", "Write", fmt.Sprintf(`{"file_path":%s}`, rawjson.Quote(path)))
	}
	h.want("deny tool-gate: policy", "Bash", `{"command":"rm -r .claude"}`)
}

func TestHookPatchIsOneCallThatNeedsEveryAction(t *testing.T) {
	t.Parallel()
	h := newHooked(t, map[string]string{
		"ambit.yaml": strings.Replace(hookConfig, "SEND]}", "SEND]}, except: {file: [delete]}", 1),
		"scope.yaml": `tools: {apply_patch: {max_calls: 1, args: {file_path: {path: "src/**"}}}}`,
	}, "--task", "scope.yaml")
	for _, step := range [][2]string{
		{`*** Add File: src/a\n+a\n*** Add File: b\n+b`, "deny argument-out-of-scope"},
		{`*** Add File: src/a\n+a\n*** Delete File: src/b`, "deny ceiling"},
		{`*** Update File: src/a\n*** Move to: src/b`, "deny ceiling"},
		{`*** Add File: src/a\n+a\n*** Add File: src/b\n+b`, "silent"},
		{`*** Add File: src/c\n+c`, "deny budget-spent"},
	} {
		wantHookAnswer(t, step[0], h.answer("codex", h.event("apply_patch", `{"command":"*** Begin Patch\n`+step[0]+`\n*** End Patch"}`)), step[1])
	}
}

func TestHookMCPTools(t *testing.T) {
	t.Parallel()
	servers := fmt.Sprintf(`{"mcpServers": {
		"gate": {"command": %[1]s, "args": ["stdio", "--agent", "coder", "-c", "ambit.yaml"]}, // judges its own calls
		"loose": {"command": %[1]s, "args": ["stdio", "-c", "other.yaml"]},
		"ambit": {"command": "./ambit", "args": ["stdio"]},
		"gate__x": {"command": "x"}}}`, rawjson.Quote(binary(t)))
	h := newHooked(t, map[string]string{".mcp.json": servers, "other.yaml": hookConfig, "scope.yaml": `{allow: ["*"], deny: [crm_delete]}`, "ambit.yaml": hookConfig + `
hook: {gateways: [company]}
upstreams:
  my.crm: {url: "https://crm.test/mcp", prefix: crm_, tools: {get: &view {action: view, target: customer, risk: low}, delete: *view}}
  anything: {url: "https://any.test/mcp", tools: {"*": *view}}
tools:
  mcp__tracker__*: {action: update, target: ticket, risk: medium}
  status: *view
`}, "--agent", "reviewer", "--task", "scope.yaml")
	for tool, want := range map[string]string{
		"mcp__my_crm__get": "silent", "crm_get": "silent", "mcp__my_crm__other": "deny tool-undeclared",
		"mcp__my_crm__delete": "deny tool-out-of-scope", "crm_delete": "deny tool-out-of-scope",
		"mcp__tracker__close": "deny capability", "mcp__anything__x": "silent",
		// An upstream's pattern takes in neither the host's tools nor another server's.
		"Bash": "deny capability", "NewBuiltIn": "deny tool-undeclared", "mcp__stranger__crm_get": "deny tool-undeclared",
		"mcp__gate__x": "silent", "mcp__company__x": "silent",
		"mcp__loose__x": "deny tool-undeclared", "mcp__ambit__x": "deny tool-undeclared",
		"mcp__gate__x__y": "deny tool-undeclared", "mcp__company__evil__x": "deny tool-undeclared",
	} {
		h.want(want, tool, "{}")
	}
	h.want("silent", "mcp__gate__a__b", "{}", `"mcp_server":{"name":"gate","source":"project"}`)
	h.want("deny tool-undeclared", "mcp__gate__x", "{}", `"mcp_server":{"name":"gate","source":"plugin"}`)
	h.want("deny tool-gate: policy", "mcp__my_crm__get", fmt.Sprintf(`{"id":%s}`, rawjson.Quote(h.path("state/x"))))

	gemini := `{"session_id":"s","tool_name":"mcp_g_x","tool_input":{},"mcp_context":{"server_name":"g","tool_name":"x","command":%s,"args":["stdio"]}}`
	wantHookAnswer(t, "a gateway", h.answer("gemini", fmt.Sprintf(gemini, rawjson.Quote(binary(t)))), "silent")
	wantHookAnswer(t, "another program", h.answer("gemini", fmt.Sprintf(gemini, `"./ambit"`)), "deny tool-undeclared")
	wantHookAnswer(t, "its own name", h.answer("cursor",
		`{"conversation_id":"s","hook_event_name":"beforeMCPExecution","mcp_server_name":"ops","tool_name":"status","tool_input":"{}"}`), "silent")
	wantHookAnswer(t, "no later event", h.answer("cursor", `{"conversation_id":"s","tool_name":"MCP:x","tool_input":{}}`), "deny tool-undeclared")
}
