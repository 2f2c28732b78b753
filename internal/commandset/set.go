// Package commandset holds the built-in lists of commands that a scope can name, such as @git.
package commandset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/internal/source"
)

// A Set is a built-in list of commands, which a command rule names as @name.
type Set struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Env names the variables that the set lets a command line set, some only to one value.
	Env []string `json:"env,omitempty"`
	// Unless is what none of its commands may hold, as in a [Form].
	Unless string `json:"unless,omitempty"`
	Forms  []Form `json:"commands"`
}

// A Form is one way to run a program that a [Set] allows.
type Form struct {
	// Start is the command's first words. "|" parts them into places, and ", "
	// parts the choices for a place. A last place of "$" lets only Options follow.
	Start string `json:"start"`
	// Options, if given, lists the only options that may follow, as [shell.Command.OperandsAfter] reads them.
	Options string `json:"options,omitempty"`
	// Operands, if given, lists the only other words that may follow, parted by ", ".
	Operands string `json:"operands,omitempty"`
	// Unless lists, parted by ", ", what the command must not hold, as under except.
	Unless string `json:"unless,omitempty"`
	// Only says in words what else the command must meet.
	Only  string `json:"only,omitempty"`
	meets func(*shell.Command) bool
}

// All returns the built-in sets.
func All() []Set { return []Set{readSet, editSet, gitSet, buildSet} }

// Find returns the set of a name, such as @git.
func Find(name string) (Set, error) {
	var names []string
	for _, set := range All() {
		if set.Name == name {
			return set, nil
		}
		names = append(names, set.Name)
	}
	return Set{}, fmt.Errorf("no command set is named %q; there are %s%s", name, strings.Join(names, ", "), source.Suggest(name, names))
}

// String lists the set for a person to read.
func (s Set) String() string {
	var text strings.Builder
	line := func(label, value string) {
		if value != "" {
			text.WriteString(label + value + "\n")
		}
	}
	line(s.Name+": ", s.Summary)
	for _, f := range s.Forms {
		line("  ", f.Start)
		line("      options: ", f.Options)
		line("      operands: ", f.Operands)
		line("      unless: ", f.Unless)
		line("      only if ", f.Only)
	}
	line("  never with: ", s.Unless)
	line("  variables: ", strings.Join(s.Env, ", "))
	return text.String()
}

// Allows reports whether a command has one of the set's forms.
func (s Set) Allows(c *shell.Command) bool {
	return slices.ContainsFunc(s.Forms, func(f Form) bool { return f.allows(c) }) && !holdsAny(c, s.Unless)
}

// LetsSet reports whether the set allows whatever the script does to a variable.
func (s Set) LetsSet(script *shell.Script, variable string) bool {
	setting := variable + "=" + script.Settings[variable]
	return slices.ContainsFunc(s.Env, func(allowed string) bool { return allowed == setting || pattern.Match(allowed, variable) })
}

func (f Form) allows(c *shell.Command) bool {
	places, closed := strings.CutSuffix(f.Start, " | $")
	return fills(places, c.Words, func(rest []string) bool {
		if !closed && f.Options == "" {
			return true
		}
		operands, known := c.OperandsAfter(len(c.Words)-len(rest), f.Options)
		return known && (!closed && f.Operands == "" || !slices.ContainsFunc(operands, func(word string) bool {
			return closed || !startsWith(f.Operands, word)
		}))
	}) && (f.meets == nil || f.meets(c)) && !holdsAny(c, f.Unless)
}

// holdsAny reports whether a command has, or may be fed, any item of a list.
func holdsAny(c *shell.Command, list string) bool {
	if list == "" {
		return false
	}
	for item := range strings.SplitSeq(list, ", ") {
		if c.Fed || c.Holds(strings.Fields("* "+item)) {
			return true
		}
	}
	return false
}

func startsWith(places string, words ...string) bool {
	return fills(places, words, func([]string) bool { return true })
}

// fills reports whether words start with one choice for each of the places, and go on with words that suit.
func fills(places string, words []string, suits func(rest []string) bool) bool {
	if places == "" {
		return suits(words)
	}
	place, later, _ := strings.Cut(places, " | ")
	for choice := range strings.SplitSeq(place, ", ") {
		if rest, ok := cutChoice(choice, words); ok && fills(later, rest, suits) {
			return true
		}
	}
	return false
}

// cutChoice returns what follows a choice's words. A wildcard at the start of a
// word stands for no option, and no wildcard leaves the folder.
func cutChoice(choice string, words []string) (rest []string, ok bool) {
	for want := range strings.SplitSeq(choice, " ") {
		if len(words) == 0 {
			return nil, false
		}
		word := words[0]
		if word != want && (!pattern.Match(want, word) || want[0] == '*' && strings.HasPrefix(word, "-") || strings.Contains(word, "../")) {
			return nil, false
		}
		words = words[1:]
	}
	return words, true
}
