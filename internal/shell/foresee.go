package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ambit-gate/ambit/internal/pattern"
)

// Limits on working out what find will list.
const (
	maxFound    = 500
	maxSearched = 20_000
)

// foresee returns a word that holds one everyday substitution whose value is
// known, or cannot matter where it stands. before are the command's earlier words.
func (a *analysis) foresee(before []string, word *syntax.Word, dir string) (string, bool) {
	prefix, part, suffix := around(word)
	if part == nil || !IsAbs(dir) || expandsFurther(dir+prefix+suffix) {
		return "", false
	}
	var run string
	subst, _ := part.(*syntax.CmdSubst)
	if subst != nil && len(subst.Stmts) == 1 {
		run = strings.Join(plainWords(subst.Stmts[0]), " ")
	}
	var value string
	switch _, moved := a.Settings["PWD"]; {
	case run == "pwd", !moved && isVariable(part, "PWD"):
		value = dir
	case run == "git rev-parse --show-toplevel" && !a.disturbed:
		value = a.repository(dir)
	// The rest print nothing if they fail, so only some words may stand around them.
	case run == "nproc" && suffix == "" && len(before) > 0 && isOneOf(before[0], "make ninja cmake ctest cargo pytest"):
		if isOneOf(prefix, "-j --jobs=") || prefix == "" && isOneOf(before[len(before)-1], "-j -n --jobs --parallel") {
			value = "2"
		}
	case strings.HasPrefix(run, "git merge-base ") && prefix == "" && (suffix == "" || isOneOf(suffix, "..HEAD ...HEAD")):
		if len(before) > 1 && before[0] == "git" && isOneOf(before[1], "diff log show") {
			value = "HEAD"
		}
	}
	if value == "" || expandsFurther(value) {
		return "", false
	}
	if a.Foreseen = true; subst != nil {
		a.list(subst.Stmts, folders{dir})
	}
	return prefix + value + suffix, true
}

// around splits a word into one part that is not plain text, and the text on each side. Otherwise part is nil.
func around(word *syntax.Word) (prefix string, part syntax.WordPart, suffix string) {
	if word == nil {
		return "", nil, ""
	}
	for _, outer := range word.Parts {
		parts := []syntax.WordPart{outer}
		if quoted, ok := outer.(*syntax.DblQuoted); ok {
			parts = quoted.Parts
		}
		for _, next := range parts {
			switch lit, plain := next.(*syntax.Lit); {
			case plain:
				suffix += lit.Value
			case part != nil:
				return "", nil, ""
			default:
				prefix, part, suffix = suffix, next, ""
			}
		}
	}
	return prefix, part, suffix
}

func isVariable(part syntax.WordPart, name string) bool {
	param, ok := part.(*syntax.ParamExp)
	return ok && isPlain(param) && param.Param.Value == name
}

// simple returns the statement's command, if it is one with no variables set and no output sent elsewhere.
func simple(stmt *syntax.Stmt) *syntax.CallExpr {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	diverted := slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.N == nil || r.N.Value != "2" || r.Word.Lit() != "/dev/null" })
	if !ok || len(call.Assigns) > 0 || diverted || stmt.Background {
		return nil
	}
	return call
}

// plainWords returns the words of a simple command, with "" for one that is quoted or computed.
func plainWords(stmt *syntax.Stmt) (words []string) {
	if call := simple(stmt); call != nil {
		for _, word := range call.Args {
			words = append(words, word.Lit())
		}
	}
	return words
}

// repository returns the nearest folder that has a .git, or "".
func (a *analysis) repository(dir string) string {
	for dir = a.physical(dir); a.disk != nil && dir != path.Dir(dir); dir = path.Dir(dir) {
		if _, exists, _ := a.disk.Resolve(dir, ".git"); exists {
			return dir
		}
	}
	return ""
}

