package scope

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/rawjson"
)

// protected looks for protected paths in the arguments. Besides one that is
// named, it reports shell text that could name one without showing it.
func (j *judge) protected(e *entry) (named, unsure *fault) {
	s := j.scope
	if len(s.protect) == 0 {
		return nil, nil
	}
	find := search{locator: &j.locator, dirs: j.startingPoints(s.bases), commands: s.args.commands()}
	if e != nil {
		find.commands = slices.Concat(find.commands, e.args.commands(), e.asked.commands())
	}
	root, _ := j.anchors("")
	bans := j.bans(s.protect, root, true)
	find.mention = func(m mention) string {
		g, ok := j.banned(bans, m.place)
		if !ok && !j.isAbs(m.text) {
			g, ok = mayReach(bans, m.text)
		}
		if ok {
			return "names a protected path (" + clip(g.source) + ")"
		}
		return ""
	}
	doubt := ""
	find.script = func(script *shell.Script, _ string, plainly bool) string {
		switch {
		case script.TooLarge:
			return "cannot be checked for protected paths: " + script.Doubt
		case plainly && script.Doubt != "":
			doubt = script.Doubt
		case plainly && slices.ContainsFunc(script.Commands, func(c *shell.Command) bool { return c.Fed }):
			doubt = "it gives a command operands that cannot be known without running it"
		}
		return ""
	}
	if named = find.run(); named != nil {
		named.at = "/protect"
	} else if doubt != "" {
		unsure = &fault{why: "is given a command that could name a protected path: " + doubt, at: "/protect"}
		if i := slices.IndexFunc(j.call.Args, func(m rawjson.Member) bool { return find.isCommand(m.Name) }); i >= 0 {
			unsure.names, unsure.why = []string{j.call.Args[i].Name}, "could name a protected path: "+doubt
		}
	}
	return named, unsure
}

// mayReach matches a path whose start is not known against bans that have one.
func mayReach(bans []ban, name string) (glob, bool) {
	tail, ok := unanchored(name)
	for _, b := range bans {
		for _, start := range b.starts {
			if rest, overlaps := overlap(start, tail); ok && overlaps && (b.rest == "" || matchAbove(b.rest, rest)) {
				return b.glob, true
			}
		}
	}
	return glob{}, false
}

// unanchored returns the folded end of a path that starts at an unknown place
// outside the tool's own folder: above it, at a home folder, or at a variable.
func unanchored(name string) (tail string, ok bool) {
	tail = name
	if i := strings.LastIndex(name, shell.Unknown); i >= 0 || strings.HasPrefix(name, "~") {
		_, tail, _ = strings.Cut(name[max(i, 0):], "/")
	}
	for strings.HasPrefix(tail, "../") {
		tail = tail[len("../"):]
	}
	return fold(tail), tail != name && tail != ""
}

// overlap reports whether tail begins with the last segments of start, and returns what follows them.
func overlap(start, tail string) (rest string, ok bool) {
	for more := true; more && !ok; {
		if _, start, more = strings.Cut(start, "/"); start != "" {
			rest, ok = below(start, tail)
		}
	}
	return rest, ok
}

// commands names the members, at any depth, that have a command rule.
func (ms members) commands() (names []string) {
	for _, m := range ms {
		names = m.rule.commands(names, m.name)
	}
	return names
}

func (r *rule) commands(names []string, name string) []string {
	for _, t := range r.texts {
		if _, ok := t.(*commandRule); ok {
			names = append(names, name)
		}
	}
	for _, alternative := range r.anyOf {
		names = alternative.commands(names, name)
	}
	return append(names, r.fields.commands()...)
}
