package scope

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/internal/source"
)

// A CommandSet is a built-in list of commands, which a command rule names as @name.
type CommandSet struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Env names the variables that the set lets a command line set, some only to one value.
	Env   []string `json:"env,omitempty"`
	Forms []Form   `json:"commands"`
}

// A Form is one way to run a program that a [CommandSet] allows.
type Form struct {
	// Start is the command's first words. "|" parts them into places, and ", "
	// parts the choices for a place. A last place of "$" lets only options follow.
	Start string `json:"start"`
	// Unless lists, parted by ", ", what the command must not hold, as under except.
	Unless string `json:"unless,omitempty"`
	// Only says in words what else the command must meet.
	Only  string `json:"only,omitempty"`
	meets func(*shell.Command) bool
}

// CommandSets returns the built-in sets.
func CommandSets() []CommandSet { return []CommandSet{readSet, editSet, gitSet, buildSet} }

// FindCommandSet returns the set of a name, such as @git.
func FindCommandSet(name string) (CommandSet, error) {
	var names []string
	for _, set := range CommandSets() {
		if set.Name == name {
			return set, nil
		}
		names = append(names, set.Name)
	}
	return CommandSet{}, fmt.Errorf("no command set is named %q; there are %s%s", name, strings.Join(names, ", "), source.Suggest(name, names))
}

// String lists the set for a person to read.
func (s CommandSet) String() string {
	var text strings.Builder
	line := func(label, value string) {
		if value != "" {
			text.WriteString(label + value + "\n")
		}
	}
	line(s.Name+": ", s.Summary)
	for _, f := range s.Forms {
		line("  ", f.Start)
		line("      unless: ", f.Unless)
		line("      only if ", f.Only)
	}
	line("  variables: ", strings.Join(s.Env, ", "))
	return text.String()
}

func (s CommandSet) allows(c *shell.Command) bool {
	return slices.ContainsFunc(s.Forms, func(f Form) bool { return f.allows(c) })
}

// sets reports whether the set allows whatever the script does to a variable.
func (s CommandSet) sets(script *shell.Script, variable string) bool {
	return matchesAny(s.Env, variable) || slices.Contains(s.Env, variable+"="+script.Settings[variable])
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return pattern.Match(p, name) })
}

func (f Form) allows(c *shell.Command) bool {
	if !fills(f.Start, c.Words) || f.meets != nil && !f.meets(c) {
		return false
	}
	if f.Unless == "" {
		return true
	}
	for unless := range strings.SplitSeq(f.Unless, ", ") {
		if c.Fed || c.Holds(strings.Fields("* "+unless)) {
			return false
		}
	}
	return true
}

// fills reports whether words start with one choice for each of the places.
func fills(places string, words []string) bool {
	switch places {
	case "":
		return true
	case "$":
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.HasPrefix(word, "-") })
	}
	place, later, _ := strings.Cut(places, " | ")
	for choice := range strings.SplitSeq(place, ", ") {
		if rest, ok := cutChoice(choice, words); ok && fills(later, rest) {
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
