package scope

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/ambit-gate/ambit/internal/shell"
)

// maxAlternatives bounds the patterns that the braces in one glob stand for.
const maxAlternatives = 1024

var errLongPattern = errors.New("the pattern is too long or has too many parts")

// A glob is a path pattern, split so that its literal start can be resolved
// like a value, and so that no character of a real folder is read as a wildcard.
type glob struct {
	source string
	// start is the segments before the first wildcard, and rest the others. Either may be empty.
	start, rest string
}

type globs []glob

func (g glob) String() string { return g.source }

// parseGlob reads a pattern that allows paths.
func parseGlob(text string) (glob, error) {
	if strings.HasPrefix(text, "~") {
		return glob{}, errors.New("write the home folder out, as ~ is refused")
	}
	return parseDenyingGlob(text)
}

// parseDenyingGlob reads a pattern that refuses paths, and may start with ~.
func parseDenyingGlob(text string) (glob, error) {
	g := glob{source: text, start: text}
	if shell.HasDrive(text) {
		g.start = slashed(text)
	}
	if err := checkGlob(g.start); err != nil {
		return g, err
	}
	if wild := strings.IndexAny(g.start, `*?[{\`); wild >= 0 {
		cut := strings.LastIndexByte(g.start[:wild], '/') + 1
		g.start, g.rest = g.start[:cut], g.start[cut:]
		if hasParent(g.rest) {
			return g, errors.New(`".." cannot follow a wildcard`)
		}
		g.rest = path.Clean(g.rest)
	}
	return g, nil
}

func checkGlob(text string) error {
	alternatives := 1
	for _, group := range strings.Split(text, "{")[1:] {
		alternatives = min(alternatives*(1+strings.Count(group, ",")), maxAlternatives+1)
	}
	if len(text) > maxPatternLength || alternatives > maxAlternatives {
		return errLongPattern
	}
	if !doublestar.ValidatePattern(text) || strings.Contains(text, "\x00") {
		return errors.New("not a valid glob")
	}
	return nil
}

// matchRest matches what lies below a pattern's start. Only ** matches the start itself.
func matchRest(pattern, rest string) bool {
	if pattern == "" || rest == "" {
		return rest == "" && (pattern == "" || pattern == "**")
	}
	return doublestar.MatchUnvalidated(pattern, rest)
}

// under returns the part of name below start. Where start is ".", that is any relative name.
func (l *locator) under(start, name string) (string, bool) {
	if start != "." {
		return below(start, name)
	}
	if name == "." {
		return "", true
	}
	return name, !l.isAbs(name)
}

// startOf returns the cleaned start of a glob whose relative form begins at root.
func (l *locator) startOf(g glob, root string) string {
	if l.isAbs(g.start) {
		return clean(g.start)
	}
	return clean(shell.Join(root, g.start))
}

// allows reports whether every end of a place matches one of the globs.
func (l *locator) allows(gs globs, root string, p place) bool {
	if !l.isAbs(p.text) && (p.climbs || strings.HasPrefix(p.text, "~")) || strings.Contains(p.text, shell.Unknown) {
		return false
	}
	for _, end := range p.resolved {
		if !slices.ContainsFunc(gs, func(g glob) bool {
			rest, ok := l.under(l.folder(l.startOf(g, root)), end)
			return ok && matchRest(g.rest, rest)
		}) {
			return false
		}
	}
	return len(p.resolved) > 0
}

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
		roots = l.forms(clean(root))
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
		if rest, ok := below(root, name); ok && matchAbove(b.rest, strings.TrimPrefix(root, "/")) {
			return matchAbove(b.rest, rest)
		}
	}
	return matchAbove(b.rest, strings.TrimPrefix(name, "/"))
}

// matchAbove reports whether the pattern matches name or a folder above it.
func matchAbove(pattern, name string) bool {
	return matchRest(pattern, name) || name != "" && doublestar.MatchUnvalidated(pattern+"/**", name)
}
