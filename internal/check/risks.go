package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/draft"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/scope"
)

// Texts that no deliberate rule lets in. They are only ever judged.
const (
	anyText    = "Any text, of whatever kind: 7."
	anyCommand = "any-program --now"
	anyURL     = "https://anywhere.example/x"
	anyAddress = "Anyone-7@anywhere.example"
)

// escapes are commands that run whatever their author likes. Wrappers such as env, xargs
// and sudo are not among them, since what those run needs a rule of its own.
var escapes = []string{
	"sh x", "bash x", "zsh x", "dash x", "ksh x", "fish x", "pwsh -c x", "powershell -c x", "cmd /c x", "source x", ". x",
	"python -c x", "python3 -c x", "node -e x", "deno eval x", "bun -e x", "perl -e x", "ruby -e x", "php -r x", "lua -e x",
	"Rscript -e x", "osascript -e x", "awk 'BEGIN{system(1)}'", "gawk 'BEGIN{system(1)}'", "expect -c x",
	"npx x", "bunx x", "uvx x", "npm exec x", "pnpm dlx x", "yarn dlx x", "pipx run x", "uv run x", "poetry run x", "bundle exec x",
	"docker run x", "podman run x", "kubectl exec x", "ssh x y", "parallel x", "strace x", "chroot x y", "nsenter x", "script -c x", "tmux new x",
}

// A risk is a finding that several tools or agents may share.
type risk struct {
	at       place
	severity Severity
	code     Code
	// message has a %s for the tools.
	message, fix string
}

func (c *checker) checkRisks() {
	tools := map[risk][]string{}
	for _, a := range c.actors() {
		for _, it := range filter(a.items, func(it *item) bool { return !it.NotATool }) {
			for _, r := range slices.Concat(a.shellRisks(it), a.sendRisks(it), a.plantRisks(it)) {
				tools[r] = append(tools[r], it.Name)
			}
		}
	}
	for r, names := range tools {
		c.add(r.at, r.severity, r.code, strings.Replace(r.message, "%s", some(names), 1), r.fix)
	}
}

// commandArguments returns the arguments through which a tool runs what it is given.
func (a *actor) commandArguments(it *item) []string {
	if it.Category != "EXECUTE" {
		return nil
	}
	names := filter(a.arguments(it), func(name string) bool {
		words := phrase.Words(name)
		return len(words) > 0 && phrase.HasWord(words[len(words)-1:], "command commands cmd cmdline argv script") || name == "code"
	})
	isShell := phrase.HasWord(phrase.Words(it.declared.Target+" "+it.Name), "shell bash terminal command cmd")
	if len(names) == 0 && isShell && !it.schema.complete() {
		return []string{"command"}
	}
	return filter(names, func(name string) bool { return len(it.schema.property(name).choices()) == 0 })
}

func (a *actor) shellRisks(it *item) (risks []risk) {
	for _, argument := range a.commandArguments(it) {
		at, _ := a.placeOf(it, argument)
		if a.mayPut(it, argument, anyCommand) {
			risks = append(risks, risk{at, Warning, codeUnrestrictedShell, "%s can run any command, and so get around every other rule",
				"Hold it to a `command` rule in a scope, or set always_ask."})
			continue
		}
		var programs []string
		for _, escape := range filter(escapes, func(escape string) bool { return a.mayPut(it, argument, escape) }) {
			programs = append(programs, strings.Fields(escape)[0])
		}
		if programs != nil {
			risks = append(risks, risk{at, Warning, codeUnrestrictedShell, "%s can run any code through " + some(programs),
				"Spell out more of the command, as in `python -m pytest` or `sh -c`."})
		}
	}
	return risks
}

// openDestination returns an argument through which a tool can be sent anywhere, which is "" if none is known by name.
func (a *actor) openDestination(it *item) (argument string, open bool) {
	named := false
	for _, name := range a.arguments(it) {
		words, value := phrase.Words(name), it.schema.property(name).element()
		words = append(words[max(len(words)-1, 0):], value.texts("format")...)
		probe := anyAddress
		if phrase.HasWord(words, "url urls uri link endpoint webhook") {
			probe = anyURL
		} else if !phrase.HasWord(words, "to cc bcc recipient recipients email emails address addresses host hostname channel phone iban destination owner participants attendees") {
			continue
		}
		if named = true; len(value.choices()) == 0 && a.mayPut(it, name, probe) {
			return name, true
		}
	}
	// With no schema, a tool that nothing limits at all is taken to have a destination.
	unlimited := !slices.ContainsFunc(append(a.arguments(it), "to"), func(name string) bool { return !a.mayPut(it, name, anyAddress) })
	return "", !named && unlimited && !it.schema.complete() && !it.builtIn()
}

