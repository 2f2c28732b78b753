package shell

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxBraces = 64 // in one word

	// pipeName is what a process substitution expands to.
	pipeName = "/dev/fd/63"

	unknownWord = "a word in it cannot be known without running it"
	unknownGlob = "what a file glob in it stands for cannot be known here"
)

var errUnlisted = errors.New("the folder is not listed")

// fields expands a word as it would be among a command's arguments.
func (a *analysis) fields(word *syntax.Word, dir string) []string {
	text := word.Lit()
	if text != "" && !strings.ContainsAny(text, `\*?[{~`) {
		a.count(text)
		return []string{text}
	}
	word = &syntax.Word{Parts: a.settle(word.Parts, dir)}
	if !a.within(strings.Count(unquoted(word), "{"), maxBraces, "braces in a word") {
		return nil
	}
	config, globbed := a.config(dir), false
	if !a.keepGlobs {
		config.ReadDir2 = func(name string) ([]fs.DirEntry, error) {
			globbed = true
			return a.readDir(name)
		}
	}
	fields := a.expand(config, word)
	if globbed && strings.Contains(unquoted(word), "**") {
		// Bash reads ** as *, and Zsh as any depth. Neither finds all that the other does.
		config.GlobStar = true
		fields = append(fields, a.expand(config, word)...)
	}
	if globbed {
		config.ReadDir2 = nil
		patterns, _ := expand.Fields(config, word)
		for _, pattern := range patterns {
			if climbs(pattern) || a.dashed && strings.IndexAny(pattern, "-*?[") == 0 {
				a.doubt(unknownGlob)
			}
		}
	}
	return fields
}

func (a *analysis) expand(config *expand.Config, word *syntax.Word) (fields []string) {
	for field, err := range expand.FieldsSeq(config, word) {
		// What cannot be expanded may hide any operand, so it counts as past a limit.
		if err != nil {
			a.giveUp("a word in it cannot be expanded")
		}
		if !a.count(field) {
			break
		}
		fields = append(fields, field)
	}
	return fields
}

// literal expands a word that is neither split nor globbed, such as a variable's value.
func (a *analysis) literal(word *syntax.Word, dir string) string {
	return a.single(expand.Literal, word, dir)
}

func (a *analysis) single(how func(*expand.Config, *syntax.Word) (string, error), word *syntax.Word, dir string) string {
	if word == nil {
		return ""
	}
	text, err := how(a.config(dir), &syntax.Word{Parts: a.settle(word.Parts, dir)})
	if err != nil {
		a.doubt(unknownWord)
	}
	a.count(text)
	return text
}

func (a *analysis) count(word string) bool {
	a.words++
	a.expanded += len(word)
	return a.within(a.words, maxWords, "words") && a.within(a.expanded, maxExpanded, "bytes once expanded")
}

// settle reads the commands within a word, and puts a guess in place of each
// part that only running the text would tell.
func (a *analysis) settle(parts []syntax.WordPart, dir string) []syntax.WordPart {
	settled := make([]syntax.WordPart, len(parts))
	for i, part := range parts {
		settled[i] = part
		switch part := part.(type) {
		case *syntax.Lit:
		case *syntax.SglQuoted:
			// The expander does not know \c, the escape for control characters.
			if part.Dollar && strings.Contains(part.Value, `\c`) {
				a.doubt(unknownWord)
			}
		case *syntax.DblQuoted:
			settled[i] = &syntax.DblQuoted{Parts: a.settle(part.Parts, dir)}
		case *syntax.ProcSubst:
			a.list(part.Stmts, folders{dir})
			settled[i] = &syntax.Lit{Value: pipeName}
		case *syntax.CmdSubst:
			if _, ok := catOfHeredoc(part); !ok {
				settled[i] = a.guess(a.output(part, dir))
			}
		case *syntax.ParamExp:
			if value, ok := a.known(part); ok {
				settled[i] = &syntax.Lit{Value: value}
				continue
			}
			a.search(part, dir)
			settled[i] = a.guess(a.variable(part, dir))
		default:
			if sum, ok := part.(*syntax.ArithmExp); !ok || !constant(sum) {
				a.search(part, dir)
				settled[i] = a.guess(Unknown)
			}
		}
	}
	return settled
}

func (a *analysis) home() string {
	if a.disk == nil || a.disk.Home() == "" {
		return "~"
	}
	return a.disk.Home()
}

func (a *analysis) config(dir string) *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			user, tilde := strings.CutPrefix(name, "HOME ")
			switch {
			case name == "HOME" || name == "USERPROFILE":
				return a.home()
			case name == "PWD":
				return a.physical(dir)
			case !tilde:
				return ""
			}
			a.doubt(unknownWord)
			if user == path.Base(a.home()) {
				return a.home()
			}
			return Unknown
		}),
		CmdSubst: func(w io.Writer, subst *syntax.CmdSubst) error {
			text, _ := catOfHeredoc(subst)
			_, err := io.WriteString(w, text)
			return err
		},
	}
}

func (a *analysis) physical(dir string) string {
	if a.disk != nil && IsAbs(dir) {
		if resolved, _, err := a.disk.Resolve("", dir); err == nil {
			return resolved
		}
	}
	return dir
}

// readDir lists a folder for a glob. One that cannot be read is empty, as it is to a shell.
func (a *analysis) readDir(name string) ([]fs.DirEntry, error) {
	name = filepath.ToSlash(name)
	if a.disk == nil || !IsAbs(name) {
		a.doubt(unknownGlob)
		return nil, nil
	}
	entries, _ := a.disk.ReadDir(name)
	if a.listed += len(entries) + 1; !a.within(a.listed, maxListed, "folder entries for globs") {
		return nil, errUnlisted
	}
	return entries, nil
}

// climbs reports whether a glob goes up a folder in a way that the expander
// would miss: after a part that may be a link, or by matching "..", as older shells let it.
func climbs(pattern string) bool {
	descended := false
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		up, _ := path.Match(strings.ReplaceAll(part, "[!", "[^"), "..")
		if part == ".." && descended || part != ".." && up && part[0] == '.' && i+1 < len(parts) {
			return true
		}
		descended = descended || part != ".." && part != "."
	}
	return false
}

// unquoted returns the text of a word that stands outside quotes.
func unquoted(word *syntax.Word) string {
	var text strings.Builder
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text.WriteString(lit.Value)
		}
	}
	return text.String()
}

// constant reports whether a sum holds nothing but numbers.
func constant(sum *syntax.ArithmExp) bool {
	if holds(sum.X, func(word *syntax.Word) bool { return !isNumber(word.Lit()) }) {
		return false
	}
	_, err := expand.Arithm(&expand.Config{}, sum.X)
	return err == nil
}

// holds reports whether a node of one type, at any depth, passes the test.
func holds[T syntax.Node](root syntax.Node, test func(T) bool) (found bool) {
	syntax.Walk(root, func(n syntax.Node) bool {
		if n, ok := n.(T); ok && test(n) {
			found = true
		}
		return !found
	})
	return found
}
