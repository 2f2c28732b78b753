package scope

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/ambit-gate/ambit/internal/shell"
)

// fold makes names equal that a disk which ignores case and Unicode form takes for one.
func fold(name string) string { return norm.NFC.String(strings.ToLower(strings.ToUpper(name))) }

// A ban is a glob made ready to refuse the paths of one call. Its parts are folded.
type ban struct {
	glob glob
	// starts holds the glob's start as text and as resolved. It is empty for a
	// glob that can match at any depth, which is then all in rest.
	starts []string
	rest   string
	// roots holds the folder that relative rules start in, likewise.
	roots []string
}

// bans prepares globs that refuse. With anywhere set, one whose start is not known matches at any depth.
func (l *locator) bans(gs globs, root string, anywhere bool) []ban {
	var roots []string
	if root != "" {
		roots = l.forms(shell.Clean(root))
	}
	bans := make([]ban, len(gs))
	for i, g := range gs {
		b := ban{glob: g, rest: fold(g.rest), roots: roots}
		rest, home := afterHome(g.start)
		if home {
			g.start = rest
			if disk := l.call.Disk; disk != nil && disk.Home() != "" {
				g.start, home = shell.Join(disk.Home(), rest), false
			}
		}
		switch {
		case home, anywhere && root == "" && !l.isAbs(g.start):
			b.rest = fold(path.Join("**", g.start, g.rest))
		case g.start != "" || !strings.HasPrefix(g.rest, "**/"):
			b.starts = l.forms(l.startOf(g, root))
		}
		bans[i] = b
	}
	return bans
}

func (l *locator) forms(name string) []string {
	return slices.Compact([]string{fold(name), fold(l.folder(name))})
}

// banned returns a glob that matches the place or a folder above it, by its text or by where it leads.
func (l *locator) banned(bans []ban, p place) (glob, bool) {
	for _, name := range p.names() {
		for _, b := range bans {
			if b.covers(l, name) {
				return b.glob, true
			}
		}
	}
	return glob{}, false
}

// names returns the folded names of a place.
func (p place) names() []string {
	names := []string{fold(p.text)}
	for _, end := range p.resolved {
		if end != p.text {
			names = append(names, fold(end))
		}
	}
	return names
}

func (b ban) covers(l *locator, name string) bool {
	for _, start := range b.starts {
		if rest, ok := l.under(start, name); ok && (b.rest == "" || matchAbove(b.rest, rest)) {
			return true
		}
	}
	if b.starts != nil {
		return false
	}
	for _, root := range b.roots {
		// A project that happens to lie in a matching folder is not refused whole.
		if rest, ok := shell.Below(root, name); ok && matchAbove(b.rest, strings.TrimPrefix(root, "/")) {
			return matchAbove(b.rest, rest)
		}
	}
	return matchAbove(b.rest, strings.TrimPrefix(name, "/"))
}

// matchAbove reports whether the pattern matches name or a folder above it.
func matchAbove(pattern, name string) bool {
	return matchRest(pattern, name) || name != "" && doublestar.MatchUnvalidated(pattern+"/**", name)
}
