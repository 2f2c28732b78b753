package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/pattern"
)

// A Sweep is a command's reading of the files below a folder, which it does not name.
type Sweep struct {
	// Folders may be relative to Dir, and need not all be folders.
	Folders []string
	Dir     string
	// FollowsLinks says that it reads through the links that it meets.
	FollowsLinks bool

	// only and except are patterns of file names. A nil only stands for all.
	only, except []string
	skipsHidden  bool
	// patterns are what it searches for. With none, it shows files whole.
	patterns   []string
	ignoreCase bool
}

// Sweep returns what the command reads without naming it, or nil.
func (c *Command) Sweep() *Sweep {
	program := Program(c.Words[0])
	s := &Sweep{Dir: c.Dir}
	searches := isOneOf(program, "grep egrep fgrep rg ag")
	recurses := isOneOf(program, "rg ag") && !hasFlag(c.Words, "--files") ||
		searches && hasFlag(c.Words, "-r", "-R", "-d", "--recursive", "--dereference-recursive", "--directories")
	s.FollowsLinks = program == "diff" || searches && hasFlag(c.Words, "-R", "--dereference-recursive", "--follow") ||
		isOneOf(program, "cp rg") && hasFlag(c.Words, "-L", "--dereference")
	if searches {
		s.readSearch(c.Words)
	}
	for outer := c.Outer; outer != nil; outer = outer.Outer {
		if Program(outer.Words[0]) == "find" && !c.seenInto && !isOneOf(program, "wc ls stat file du echo rm rmdir chmod touch basename dirname") {
			// An option such as -r has it read the folders that are found, whatever they hold.
			s.Folders, s.only, s.except, s.skipsHidden = append(s.Folders, findFolders(outer.Words)...), nameTests(outer.Words), nil, false
			if recurses || isOneOf(program, "diff cp mv") {
				s.only = nil
			}
			return s
		}
	}
	switch {
	case recurses:
	case program == "diff", program == "git" && hasFlag(c.Words, "--no-index"):
		s.Folders = c.Words[1:]
	// A copy or a move can take a file from under a protected folder's name.
	case len(c.Words) > 2 && (program == "mv" || program == "git" && slices.Contains(c.Words, "mv") ||
		program == "cp" && hasFlag(c.Words, "-r", "-R", "-a", "--recursive", "--archive")):
		if s.Folders = c.Words[1:]; !hasFlag(c.Words, "-t", "--target-directory") && !isFlag(c.Words[len(c.Words)-1]) {
			s.Folders = s.Folders[:len(s.Folders)-1]
		}
	default:
		return nil
	}
	return s
}

// Enters reports whether the sweep may go into a folder of this name.
func (s *Sweep) Enters(name string) bool { return !s.skipsHidden || name[0] != '.' }

// Opens reports whether the sweep may read a file of this name.
func (s *Sweep) Opens(name string) bool {
	excepted := slices.ContainsFunc(s.except, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
	return s.Enters(name) && !excepted && (s.only == nil || mayMatch(s.only, name))
}

// mayMatch takes a name pattern that programs read differently for a match.
func mayMatch(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(strings.TrimPrefix(pattern, "**/")), strings.ToLower(name))
		return matched || strings.ContainsAny(strings.TrimPrefix(pattern, "**/"), `[{/\`)
	})
}

// These read a pattern in every dialect at once, and err towards a match.
var (
	// unsure finds an optional group, a group's flags, or an escape that stands for a character.
	unsure = pattern.Lazy(`\(\?|\)[+\\]*[?*{]|\\[^wsdbWSDB\W]|[?*}]\\?\{`)
	// loose finds what need not be in a match as it is written: a class, an escape, an optional character.
	loose = pattern.Lazy(`^[^\[]*\].*|\[.*\](?:[^\[]*\[.*)|\[.*\]|\[.*|\\?\w?[+\\]*(?:[?*]|\{.*)|\\\w`)
)

// Shows reports whether the sweep may print any of a file's content. A search
// does so only if the content has every plain word of one of its alternatives.
func (s *Sweep) Shows(content string) bool {
	if s.patterns == nil {
		return true
	}
	pattern := strings.Join(s.patterns, "|")
	if unsure().MatchString(pattern) {
		return true
	}
	for alternative := range strings.SplitSeq(strings.ReplaceAll(pattern, "\n", "|"), "|") {
		words := loose().ReplaceAllString(alternative, " ")
		if s.ignoreCase {
			words, content = strings.ToLower(words), strings.ToLower(content)
		}
		plain := strings.FieldsFunc(words, func(r rune) bool { return r > 'z' || r != '_' && !isLetter(byte(r)) && !isNumber(string(r)) })
		if content != "" && !slices.ContainsFunc(plain, func(word string) bool { return !strings.Contains(content, word) }) {
			return true
		}
	}
	return false
}
