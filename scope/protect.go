package scope

import (
	"path"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/shell"
)

func (p *parser) protect(n node) {
	s := p.scope
	each(p, n, func(text string) (glob, error) {
		text, exempt := strings.CutPrefix(text, "!")
		g, err := parseDenyingGlob(text)
		if exempt {
			s.exempt = append(s.exempt, g)
		} else {
			s.protect = append(s.protect, g)
		}
		return g, err
	})
}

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
	bans, exempt := j.bans(s.protect, root, true), j.bans(s.exempt, root, true)
	find.mention = func(m mention) string {
		if j.call.isWriting(m.key) || j.exempted(exempt, m.place) {
			return ""
		}
		g, ok := j.banned(bans, m.place)
		if !ok && !j.isAbs(m.text) {
			g, ok = mayReach(bans, m.text)
		}
		if ok {
			return "names a protected path (" + clip(g.source) + ")"
		}
		return ""
	}
	find.script = func(script *shell.Script, _, key string) string {
		doubt := script.Doubt
		if script.TooLarge {
			return "cannot be checked for protected paths: " + doubt
		}
		if slices.ContainsFunc(script.Commands, func(c *shell.Command) bool { return c.Fed }) {
			doubt = fedOperands
		}
		if doubt == "" && j.globsReach(script, bans, exempt) {
			doubt = "a pattern in it matches one"
		}
		if doubt == "" && j.sweepsShow(script, func(p place) bool { return j.protects(bans, exempt, p) }) {
			doubt = "it would show one that lies in a folder which it reads whole; name the files or folders that you need"
		}
		// Other text is only read as a command in case it is one.
		plainly := slices.Contains(find.commands, key) || isCommandKey(key) && j.call.Category == "EXECUTE"
		if plainly && doubt != "" {
			unsure = &fault{names: []string{key}, why: "could name a protected path: " + doubt, at: "/protect"}
		}
		return ""
	}
	if named = find.run(); named != nil {
		named.at = "/protect"
	}
	return named, unsure
}

// isWriting reports whether an argument is known to be no path, whatever it
// looks like: what a built-in tool writes, or what it searches for.
func (c *Call) isWriting(key string) bool {
	return slices.Contains(c.Incidental, key) && (isProseKey(key) || key == "pattern" && c.Action == "view")
}

// globsReach reports whether a glob that the program expands itself, as in
// grep --include='.en*', matches a protected file in the folder where it starts.
func (l *locator) globsReach(script *shell.Script, bans, exempt []ban) bool {
	const mostFolders = 64
	listed := 0
	for _, o := range script.Operands {
		folder, name := path.Split(o.Text)
		if o.Kind == shell.Text || !strings.ContainsAny(name, "*?[") || strings.Trim(name, "*.") == "" || l.call.Disk == nil {
			continue
		}
		if listed++; listed > mostFolders {
			return true
		}
		folder = shell.Join(o.Dir, strings.ReplaceAll(folder, "**/", ""))
		entries, _ := l.call.Disk.ReadDir(folder)
		for _, entry := range entries {
			if matched, _ := path.Match(fold(name), fold(entry.Name())); !matched {
				continue
			}
			p, _ := l.locate(folder, entry.Name())
			if l.protects(bans, exempt, p) {
				return true
			}
		}
	}
	return false
}

func (l *locator) protects(bans, exempt []ban, p place) bool {
	_, banned := l.banned(bans, p)
	return banned && !l.exempted(exempt, p)
}

// exempted reports whether a place matches by its text and by where it leads, so that a link cannot borrow an exemption.
func (l *locator) exempted(exempt []ban, p place) bool {
	return len(exempt) > 0 && !slices.ContainsFunc(p.names(), func(name string) bool {
		return !slices.ContainsFunc(exempt, func(b ban) bool { return b.covers(l, name) })
	})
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
			rest, ok = shell.Below(start, tail)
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
