package shell

import (
	"path"
	"strings"
)

// An Operand is a word, or a part of one, that could name a file.
type Operand struct {
	Text string
	// Dir is the folder in which a relative Text starts.
	Dir  string
	Kind Kind
	Use  Use
	// Only holds the globs that pick what is changed within a folder, if any do.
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
	if o.Text != "" && a.within(len(a.Operands)+1, maxWords, "words") {
		a.Operands = append(a.Operands, o)
		a.dashed = a.dashed || o.Use != Read && isFlag(path.Base(o.Text))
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
	subcommand, subcommandAt := gitSubcommand(c.Words)
	copies, replaces := isOneOf(program, "cp mv ln install rsync") || subcommand == "mv", replacesPaths(c.Words)
	options, first, start, dir, searched := true, true, len(a.Operands), c.operandDir(), searchPattern(c.Words)
	for i := 1; i < n; i++ {
		word, previous := c.Words[i], c.Words[i-1]
		o := Operand{Text: word, Dir: dir, Use: use, Command: c, Index: i}
		if i < subcommandAt {
			o.Dir = c.Dir
		}
		switch {
		case options && word == "--":
			options = false
		case options && isFlag(word):
			a.flag(o, program)
		case i == subcommandAt:
		default:
			// Neither of these makes a message of git's next word.
			if subcommand != "" && !options || previous == "-m" && isOneOf(subcommand, "checkout restore") {
				previous = ""
			}
			// After --, an option may be handed on to another program.
			option, _, _ := strings.Cut(word, "=")
			o.Kind, o.Use = kindOf(program, previous, word, first), max(valueUse(previous, use), valueUse(option, use))
			first = first && isNumber(word)
			switch {
			case i == searched:
				o.Kind = Text
			case program == "rg" && isOneOf(previous, "-g --glob --iglob") && strings.HasPrefix(word, "!"):
				o.Kind = Pattern
			case i < subcommandAt && previous == "-C":
				o.Use = min(use, Change)
			case copies && i == n-1 && !hasFlag(c.Words, "-t", "--target-directory"):
				o.Use = Change
			case i > subcommandAt && subcommand != "":
				asPathspec(&o, replaces)
			}
			if copies && i > subcommandAt {
				plain = append(plain, o)
			}
			a.operand(o)
			a.embedded(o)
		}
	}
	if copies {
		a.copies(c, plain)
	}
	a.elsewhere(c, n, a.Operands[start:])
}

// valueUse returns the use of an option's value. Some tools empty the folder that they write to.
func valueUse(option string, use Use) Use {
	if use == Change && isOneOf(option, "--outDir --coverageDirectory --coverage.reportsDirectory") {
		return Remove
	}
	return use
}

// elsewhere notes a command's operands again in each folder that an option such as --cwd may move it to.
func (a *analysis) elsewhere(c *Command, n int, operands []Operand) {
	for i := 1; i < n && !a.TooLarge; i++ {
		option, folder, attached := strings.Cut(c.Words[i], "=")
		at := i
		if rest, ok := strings.CutPrefix(option, "-C"); ok && rest != "" {
			option, folder = "-C", c.Words[i][len("-C"):]
		} else if !attached && i+1 < n {
			at, folder = i+1, c.Words[i+1]
		}
		moves := isOneOf(option, "--directory --dir --chdir --cwd --prefix --root --work-tree") || option == "-C" && Program(c.Words[0]) != "git"
		if !moves || isNumber(folder) {
			continue
		}
		for _, o := range operands {
			if o.Index != at {
				o.Dir, o.Kind = Join(c.Dir, folder), max(o.Kind, Maybe)
				a.operand(o)
			}
		}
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
		given := o
		given.Text, given.Kind, given.Use = value, kindOf(program, name, value, false), valueUse(name, o.Use)
		a.operand(given)
		a.embedded(given)
	}
	for i := 1; i+1 < len(word) && i <= maxBundle && isLetter(word[i]); i++ {
		o.Text, o.Kind = word[i+1:], max(kindOf(program, "-"+word[i:i+1], word[i+1:], false), Maybe)
		if i == 1 && !isLetter(word[2]) {
			o.Kind = kindOf(program, word[:2], o.Text, false)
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
