package scope

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/shell"
)

var (
	// harmless commands change nothing. Where ambit is plainly the program, all others are refused.
	harmless = []string{"explain", "check", "test", "sets", "version", "help"}
	// administrative commands are looked for where "ambit" may be just a word.
	administrative = []string{
		"task", "revoke", "keys", "approvals", "alerts", "init", "pin", "serve", "stdio", "hook", "audit", "learn", "replay", "demo", "console",
		"backup", "restore", "move",
	}
)

// refuseAdministration refuses shell text that runs one of Ambit's administrative commands.
func refuseAdministration(script *shell.Script, text string, l *locator) string {
	const refusal = "runs an administrative command of Ambit, which only a person may do"
	if script.TooLarge {
		return "cannot be checked: " + script.Doubt
	}
	if script.Opaque && mayAdminister(looseWords(text), true) {
		return refusal
	}
	for _, c := range script.Commands {
		if reconfiguresHost(c) {
			return "would switch off a coding agent's hooks or change its servers, which no call may do"
		}
		if isAmbit(c.Words[0]) || l.leadsToAmbit(c) {
			if name := subcommand(c.Words[1:]); !slices.Contains(harmless, name) && (name != "" || c.Fed) {
				return refusal
			}
		} else if mayAdminister(looseWords(strings.Join(c.MayRun(), " ")), false) {
			// The program may be a wrapper that is not known as one.
			return refusal
		}
	}
	return ""
}

// reconfiguresHost reports whether a command has a coding agent change its own
// hooks or MCP servers, or start without its hooks.
func reconfiguresHost(c *shell.Command) bool {
	isHost := func(word string) bool {
		return slices.Contains([]string{"claude", "claude-code", "codex", "gemini", "gemini-cli", "cursor", "cursor-agent"}, shell.Package(word))
	}
	if !slices.ContainsFunc(c.Words, isHost) || !isHost(c.Words[0]) && !slices.ContainsFunc(c.MayRun(), isHost) {
		return false
	}
	return slices.ContainsFunc([]string{
		"*disableAllHooks*", "--settings", "--setting-sources", "--bare", "config set", "mcp add*", "mcp remove", "--add-mcp",
		"hooks disable*", "*features.*hooks*", "disable *hooks", "--disable *hooks",
	}, func(words string) bool { return c.Holds(strings.Fields("* " + words)) })
}

func isAmbit(word string) bool { return shell.Package(word) == "ambit" }

func (l *locator) leadsToAmbit(c *shell.Command) bool {
	if !strings.Contains(c.Words[0], "/") {
		return false
	}
	p, _ := l.locate(c.Dir, c.Words[0])
	return slices.ContainsFunc(p.resolved, isAmbit)
}

// subcommand returns the first argument that is neither an option nor an option's value.
func subcommand(args []string) string {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case !strings.HasPrefix(arg, "-"):
			return arg
		case !strings.Contains(arg, "=") && (len(arg) == 2 || arg[:min(len(arg), 2)] == "--") &&
			!slices.Contains([]string{"--", "--json", "--help", "-h", "--version"}, arg):
			i++
		}
	}
	return ""
}

// mayAdminister looks for ambit and an administrative command: right after it or, if apart is set, anywhere.
func mayAdminister(words []string, apart bool) bool {
	const reach = 16 // words of options between the two
	for i, word := range words {
		if !isAmbit(word) {
			continue
		}
		if apart {
			return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(administrative, w) })
		}
		if slices.Contains(administrative, subcommand(words[i+1:min(i+reach, len(words))])) {
			return true
		}
	}
	return false
}
