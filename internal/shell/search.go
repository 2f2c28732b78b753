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

// readSearch reads the words of grep or one of its like. An option that it does
// not know may take the next word or not, and may widen which files are read.
// It returns the index of the word that is surely the pattern, or 0.
func (s *Sweep) readSearch(words []string) (patternAt int) {
	program := Program(words[0])
	bare, valued := searchLetters(program)
	var operands, doubtful []string
	lists := false
	strange, showsAll, unknownAt := false, hasFlag(words, "-v", "-f", "--invert-match", "--file", "--passthru", "--passthrough"), -1
	for i := 1; i < len(words); i++ {
		word := words[i]
		if (word == "--" || !isFlag(word)) && operands == nil && !strange {
			patternAt = i
		}
		if word == "--" {
			if patternAt == i {
				patternAt++
			}
			operands = append(operands, words[i+1:]...)
			break
		}
		if !isFlag(word) {
			if unknownAt != i-1 {
				operands = append(operands, word)
			} else if s.Folders = append(s.Folders, word); len(operands) == 0 {
				doubtful = append(doubtful, word)
			}
			continue
		}
		name, value, attached := strings.Cut(word, "=")
		if word[1] != '-' {
			rest := strings.TrimLeft(word[1:], bare)
			if rest == "" {
				continue
			}
			name, value, attached = "-"+rest[:1], rest[1:], len(rest) > 1
		}
		if len(name) == 2 && strings.Contains(valued, name[1:]) || isOneOf(name, valuedInSearch) {
			if !attached && i+1 < len(words) {
				i++
				value = words[i]
			}
			s.option(name, value)
		} else if program == "rg" && word == "--files" && !strange {
			lists = true
		} else if !isOneOf(name, bareInSearch) {
			strange, showsAll = true, showsAll || len(name) == 2 && attached && !isNumber(value) || abbreviates(name, "--regexp")
			if !attached {
				unknownAt = i
			}
		}
	}
	switch {
	case showsAll:
		s.patterns, operands = nil, append(operands, ".")
	case s.patterns == nil && len(operands) > 0:
		s.patterns, operands = append(doubtful, operands[0]), slices.Concat(operands[:min(len(doubtful), 1)], operands[1:])
	case s.patterns == nil:
		s.patterns = doubtful
	}
	if s.Folders = append(s.Folders, operands...); len(operands) == 0 || doubtful != nil {
		s.Folders = append(s.Folders, ".")
	}
	if strange {
		s.only, s.except = nil, nil
	}
	if lists {
		s.only = []string{}
	}
	s.ignoreCase = strange || program == "ag" || hasFlag(words, "-i", "-S", "--ignore-case", "--smart-case")
	s.skipsHidden = program == "rg" && !strange && s.only == nil && !hasFlag(words, "-u", "-t", "--hidden", "--type")
	// BSD's --context takes a value only after "=".
	if hasFlag(words, "-e", "-f", "--regexp", "--file", "--files") || slices.Contains(words, "--context") {
		return 0
	}
	return patternAt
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