// found returns every name that a find command could print, as a glob is
// expanded. It gives up on tests that it does not know, on too many files, and
// on a name that xargs would split.
func (a *analysis) found(c *Command) (names []string, ok bool) {
	f := readFind(c.Words)
	// All of a project's top folder holds its secrets too, and to name those would forgo even asking.
	if slices.Contains(f.names, "*") && slices.Contains(f.folders, ".") {
		return nil, false
	}
	testsAt := 1 + len(f.folders)
	if a.disk == nil || !IsAbs(c.Dir) || len(c.Words) < testsAt || !slices.Equal(f.folders, c.Words[1:testsAt]) {
		return nil, false
	}
	pruned, known := prunedBy(c.Words[testsAt:])
	if !known {
		return nil, false
	}
	names, ok = a.namesBelow(c.Dir, f, pruned)
	return names, ok && !slices.ContainsFunc(names, func(name string) bool { return strings.ContainsAny(name, " \t\r\n\v\f'\"\\") })
}

// prunedBy returns the patterns of the folders that find's tests leave out whole, and whether it knows every test.
func prunedBy(tests []string) (pruned []string, known bool) {
	alternatives := slices.Contains(tests, "-o")
	for ; len(tests) > 0; tests = tests[1:] {
		switch {
		case len(tests) > 2 && isOneOf(tests[0], "-not !") && tests[1] == "-path":
			if strings.HasSuffix(tests[2], "*") && !alternatives {
				pruned = append(pruned, tests[2])
			}
			tests = tests[2:]
		case len(tests) > 1 && isOneOf(tests[0], "-name -iname -type -maxdepth"):
			tests = tests[1:]
		case tests[0] == "-o" && len(tests) > 1 && isOneOf(tests[1], "-name -iname"), isOneOf(tests[0], "( )"):
		case len(tests) > 1 || !isOneOf(tests[0], "-print -print0"):
			return nil, false
		}
	}
	return pruned, true
}

// namesBelow walks find's folders from dir, and reports false if there are too many files.
func (a *analysis) namesBelow(dir string, f *finding, pruned []string) (names []string, ok bool) {
	only, queue := f.names, f.folders
	names = slices.DeleteFunc(slices.Clone(queue), func(folder string) bool { return !MayMatch(only, path.Base(folder)) })
	for searched := 0; len(queue) > 0; queue = queue[1:] {
		entries, _ := a.disk.ReadDir(Join(dir, queue[0]))
		if searched += len(entries); searched > maxSearched || len(names) > maxFound {
			return nil, false
		}
		for _, entry := range entries {
			name := strings.TrimSuffix(queue[0], "/") + "/" + entry.Name()
			if MayMatch(only, entry.Name()) {
				names = append(names, name)
			}
			if entry.IsDir() && !slices.ContainsFunc(pruned, func(p string) bool { return pattern.Match(p, name+"/") }) {
				queue = append(queue, name)
			}
		}
	}
	return names, true
}

// takesNames reports whether a statement is one xargs command, which reads the pipe before it.
func takesNames(stmt *syntax.Stmt) bool {
	words := plainWords(stmt)
	return len(words) > 0 && words[0] == "xargs" && !slices.ContainsFunc(simple(stmt).Args, runsCommands)
}

func runsCommands(word *syntax.Word) bool {
	return holds(word, func(*syntax.Stmt) bool { return true })
}

// feed gives a command that xargs runs the names that come down the pipe, if they
// are known, and if it only reads: another could make something of their order.
func (a *analysis) feed(inner *Command) {
	source, xargs := a.piped, inner.Outer
	if source == nil || len(inner.Words) == 0 || !isOneOf(inner.Words[0], "grep egrep wc cat head tail ls") ||
		slices.ContainsFunc(xargs.Words[1:inner.At], func(option string) bool { return !isOneOf(option, "-0 -r") }) {
		return
	}
	if names, ok := a.found(source); ok {
		inner.Words, inner.Fed, a.Foreseen = slices.Concat(inner.Words, names), false, true
	}
}
