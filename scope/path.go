package scope

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/rawjson"
)

type pathRule struct {
	allow, except globs
	base          string
}

func (p *parser) pathRule(n node, keys rawjson.Object) *pathRule {
	r := &pathRule{allow: each(p, n, parseGlob), base: p.base(n, keys)}
	if except, ok := option(n, keys, "except"); ok {
		r.except = each(p, except, parseDenyingGlob)
	}
	return r
}

func (p *parser) base(n node, keys rawjson.Object) string {
	n, ok := option(n, keys, "base")
	if !ok {
		return ""
	}
	base := p.text(n)
	if shell.HasDrive(base) {
		base = slashed(base)
	} else if !strings.HasPrefix(base, "/") {
		p.fail(n.at(), "expected an absolute path")
	}
	if base = shell.Clean(base); !slices.Contains(p.scope.bases, base) {
		p.scope.bases = append(p.scope.bases, base)
	}
	return base
}

// anchors returns where relative rules and relative values start, or "" where that is not known.
func (l *locator) anchors(base string) (root, dir string) {
	root, dir = base, l.cwd()
	if root == "" {
		root = l.root()
	}
	if dir == "" {
		dir = base
	}
	if root == "" {
		root = dir
	}
	return root, dir
}

func (r *pathRule) possible() bool { return len(r.allow) > 0 }

func (r *pathRule) refuse(value string, j *judge) string {
	names, why := pathsIn(value)
	if why != "" {
		return why
	}
	root, dir := j.anchors(r.base)
	except := j.bans(r.except, root, false)
	for _, name := range names {
		p, err := j.locate(dir, name)
		if err != nil {
			return "is a path that cannot be followed to its end"
		}
		if !j.allows(r.allow, root, p) {
			return "is outside the allowed paths (" + listed(r.allow) + ")" + j.pathHint(r.allow, root, p)
		}
		if g, ok := j.banned(r.exceptions(j, except, root, p), p); ok {
			return "is a path that the scope excepts (" + clip(g.source) + ")"
		}
	}
	return ""
}

// exceptions lets a relative exception with no start refuse an absolute path, at any depth.
func (r *pathRule) exceptions(j *judge, anchored []ban, root string, p place) []ban {
	if root == "" && j.isAbs(p.text) {
		return j.bans(r.except, root, true)
	}
	return anchored
}

// pathHint says why a path that looks as if it were inside the globs may not be.
func (j *judge) pathHint(allow globs, root string, p place) string {
	absolute := j.isAbs(p.text)
	unlike := slices.ContainsFunc(allow, func(g glob) bool { return j.isAbs(g.start) != absolute })
	switch {
	case unlike && !absolute:
		return `; give an absolute path, since the rule has no "base" to start from`
	case unlike && root == "":
		return `, which are relative and have no "base" to start from`
	case absolute && j.call.Disk == nil:
		return ", compared as text"
	}
	return ""
}

// pathsIn returns the paths that a value may stand for, or why it cannot be judged.
func pathsIn(value string) (names []string, why string) {
	if len(value) > maxPathLength {
		return nil, fmt.Sprintf("is not a usable path: the limit is %d bytes", maxPathLength)
	}
	if strings.TrimSpace(value) == "" || strings.Contains(value, "\x00") {
		return nil, "is not a usable path"
	}
	switch {
	case isFileURI(value):
		rest := strings.ToLower(value[len("file:"):])
		local := strings.HasPrefix(rest, "///") || strings.HasPrefix(rest, "//localhost/") ||
			strings.HasPrefix(rest, "/") && !strings.HasPrefix(rest, "//")
		// A tool that does not know URIs would take these parts for more of the path.
		if !local || strings.ContainsAny(value, "?#") || hasParent(value) {
			return nil, "is not a plain file URI on this machine"
		}
		if value = fromFileURI(value); strings.Contains(value, "\x00") {
			return nil, "is not a usable path"
		}
	case hasScheme(value):
		return nil, "is a URL, not a path"
	}
	if usesBackslash(value) {
		value = slashed(value)
	}
	names = readings(value)
	for _, name := range names {
		if _, home := afterHome(name); home || strings.HasPrefix(name, "~") {
			return nil, "must not start at the home folder (~); write the path out"
		}
	}
	return names, ""
}

func hasScheme(value string) bool {
	scheme, _, ok := strings.Cut(value, "://")
	return ok && len(scheme) > 1 && !strings.Contains(scheme, "/")
}
