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

	// linksNamed are patterns of the links that find hands to it, which it follows in any case.
	linksNamed []string
	// only and except are patterns of file names. A nil only stands for all.
	only, except []string
	skipsHidden  bool
	// patterns are what it searches for. With none, it shows files whole.
	patterns   []string
	ignoreCase bool
}

// Sweep returns what the command reads without naming it, or nil.
func (c *Command) Sweep() *Sweep {
	s := &Sweep{Dir: c.operandDir()}
	whole := s.readOwn(c.Words)
	if runner := c.runByFind(); runner != nil && !c.seenInto && !isOneOf(Program(c.Words[0]), readNoContent) {
		s.addFound(runner.found, runner.Outer.Dir)
		switch {
		case whole: // it reads the folders that are found, whatever they hold
			s.only = nil
		case isOneOf(Program(c.Words[0]), showNoContent):
			s.only = []string{}
		}
	} else if !whole {
		return nil
	}
	return s
}

// What some programs do with the files that find hands to them.
const (
	readNoContent = "ls stat file du echo rm rmdir basename dirname"
	showNoContent = "wc chmod touch"
)

// runByFind returns the command itself, or the nearest one around it, that find runs; or nil.
func (c *Command) runByFind() *Command {
	for c != nil && c.found == nil {
		c = c.Outer
	}
	return c
}

// addFound adds what a find in dir hands over. Its choice of files replaces the command's own.
func (s *Sweep) addFound(f *finding, dir string) {
	for _, folder := range f.folders {
		s.Folders = append(s.Folders, Join(dir, folder))
	}
	if f.links {
		s.linksNamed = f.names
	}
	s.only, s.except, s.skipsHidden = f.names, nil, false
}

// readOwn reads a command's own words, and reports whether it reads whole folders.
func (s *Sweep) readOwn(words []string) bool {
	program := Program(words[0])
	subcommand, at := gitSubcommand(words)
	switch {
	case isOneOf(program, "grep egrep fgrep rg ag"):
		s.readSearch(words)
		s.FollowsLinks = hasFlag(words, "-R", "--dereference-recursive", "--follow") || program == "rg" && hasFlag(words, "-L")
		return isOneOf(program, "rg ag") || hasFlag(words, "-r", "-R", "-d", "--recursive", "--dereference-recursive", "--directories")
	case program == "diff", subcommand != "" && hasFlag(words, "--no-index"):
		s.Folders, s.FollowsLinks = slices.Clone(words[1:]), program == "diff"
	case program == "tar" && len(words) > 3 && strings.Contains(words[1], "c"):
		s.Folders = slices.Clone(words[3:])
	// A copy or a move can take a file from under a protected folder's name.
	case len(words) > 2 && (program == "mv" || subcommand == "mv" || program == "cp" && hasFlag(words, "-r", "-R", "-a", "--recursive", "--archive")):
		s.Folders, s.FollowsLinks = slices.Clone(words[at+1:]), hasFlag(words, "-L", "--dereference")
		if last := len(s.Folders) - 1; last > 0 && !isFlag(s.Folders[last]) && !hasFlag(words, "-t", "--target-directory") {
			s.Folders = s.Folders[:last]
		}
	default:
		return false
	}
	return true
}

// Enters reports whether the sweep may go into a folder of this name.
func (s *Sweep) Enters(name string) bool { return !s.skipsHidden || name[0] != '.' }

// Follows reports whether the sweep may go through a link of this name.
func (s *Sweep) Follows(name string) bool { return s.FollowsLinks || MayMatch(s.linksNamed, name) }

// MayFollow reports whether it may go through any.
func (s *Sweep) MayFollow() bool { return s.FollowsLinks || s.linksNamed != nil }

// Opens reports whether the sweep may read a file of this name.
func (s *Sweep) Opens(name string) bool {
	excepted := slices.ContainsFunc(s.except, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched && !strings.Contains(pattern, "[") // dialects differ on [!a]
	})
	return s.Enters(name) && !excepted && (s.only == nil || MayMatch(s.only, name))
}

// wildcards start what git or find matches itself.
const wildcards = `*?[\`

// MayMatch reports whether any program could take one of the globs to match a name. Dialects differ
// in classes, braces and escapes, so all from the first of those to the last stands for any text.
func MayMatch(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if first := strings.IndexAny(glob, `?[{\`); first >= 0 {
			glob = glob[:first] + "*" + glob[strings.LastIndexAny(glob, `?[]{}\`)+1:]
		}
		return pattern.Match(strings.ToLower(glob), strings.ToLower(name))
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
