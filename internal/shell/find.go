package shell

import (
	"path"
	"slices"
	"strings"
)

// The tests and options of find, in GNU's and BSD's.
const (
	bareInFind = "-H -L -P -E -a -and -true -false -empty -prune -quit -depth -xdev -mount -daystart -noleaf " +
		"-readable -writable -executable -nouser -nogroup"
	valuedInFind = "-path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -xtype -maxdepth -mindepth -size -perm -links " +
		"-user -group -uid -gid -inum -samefile -fstype -mtime -mmin -atime -amin -ctime -cmin -newer -newermt -anewer -cnewer"
)

// A selection is the files that may come as far as some point of find's expression.
type selection struct {
	// names are patterns, one of which each file matches.
	names []string
	// links says that a symbolic link may be among them.
	links bool
}

func everyFile() selection { return selection{[]string{"*"}, true} }

func (s selection) or(other selection) selection {
	// Past this many, telling the names apart costs more than it is worth.
	const mostNames = 64
	if len(s.names)+len(other.names) > mostNames {
		return everyFile()
	}
	return selection{slices.Concat(s.names, other.names), s.links || other.links}
}

// A finding is what a find command does.
type finding struct {
	// selection is what it prints, deletes or hands to a command.
	selection
	folders []string
	// runs holds where each command of -exec and its like starts and ends among the words.
	runs [][2]int

	words []string
	at    int
}

func readFind(words []string) *finding {
	f := &finding{words: words, at: 1}
	for ; f.at < len(words) && !isOneOf(words[f.at], "( !") && (!isFlag(words[f.at]) || isOneOf(words[f.at], "-H -L -P -E")); f.at++ {
		if !isFlag(words[f.at]) {
			f.folders = append(f.folders, words[f.at])
		}
	}
	if f.folders == nil {
		f.folders = []string{"."}
	}
	passed := f.expression(everyFile())
	switch {
	case f.at < len(words): // a ) closes nothing
		for f.selection = everyFile(); f.at < len(words); {
			f.test(f.selection)
		}
	case f.names == nil: // with no action, it prints
		f.selection = passed
	}
	return f
}

func (f *finding) next() string {
	if f.at == len(f.words) {
		return ""
	}
	f.at++
	return f.words[f.at-1]
}

// expression reads up to a closing parenthesis, and returns which of the files that come to it may pass.
func (f *finding) expression(coming selection) (passed selection) {
	current := coming
	for f.at < len(f.words) && f.words[f.at] != ")" {
		if isOneOf(f.words[f.at], "-o -or ,") {
			f.at++
			passed, current = passed.or(current), coming
		} else {
			current = f.test(current)
		}
	}
	return passed.or(current)
}

// test is expression for one test or action.
func (f *finding) test(coming selection) selection {
	switch word := f.next(); {
	case word == "(":
		coming = f.expression(coming)
		f.next()
	case isOneOf(word, "! -not"):
		f.test(coming)
	case isOneOf(word, "-name -iname"):
		coming.names = []string{f.next()}
	case word == "-type":
		coming.links = strings.Contains(f.next(), "l") && coming.links
	case isOneOf(word, valuedInFind):
		f.next()
	case isOneOf(word, bareInFind):
	case isOneOf(word, "-exec -execdir -ok -okdir"):
		start := f.at
		for f.at < len(f.words) && f.words[f.at] != ";" && (f.words[f.at] != "+" || f.words[f.at-1] != "{}") {
			f.at++
		}
		f.runs = append(f.runs, [2]int{start, f.at})
		fallthrough
	case word == "-printf":
		f.next()
		fallthrough
	case isOneOf(word, "-delete -print -print0 -ls"):
		f.selection = f.or(coming)
	default:
		// What is not known may take the next word, or be followed by more folders.
		if f.selection = everyFile(); !isFlag(word) {
			f.folders = append(f.folders, word)
		}
	}
	return coming
}

// find notes the commands that find runs, and what it changes below its folders.
func (a *analysis) find(c *Command) {
	f, own, from := readFind(c.Words), &Command{Dir: c.Dir}, 0
	changes := false
	for _, run := range f.runs {
		own.Words, from = append(own.Words, c.Words[from:run[0]]...), min(run[1]+1, len(c.Words))
		inner := &Command{Words: c.Words[run[0]:run[1]], Dir: c.Dir, Outer: c, At: run[0], found: f}
		if strings.HasSuffix(c.Words[run[0]-1], "dir") {
			inner.Dir = Unknown
		}
		// A name that find puts within a longer word may end up as shell text.
		inner.Fed = slices.ContainsFunc(inner.Words, func(w string) bool { return w != "{}" && strings.Contains(w, "{}") })
		changes = changes || len(inner.Words) > 0 && useOf(inner.Words) != Read
		a.run(inner, nil)
	}
	if own.Words = append(own.Words, c.Words[from:]...); changes {
		own.Words = append(own.Words, "-delete")
	}
	a.arguments(own, len(own.Words))
	if !slices.Contains(own.Words, "-delete") || slices.Equal(c.Words[1:], []string{f.folders[0], "-type", "d", "-empty", "-delete"}) {
		return
	}
	for _, folder := range f.folders {
		only := f.names
		if MayMatch(only, path.Base(folder)) {
			only = everyFile().names
		}
		a.operand(Operand{Text: folder, Dir: c.Dir, Use: Remove, Only: only})
	}
}
