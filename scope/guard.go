package scope

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ambit-gate/ambit/internal/shell"
)

// keysFile is the name of the signing keys in a state directory.
const keysFile = "keys.json"

// A Guard keeps calls away from Ambit's own files and administrative commands.
// It is safe for concurrent use.
type Guard struct {
	paths []guarded
	// anywhere holds the folded names of files that are read-only in every folder.
	anywhere []string
	// onDisk is paths and where their links lead, as the first call with a disk saw them.
	onDisk  []guarded
	resolve sync.Once
}

type guarded struct {
	path, folded string
	hidden       bool
}

// NewGuard guards absolute files or folders. No call may name a hidden one, or
// change one that is read-only, or move or delete a folder above either. A
// read-only name that is relative may not be changed in any folder.
func NewGuard(hidden, readOnly []string) *Guard {
	g := &Guard{}
	for i, name := range slices.Concat(hidden, readOnly) {
		switch name = filepath.ToSlash(name); {
		case name == "":
		case i >= len(hidden) && !shell.IsAbs(name):
			g.anywhere = append(g.anywhere, "/"+fold(name))
		default:
			name = shell.Clean(name)
			g.paths = append(g.paths, guarded{name, fold(name), i < len(hidden)})
		}
	}
	return g
}

// Check returns why the call is refused, or nil.
func (g *Guard) Check(c *Call) *Refusal {
	l := &locator{call: c}
	paths := g.guarded(l)
	room := maxSwept
	find := search{
		locator: l,
		dirs:    l.startingPoints(nil),
		mention: func(m mention) string {
			if g.changesSettings(m, l, &room) {
				return "would change a coding agent's hooks or servers, which no call may do"
			}
			return refuseMention(paths, m, l)
		},
		script: func(script *shell.Script, text, _ string) string {
			if sweepsKeys(paths, script, l) {
				return "would show Ambit's own keys, which lie in a folder that it reads whole; name the files or folders that you need"
			}
			return refuseAdministration(script, text, l)
		},
	}
	f := find.run()
	if f == nil {
		return nil
	}
	refusal := f.refusal()
	refusal.Rule = "self-protection"
	return refusal
}

func (g *Guard) guarded(l *locator) []guarded {
	if l.call.Disk == nil {
		return g.paths
	}
	g.resolve.Do(func() {
		g.onDisk = slices.Clone(g.paths)
		for _, p := range g.paths {
			// The path may be a link itself, in which case both it and its target count.
			dir, base := l.folder(path.Dir(p.path)), path.Base(p.path)
			target, _, err := l.call.Disk.Resolve(dir, base)
			if err != nil {
				target = p.path
			}
			for _, name := range []string{target, path.Join(dir, base)} {
				if resolved := (guarded{name, fold(name), p.hidden}); !slices.Contains(g.onDisk, resolved) {
					g.onDisk = append(g.onDisk, resolved)
				}
			}
		}
	})
	return g.onDisk
}

// changesSettings reports whether a call may change a file that is read-only in every folder:
// by its name, with the folder that it belongs in, or as one that a glob picks further up.
func (g *Guard) changesSettings(m mention, l *locator, room *int) bool {
	use := useOf(m, l.call)
	if use == shell.Read {
		return false
	}
	isSettings := func(name string) bool {
		return slices.ContainsFunc(g.anywhere, func(end string) bool { return strings.HasSuffix("/"+name, end) })
	}
	picks := m.operand != nil && m.operand.Only != nil
	found := slices.ContainsFunc(m.names(), func(name string) bool {
		return isSettings(name) || use == shell.Remove && !picks &&
			slices.ContainsFunc(g.anywhere, func(end string) bool { return name != "/" && strings.HasSuffix("/"+name, path.Dir(end)) })
	})
	if picks && m.exists {
		l.walk(m.text, room, func(name string) bool {
			found = found || isSettings(fold(name)) && holds(fold(m.text), fold(name), m.operand)
			return !found && !slices.Contains(borrowed, path.Base(name))
		})
	}
	return found
}

func refuseMention(paths []guarded, m mention, l *locator) string {
	use := useOf(m, l.call)
	for _, name := range m.names() {
		tail, adrift := unanchored(name)
		for _, p := range paths {
			_, inside := shell.Below(p.folded, name)
			if adrift && !inside {
				_, inside = overlap(p.folded, tail)
			}
			switch {
			case p.hidden && (inside || quotes(name, p.folded)):
				return "names Ambit's own state, which no call may do"
			case inside && use != shell.Read:
				return "would change Ambit's own settings, which no call may do"
			case use == shell.Remove && holds(name, p.folded, m.operand):
				return "would move or delete a folder that holds Ambit's own files, which no call may do"
			}
		}
	}
	return ""
}

// sweepsKeys reports whether a command that reads a whole folder would show a hidden file, or the keys in a hidden folder.
func sweepsKeys(paths []guarded, script *shell.Script, l *locator) bool {
	if l.call.Disk == nil {
		return false
	}
	for _, c := range script.Commands {
		sweep := c.Sweep()
		for _, p := range paths {
			if sweep != nil && p.hidden && (l.sweepShowsFile(sweep, p.path) || l.sweepShowsFile(sweep, p.path+"/"+keysFile)) {
				return true
			}
		}
	}
	return false
}

// quotes reports whether target stands whole within longer text, as in sqlite:///a/b or ATTACH '/a/b'.
func quotes(text, target string) bool {
	const edges = ` '"=:,;()`
	before, after, found := strings.Cut(text, target)
	return found && strings.TrimRight(before, edges) != before && (after == "" || strings.IndexAny(after, edges+"/") == 0)
}

// holds reports whether removing dir, or the names in it that o is limited to, removes target.
func holds(dir, target string, o *shell.Operand) bool {
	rest, ok := shell.Below(dir, target)
	if !ok || o == nil || o.Only == nil {
		return ok
	}
	// find matches one name, and git the whole path, with a * that passes slashes.
	return slices.ContainsFunc(append(strings.Split(rest, "/"), rest), func(name string) bool {
		return slices.ContainsFunc(o.Only, func(glob string) bool { return shell.MayMatch([]string{fold(glob)}, name) })
	})
}

// useOf returns the most that a call may do to a place that it mentions.
func useOf(m mention, c *Call) shell.Use {
	switch {
	case m.operand != nil:
		return m.operand.Use
	case c.Category == "READ", isProseKey(m.key):
		return shell.Read
	case m.exists && (isDestinationKey(m.key) || isWorkdirKey(m.key) && c.Category == "EXECUTE"):
		return shell.Change
	case c.Action == "delete", removes(c.Name):
		return shell.Remove
	}
	return shell.Change
}

func removes(tool string) bool {
	tool = strings.ToLower(tool)
	return slices.ContainsFunc([]string{"move", "rename", "delete", "trash", "unlink", "rmdir"}, func(verb string) bool {
		return strings.Contains(tool, verb)
	}) || slices.ContainsFunc(strings.Split(tool, "_"), func(word string) bool { return word == "rm" || word == "mv" })
}
