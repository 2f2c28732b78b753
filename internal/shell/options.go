package shell

import (
	"strings"

	"github.com/ambit-gate/ambit/internal/pattern"
)

// OperandsAfter returns the words from index at that are neither options nor
// their values, and whether every option is among the known ones.
//
// Those are name patterns, parted by spaces, and may not be cut short. One such as
// --name also takes a value after "=". One such as -C=* takes a value that matches,
// attached or as the next word. If "--" is among them, what follows it is not read.
// A number after any option is its value.
func (c *Command) OperandsAfter(at int, known string) (operands []string, ok bool) {
	if c.Fed {
		return nil, false
	}
	options := optionList{known: known, bundles: !isOneOf(Program(c.Words[0]), unbundled)}
	for ; at < len(c.Words); at++ {
		switch word := c.Words[at]; {
		case word == "--" && isOneOf(word, known):
			return operands, true
		case word == "--", isNumber(word) && isFlag(c.Words[at-1]):
		case !isFlag(word):
			operands = append(operands, word)
		default:
			taken := options.take(word, c.Words[at+1:])
			if taken == 0 {
				return nil, false
			}
			at += taken - 1
		}
	}
	return operands, true
}

type optionList struct {
	known   string
	bundles bool
}

func (l optionList) has(option string) bool {
	for known := range strings.FieldsSeq(l.known) {
		if pattern.Match(known, option) {
			return true
		}
	}
	return false
}

// take returns how many words an option and its value fill, or 0 if it is not known.
func (l optionList) take(word string, next []string) int {
	name, _, attached := strings.Cut(word, "=")
	ends := len(next) > 0 && next[0] == "--"
	// A value that looks like an option is judged as one, in case the program takes it so.
	if len(next) > 0 && isFlag(next[0]) && next[0][1] != ' ' {
		next = nil
	}
	switch {
	case l.has(word), attached && l.has(name), next == nil && !ends && l.has(word+"="):
		return 1
	case !attached && len(next) > 0 && l.has(word+"="+next[0]):
		return 2
	case !l.bundles || word[1] == '-':
		return 0
	}
	for i := 1; i < len(word); i++ {
		switch letter, rest := "-"+word[i:i+1], word[i+1:]; {
		case l.has(letter):
			if rest == "" || isNumber(rest) {
				return 1
			}
		case rest != "" && l.has(letter+"="+rest):
			return 1
		case rest == "" && len(next) > 0 && l.has(letter+"="+next[0]):
			return 2
		default:
			return 0
		}
	}
	return 0
}
