package shell

import (
	"slices"
	"strings"
)

// An Operand is a word, or a part of one, that could name a file.
type Operand struct {
	Text string
	// Dir is the folder in which a relative Text starts.
	Dir  string
	Kind Kind
	Use  Use
	// Only holds the name patterns that limit what is removed within a folder, if any do.
	Only []string
	// Redirect says that the shell itself opens the file for writing.
	Redirect bool
	// Command holds the operand, in its word Index. It is nil for a redirect or a variable's value.
	Command *Command
	Index   int
}

// A Kind says how likely an operand is to name a file.
type Kind int

// The kinds of operand.
const (
	File    Kind = iota // a file, for all that is known of the program
	Maybe               // more likely a script or a piece of a longer word
	Pattern             // a pattern or a message: a file only if one has that name
	Text                // never opened
)

// A Use is the most that a command may do to the file that an operand names.
type Use int

// The uses of an operand.
const (
	Read   Use = iota
	Change     // write to it
	Remove     // delete, move or replace it, with all that it holds
)

// maxBundle is the most short options that are looked past for an attached value.
const maxBundle = 8

func (a *analysis) operand(o Operand) {
	if o.Text != "" && a.within(len(a.Operands) < maxWords) {
		a.Operands = append(a.Operands, o)
	}
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// arguments notes the operands among the first n words of a command.
func (a *analysis) arguments(c *Command, n int) {
	program, use := Program(c.Words[0]), useOf(c.Words)
	if strings.Contains(c.Words[0], "/") {
		a.operand(Operand{Text: c.Words[0], Dir: c.Dir, Command: c})
	}
	var plain []Operand
	options, otherDir, searched := true, "", searchPattern(c.Words)
	for i := 1; i < n; i++ {
		word, previous := c.Words[i], c.Words[i-1]
		o := Operand{Text: word, Dir: c.Dir, Use: use, Command: c, Index: i}
		switch {
		case options && word == "--":
			options = false
		case options && isFlag(word):
			a.flag(o, program)
		default:
			o.Kind = kindOf(program, previous, len(plain) == 0)
			if i == searched {
				o.Kind = Text
			}
			if program == "rg" && isOneOf(previous, "-g --glob --iglob") && strings.HasPrefix(word, "!") {
				o.Kind = Pattern
			}
			if program == "git" {
				asPathspec(&o)
			}
			if previous == "-C" {
				o.Use = Read
			}
			if !isNumber(word) {
				plain = append(plain, o)
			}
			if i == n-1 && isOneOf(program, "cp mv ln install rsync") && !hasFlag(c.Words, "-t", "--target-directory") {
				o.Use = Change
			}
			a.operand(o)
			a.embedded(o)
			if otherDir != "" {
				o.Dir, o.Kind = otherDir, max(o.Kind, Maybe)
				a.operand(o)
			}
			if isOneOf(previous, "-C --directory --chdir --cwd --prefix") && !isNumber(word) {
				otherDir = Join(c.Dir, word)
			}
		}
	}
	if isOneOf(program, "cp mv ln install rsync") {
		a.copies(c, plain)
	}
}

// flag notes the value attached to an option, as in --file=x and -fx.
func (a *analysis) flag(o Operand, program string) {
	word := o.Text
	if name, value, ok := strings.Cut(word, "="); ok {
		// To leave a secret out of a search is not to name it.
		if isOneOf(program, "grep egrep fgrep") && isOneOf(name, "--exclude --exclude-dir") && !strings.Contains(value, "/") {
			return
		}
		o.Text, o.Kind = value, kindOf(program, name, false)
		a.operand(o)
		a.embedded(o)
	}
	for i := 1; i+1 < len(word) && i <= maxBundle && isLetter(word[i]); i++ {
		o.Text, o.Kind = word[i+1:], max(kindOf(program, "-"+word[i:i+1], false), Maybe)
		if i == 1 && !isLetter(word[2]) {
			o.Kind = kindOf(program, word[:2], false)
		}
		a.operand(o)
		if !isLetter(word[i+1]) {
			a.embedded(o)
		}
	}
}

// embedded notes the pieces of words such as of=x, @x, HEAD:x and x,y.
func (a *analysis) embedded(o Operand) {
	const separators = "=@:,;<"
	word := o.Text
	if o.Kind == Text || !strings.ContainsAny(word, separators) {
		return
	}
	if _, value, ok := strings.Cut(word, "="); ok && !strings.Contains(word[:len(word)-len(value)], " ") {
		o.Text = value
		a.operand(o)
	}
	if strings.ContainsAny(word, " \n") || strings.Contains(word, "://") {
		return
	}
	o.Kind = Maybe
	for piece := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		o.Text = piece
		a.operand(o)
	}
}

// inlineCode notes the quoted strings in a program given to an interpreter.
func (a *analysis) inlineCode(c *Command, input *string) {
	if !isOneOf(strings.TrimRight(Program(c.Words[0]), "0123456789."), "python node perl ruby php deno bun awk gawk") {
		return
	}
	if input != nil {
		c.code = []string{*input}
	}
	for _, text := range slices.Concat(c.Words[1:], c.code) {
		pieces := strings.FieldsFunc(" "+text, func(r rune) bool { return r == '"' || r == '\'' })
		for i := 1; i < len(pieces); i++ {
			if len(pieces[i]) > 1 && !strings.Contains(pieces[i], "\n") {
				a.operand(Operand{Text: pieces[i], Dir: c.Dir, Kind: Maybe, Use: Change, Command: c, Index: len(c.Words)})
			}
		}
	}
}
