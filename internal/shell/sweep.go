package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Sweep is a command's reading of the files below a folder, which it does not name.
type Sweep struct {
	// Folders may be relative to Dir, and need not all be folders.
	Folders []string
	Dir     string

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
	if searches {
		s.readSearch(c.Words)
	}
	for outer := c.Outer; outer != nil; outer = outer.Outer {
		if Program(outer.Words[0]) == "find" && !c.seenInto && !isOneOf(program, "wc ls stat file du echo rm rmdir chmod touch basename dirname") {
			// An option such as -r has it read the folders that are found, whatever they hold.
			s.Folders, s.only, s.except, s.skipsHidden = append(s.Folders, findFolders(outer.Words)...), nameTests(outer.Words), nil, false
			if recurses || isOneOf(program, "diff cp") {
				s.only = nil
			}
			return s
		}
	}
	switch {
	case recurses:
	case program == "diff", program == "git" && hasFlag(c.Words, "--no-index"):
		s.Folders = c.Words[1:]
	case program == "cp" && len(c.Words) > 2 && hasFlag(c.Words, "-r", "-R", "-a", "--recursive", "--archive"):
		if s.Folders = c.Words[1:]; !hasFlag(c.Words, "-t", "--target-directory") && !isFlag(c.Words[len(c.Words)-1]) {
			s.Folders = s.Folders[:len(s.Folders)-1]
		}
	default:
		return nil
	}
	return s
}

// readSearch reads the words of grep or one of its like. If it meets an option
// that it does not know, any word may be a folder and any line may be shown.
func (s *Sweep) readSearch(words []string) {
	bare, valued := "rRnIislLcqowxEFGPHhazZ", "ABCme"
	switch Program(words[0]) {
	case "rg":
		bare, valued = "nNIisSlLcqowxFPHazuU", "ABCmetTg"
	case "ag":
		bare, valued = "ilw", ""
	}
	var operands []string
	understood := true
	for i := 1; i < len(words); i++ {
		word := words[i]
		if word == "--" {
			operands = append(operands, words[i+1:]...)
			break
		}
		if !isFlag(word) {
			operands = append(operands, word)
			continue
		}
		name, value, attached := strings.Cut(word, "=")
		if word[1] != '-' {
			rest := strings.TrimLeft(word[1:], bare+"0123456789")
			if rest == "" {
				continue
			}
			name, value, attached = "-"+rest[:1], rest[1:], len(rest) > 1
		}
		takesValue := len(name) == 2 && strings.Contains(valued, name[1:]) ||
			isOneOf(name, "--regexp --include --exclude --exclude-dir --glob --type --type-not --type-add --context --after-context --before-context --max-count")
		if takesValue && !attached && i+1 < len(words) {
			i++
			value = words[i]
		}
		switch {
		case isOneOf(name, "-e --regexp"):
			s.patterns = append(s.patterns, value)
		case name == "--exclude" && s.only == nil, isOneOf(name, "-g --glob") && strings.HasPrefix(value, "!"):
			s.except = append(s.except, strings.TrimPrefix(value, "!"))
		case isOneOf(name, "--include -g --glob"):
			// After an exclusion, grep also reads the files that no pattern names.
			if s.except != nil && name == "--include" {
				value = "*"
			}
			s.only, s.except = append(s.only, value), nil
		case !takesValue && !isOneOf(name, "--exclude --color --colour --hidden --no-ignore --no-heading --heading --line-number --recursive --ignore-case "+
			"--smart-case --fixed-strings --extended-regexp --word-regexp --files-with-matches --count --binary-files --json --vimgrep"):
			understood = false
		}
	}
	if !understood {
		*s = Sweep{Dir: s.Dir, Folders: append(operands, ".")}
		return
	}
	if s.patterns == nil && len(operands) > 0 {
		s.patterns, operands = operands[:1], operands[1:]
	}
	if s.Folders = operands; len(operands) == 0 {
		s.Folders = []string{"."}
	}
	s.ignoreCase = hasFlag(words, "-i", "-S", "--ignore-case", "--smart-case") || Program(words[0]) == "ag"
	s.skipsHidden = Program(words[0]) == "rg" && s.only == nil && !hasFlag(words, "-u", "-t", "--hidden", "--type")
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
	unsure = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(\?|\)[+\\]*[?*{]|\\[^wsdbWSDB\W]|[?*}]\\?\{`) })
	// loose finds what need not be in a match as it is written: a class, an escape, an optional character.
	loose = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[^\[]*\].*|\[.*\](?:[^\[]*\[.*)|\[.*\]|\[.*|\\?\w?[+\\]*(?:[?*]|\{.*)|\\\w`)
	})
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
