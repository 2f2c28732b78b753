package shell

import (
	"slices"
	"strings"
)

// Long options of grep and rg.
const (
	valuedInSearch = "--regexp --include --exclude --exclude-dir --glob --type --type-not --type-add --context --after-context --before-context --max-count"
	bareInSearch   = "--color --colour --hidden --no-ignore --no-heading --heading --line-number --recursive --ignore-case --smart-case --no-messages " +
		"--fixed-strings --extended-regexp --word-regexp --files-with-matches --count --binary-files --json --vimgrep"
)

// searchLetters returns a search program's short options: those that stand alone, and those that take a value.
func searchLetters(program string) (bare, valued string) {
	switch program {
	case "rg":
		return "nNIisSlLcqowxFPHazuU", "ABCmetTg"
	case "ag":
		return "ilw", ""
	}
	return "rRnIislLcqowxEFGPHhazZ0123456789", "ABCme"
}

// A search is what has been read of the words of grep or one of its like.
type search struct {
	*Sweep
	program  string
	operands []string
	// patternAt is the index of the first operand, unless an unknown option comes before it.
	patternAt int
	// strange is set by an unknown option, which may take the next word or not, and may widen which files are read.
	strange bool
	// doubtful words come before any operand, and are either such an option's value or the pattern.
	doubtful []string
	// showsAll says that no pattern limits what is printed, and listsNames that no file is read.
	showsAll, listsNames bool
}

// readSearch reads the words of grep or one of its like. It returns the index of the word that is surely the pattern, or 0.
func (s *Sweep) readSearch(words []string) (patternAt int) {
	r := search{Sweep: s, program: Program(words[0]), showsAll: hasFlag(words, "-v", "-f", "--invert-match", "--file", "--passthru", "--passthrough")}
	r.readWords(words)
	r.sortOperands()
	if r.strange {
		s.only, s.except = nil, nil
	}
	if r.listsNames {
		s.only = []string{}
	}
	s.ignoreCase = r.strange || r.program == "ag" || hasFlag(words, "-i", "-S", "--ignore-case", "--smart-case")
	s.skipsHidden = r.program == "rg" && !r.strange && s.only == nil && !hasFlag(words, "-u", "-t", "--hidden", "--type")
	// BSD's --context takes a value only after "=".
	if hasFlag(words, "-e", "-f", "--regexp", "--file", "--files") || slices.Contains(words, "--context") {
		return 0
	}
	return r.patternAt
}

func (r *search) readWords(words []string) {
	mayBeValue := false
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--":
			r.addOperands(i+1, words[i+1:]...)
			return
		case isFlag(word):
			var tookNext bool
			if tookNext, mayBeValue = r.readOption(word, words[i+1:]); tookNext {
				i++
			}
		case mayBeValue:
			if r.Folders, mayBeValue = append(r.Folders, word), false; len(r.operands) == 0 {
				r.doubtful = append(r.doubtful, word)
			}
		default:
			r.addOperands(i, word)
		}
	}
}

func (r *search) addOperands(at int, words ...string) {
	if len(r.operands) == 0 && !r.strange {
		r.patternAt = at
	}
	r.operands = append(r.operands, words...)
}

// readOption reports whether the option's value is the next word, and whether it may be.
func (r *search) readOption(word string, later []string) (tookNext, mayTakeNext bool) {
	bare, valued := searchLetters(r.program)
	name, value, attached := strings.Cut(word, "=")
	if word[1] != '-' {
		rest := strings.TrimLeft(word[1:], bare)
		if rest == "" {
			return false, false
		}
		name, value, attached = "-"+rest[:1], rest[1:], len(rest) > 1
	}
	isShort := len(name) == 2
	switch {
	case isShort && strings.Contains(valued, name[1:]), isOneOf(name, valuedInSearch):
		if tookNext = !attached && len(later) > 0; tookNext {
			value = later[0]
		}
		r.option(name, value)
	case r.program == "rg" && word == "--files" && !r.strange:
		r.listsNames = true
	case !isOneOf(name, bareInSearch):
		r.strange, mayTakeNext = true, !attached
		r.showsAll = r.showsAll || isShort && attached && !isNumber(value) || abbreviates(name, "--regexp")
	}
	return tookNext, mayTakeNext
}

// sortOperands tells patterns from folders. A word that could be either counts as both.
func (r *search) sortOperands() {
	folders := r.operands
	switch {
	case r.showsAll:
		r.patterns, folders = nil, append(folders, ".")
	case r.patterns != nil: // options gave them
	case len(folders) == 0:
		r.patterns = r.doubtful
	default:
		if r.patterns = append(r.doubtful, folders[0]); r.doubtful == nil {
			folders = folders[1:]
		}
	}
	if r.Folders = append(r.Folders, folders...); len(folders) == 0 || r.doubtful != nil {
		r.Folders = append(r.Folders, ".")
	}
}

// searchPattern returns the index of the word that is surely the pattern of grep or one of its like, or 0.
func searchPattern(words []string) int {
	subcommand, start := gitSubcommand(words)
	if subcommand != "grep" && !isOneOf(Program(words[0]), "grep egrep fgrep rg") {
		return 0
	}
	if at := new(Sweep).readSearch(words[start:]); at > 0 {
		return start + at
	}
	return 0
}

func (s *Sweep) option(name, value string) {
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
		// Only a file's own name is compared.
		if value = strings.TrimPrefix(value, "**/"); strings.Contains(value, "/") {
			value = "*"
		}
		s.only, s.except = append(s.only, value), nil
	}
}
