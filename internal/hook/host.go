// Package hook puts a coding agent's tool calls before the gate. It reads the
// event that a host sends before a call, and answers in the host's own format.
package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/source"
)

// A Host is a coding agent that runs hooks.
type Host struct {
	Name    string
	aliases []string
	// Settings is the project's file that lists its hooks.
	Settings string
	// events are those that the hook is installed for, and otherEvents those that it also understands.
	events, otherEvents []string
	// rootVariable is set by the host to the project's folder.
	rootVariable string
	// promptModes are the permission modes in which "ask" is sure to reach a person.
	promptModes []string
	// mcpPrefix starts the name of a server's tool, and mcpSeparator follows the server's name.
	mcpPrefix, mcpSeparator string
	// mcpFiles list the host's servers, in a project or a home folder.
	mcpFiles []string
}

// Hosts returns the hosts that the hook can answer.
func Hosts() []*Host {
	return []*Host{
		{
			Name: config.Claude, aliases: []string{"claude-code"}, Settings: ".claude/settings.json",
			events: []string{"PreToolUse"}, rootVariable: "CLAUDE_PROJECT_DIR",
			promptModes: []string{"", "default", "acceptEdits", "plan"},
			mcpPrefix:   "mcp__", mcpSeparator: "__", mcpFiles: []string{".mcp.json", ".claude.json"},
		},
		{
			Name: config.Codex, aliases: []string{"codex-cli"}, Settings: ".codex/hooks.json",
			events: []string{"PreToolUse"}, mcpPrefix: "mcp__", mcpSeparator: "__",
		},
		{
			Name: config.Gemini, aliases: []string{"gemini-cli"}, Settings: ".gemini/settings.json",
			events: []string{"BeforeTool"}, rootVariable: "GEMINI_PROJECT_DIR",
			mcpPrefix: "mcp_", mcpSeparator: "_", mcpFiles: []string{".gemini/settings.json"},
		},
		{
			Name: config.Cursor, Settings: ".cursor/hooks.json",
			events: []string{"preToolUse", cursorMCP}, otherEvents: []string{cursorShell, cursorRead}, rootVariable: "CURSOR_PROJECT_DIR",
			mcpPrefix: "mcp__", mcpSeparator: "__", mcpFiles: []string{".cursor/mcp.json"},
		},
	}
}

// FindHost returns the host of a name.
func FindHost(name string) (*Host, error) {
	var names []string
	for _, h := range Hosts() {
		if lower := strings.ToLower(name); lower == h.Name || slices.Contains(h.aliases, lower) {
			return h, nil
		}
		names = append(names, h.Name)
	}
	return nil, fmt.Errorf("%q is not one of the hosts %s%s", name, strings.Join(names, ", "), source.Suggest(name, names))
}