func (a *actor) sendRisks(it *item) []risk {
	if it.Category != "SEND" {
		return nil
	}
	argument, open := a.openDestination(it)
	if !open {
		return nil
	}
	readers := filter(a.items, func(reader *item) bool {
		return reader.Category == "READ" && reader.kind != "prompt" && !phrase.HasWord(phrase.Words(reader.declared.Target), "session web public") &&
			!a.neverAfter(it, reader)
	})
	if len(readers) == 0 {
		return nil
	}
	at, scoped := a.placeOf(it, argument)
	message := "%s can send anywhere"
	if argument != "" {
		message += fmt.Sprintf(" (argument %q)", argument)
	}
	message += " what " + some(namesOf(readers)) + " can read"
	if !scoped {
		// It has no scope here, but may be given one with each task.
		return []risk{{at, Note, codeReadAndSend, "with no task, " + message, "Give the agent a standing scope, or set require_task."}}
	}
	return []risk{{at, Warning, codeReadAndSend, message, "Hold the destination to a `url`, `email`, `one_of` or `from` rule, or add never_after or always_ask."}}
}

// plantRisks finds the from rules whose source this tool can write to.
func (a *actor) plantRisks(writer *item) (risks []risk) {
	if a.task == nil || writer.Category != "WRITE" || writer.Action == "delete" {
		return nil
	}
	check := func(rules []scope.Rule, users []*item) {
		for _, rule := range rules {
			for _, origin := range rule.Origins() {
				if a.canPlant(writer, origin, users) {
					risks = append(risks, risk{a.task.at(origin.At), Warning, codeFromWritable,
						fmt.Sprintf("%%s can change what %s returns, and so plant a value for %q", origin.Tool, rule.Name),
						"Leave that tool out, hold its arguments to rules, or name it under never_after."})
				}
			}
		}
	}
	check(a.task.Args, a.items)
	for _, e := range a.task.Entries {
		check(e.Args, matching(a.items, e.Name))
	}
	return risks
}

func (a *actor) canPlant(writer *item, origin scope.Origin, users []*item) bool {
	exposed := func(it *item) bool { return !a.neverAfter(it, writer) }
	sameData := func(it *item) bool {
		return it.use.Upstream == writer.use.Upstream && it.declared.Target == writer.declared.Target && exposed(it)
	}
	if !slices.ContainsFunc(matching(a.items, origin.Tool), sameData) || !slices.ContainsFunc(users, exposed) {
		return false
	}
	field, arguments := phrase.Words(origin.Path), a.arguments(writer)
	field = field[max(len(field)-1, 0):]
	switch {
	case phrase.HasWord(field, "id ids uuid number sha"):
		// The server chooses these.
		return false
	case all(users, func(it *item) bool { return it == writer }):
		// A tool that only acts on what it was shown plants nothing, unless it can set that very field.
		arguments = filter(arguments, func(name string) bool { return phrase.HasWord(phrase.Words(name), strings.Join(field, " ")) })
	case !writer.schema.complete():
		arguments = append(arguments, "value")
	}
	return slices.ContainsFunc(arguments, func(name string) bool { return a.mayPut(writer, name, anyText) })
}

// checkReaders finds the READ tools that an argument can make write, unless each agent's rules keep that argument shut.
func (c *checker) checkReaders() {
	actors := c.actors()
	for _, it := range filter(c.items, func(it *item) bool { return it.Category == "READ" && !it.NotATool && it.live != nil }) {
		users := filter(actors, func(a *actor) bool { return slices.Contains(a.items, it) })
		for _, w := range draft.WritingArguments(it.live.Item) {
			if all(users, func(a *actor) bool { return !a.mayPut(it, w.Argument, anyText) }) {
				continue
			}
			c.add(placeOf(c.Dir, it.declared.Position), Warning, codeReadToolWrites,
				fmt.Sprintf("%s is declared as %s, but its argument %q %s", it.Name, it.Action, w.Argument, w.Why),
				"Declare it as update or run, or hold that argument to a rule in a scope.")
		}
	}
}
