package scope

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ambit-gate/ambit/internal/shell"
)

// maxAlternatives bounds the patterns that the braces in one glob stand for.
const maxAlternatives = 1024

func tooLarge(limit int, unit string) error {
	return fmt.Errorf("the pattern is too large: the limit is %d %s", limit, unit)
}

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
	switch {
	case len(text) > maxPatternLength:
		return tooLarge(maxPatternLength, "bytes")
	case alternatives > maxAlternatives:
		return tooLarge(maxAlternatives, "alternatives in braces")
	case !doublestar.ValidatePattern(text) || strings.Contains(text, "\x00"):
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
		return shell.Below(start, name)
	}
	if name == "." {
		return "", true
	}
	return name, !l.isAbs(name)
}

// startOf returns the cleaned start of a glob whose relative form begins at root.
func (l *locator) startOf(g glob, root string) string {
	if l.isAbs(g.start) {
		return shell.Clean(g.start)
	}
	return shell.Clean(shell.Join(root, g.start))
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
