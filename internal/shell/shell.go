// Package shell works out what shell text would do, without running it: which
// commands it starts, which variables it sets and which files it names.
package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Limits on one text, with everything nested in it.
const (
	maxText       = 1 << 20
	maxStatements = 4_000
	maxWords      = 50_000
	maxExpanded   = 8 << 20
	maxListed     = 100_000 // folder entries read to expand globs
	maxNesting    = 16      // of wrappers and inner shells
	maxFrames     = 2_000   // of the parser's stack
)

// Unknown stands in a word, or for a folder, where only running the text would tell.
const Unknown = "\uE000"

// A Disk is where globs are expanded. See scope.Disk.
type Disk interface {
	Resolve(dir, name string) (resolved string, exists bool, err error)
	ReadDir(dir string) ([]fs.DirEntry, error)
	Home() string
}

// A Script is what a text would do.
type Script struct {
	// Commands holds every simple command, also those that another one starts.
	Commands []*Command
	// Operands holds everything that could name a file.
	Operands []Operand
	// Sets names the variables that are set or unset.
	Sets []string
	// Settings holds the value of each, or [Unknown] if it is not always the same plain one.
	Settings map[string]string
	// Doubt is the first reason why the lists above are only a best guess, or "".
	Doubt string
	// Foreseen says that some words stand for what an everyday substitution or find will print.
	Foreseen bool
	// Opaque says that whole commands may be missing from the lists.
	Opaque bool
	// TooLarge says that a limit cut the analysis short.
	TooLarge bool
}

// A Command is one simple command, with its words expanded.
type Command struct {
	Words []string
	// Dir is the folder that it runs in. It is relative if the text's own is not known.
	Dir string
	// Outer is the command that starts this one, which begins at Outer.Words[At].
	Outer *Command
	At    int
	// Fed says that more words are added as it runs, as by xargs.
	Fed bool

	// seenInto says that what the command runs is listed on its own.
	seenInto bool
	// found is what the find command that runs this one hands to it.
	found *finding
	// code holds the programs that an interpreter is given, if they may run a command.
	code []string
}

// Program is the name of the program that a word runs, however it is spelt.
func Program(word string) string {
	return strings.TrimSuffix(strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe")
}

// Package is [Program] without the version that a launcher takes, as in ambit@latest.
func Package(word string) string {
	name, _, _ := strings.Cut(Program(word), "@")
	return name
}

// Analyze reads text as Bash would, starting in dir. With a nil disk, or a
// relative dir, what a glob stands for is in doubt.
func Analyze(text, dir string, disk Disk) *Script {
	a := &analysis{disk: disk}
	a.text(text, dir)
	return a.finish()
}

// AnalyzeArgv is [Analyze] for a command that is already split into words.
func AnalyzeArgv(words []string, dir string, disk Disk) *Script {
	a := &analysis{disk: disk}
	a.run(&Command{Words: words, Dir: dir}, nil)
	return a.finish()
}

func (a *analysis) finish() *Script {
	// Through a name such as /dev/stdin, a file that the shell opened to read can be opened again to write.
	reopens := slices.ContainsFunc(a.Operands, func(o Operand) bool {
		return o.Use != Read && (strings.HasPrefix(o.Text, "/dev/std") || strings.HasPrefix(o.Text, "/dev/fd/"))
	})
	for i, o := range a.Operands {
		if a.indirect || reopens && o.Command == nil {
			a.Operands[i].Use = max(o.Use, Change)
		}
	}
	return &a.Script
}

// Split returns the words of one plain command, with quotes removed.
func Split(text string) ([]string, error) {
	if !strings.ContainsAny(text, "'\"\\;|&<>$`()\n") {
		return strings.Fields(text), nil
	}
	a := &analysis{keepGlobs: true}
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(shallowReader{strings.NewReader(text)}) {
		if err != nil {
			return nil, errNotPlain
		}
		words = append(words, a.fields(word, "")...)
	}
	if a.Doubt != "" {
		return nil, errNotPlain
	}
	return words, nil
}

var (
	errNotPlain = errors.New("expected the plain words of one command")
	errTooDeep  = errors.New("nested too deeply")
)

type analysis struct {
	Script
	disk      Disk
	keepGlobs bool
	// values holds the last value given to each variable, as a guess at what it expands to.
	values map[string]string
	// turns holds the value that each loop's variable has in the turn being read.
	turns map[string]string
	// printing says that the word being read is only printed.
	printing bool
	// outer is the command whose inner script is being read, from its word at.
	outer *Command
	at    int
	// piped is the find command whose output the statement being read takes in, if any.
	piped *Command
	// disturbed says that a command has run that could have removed a folder.
	disturbed bool
	// dashed says that a file may have been made whose name reads as an option.
	dashed bool
	// indirect says that a command changes files whose names it gets from elsewhere
	// in the text, so that any operand may be one of them.
	indirect bool

	statements, words, expanded, listed, nesting int
}

func (a *analysis) doubt(reason string) {
	if a.Doubt == "" {
		a.Doubt = reason
	}
}

func (a *analysis) opaque(reason string) {
	a.doubt(reason)
	a.Opaque = true
}

// within reports whether the analysis may go on, given a count and its limit.
func (a *analysis) within(count, limit int, unit string) bool {
	if count > limit && !a.TooLarge {
		a.giveUp(fmt.Sprintf("it is too large to judge: the limit is %d %s", limit, unit))
	}
	return !a.TooLarge
}

// giveUp ends the analysis. Its reason comes before any other doubt.
func (a *analysis) giveUp(reason string) {
	if !a.TooLarge {
		a.Doubt, a.Opaque, a.TooLarge = reason, true, true
	}
}

func (a *analysis) text(text, dir string) outcome {
	here := folders{dir}
	if !a.within(len(text), maxText, "bytes") {
		return either(here)
	}
	// The parser takes a carriage return for a space and skips NUL. Shells do not.
	if strings.ContainsAny(text, "\r\x00") {
		a.opaque("it holds a carriage return or a NUL")
		text = strings.ReplaceAll(text, "\r", "_")
	}
	if continuesComment(text) {
		a.opaque("a comment in it ends in a backslash")
	}
	result := either(here)
	// A shell runs the lines before a syntax error, so these count too.
	for stmt, err := range syntax.NewParser().StmtsSeq(shallowReader{strings.NewReader(text)}) {
		if err != nil {
			if errors.Is(err, errTooDeep) {
				a.giveUp("it is nested too deeply to judge")
			}
			a.opaque("it is not valid shell syntax")
			continue // The parser has stopped, but may repeat its error, which after a break is a panic.
		}
		result = a.statement(stmt, result.all())
	}
	return result
}

// continuesComment finds a comment that ends in a backslash. The parser may carry
// its command on to the next line, where a shell starts a new one.
func continuesComment(text string) bool {
	if !strings.Contains(text, "\\\n") || !strings.Contains(text, "#") {
		return false
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(shallowReader{strings.NewReader(text)}, "")
	return err != nil || holds(file, func(c *syntax.Comment) bool { return strings.HasSuffix(strings.TrimSuffix(c.Text, "\n"), `\`) })
}

// A shallowReader stops the parser, which has no limit of its own, before deep
// nesting can overflow the stack.
type shallowReader struct{ text *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return r.text.Read(p)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
