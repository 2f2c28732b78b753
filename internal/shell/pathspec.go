package shell

import (
	"path"
	"slices"
	"strings"
)

// asPathspec widens an operand of git to what it stands for. A folder is replaced with all that it holds,
// and git itself matches a quoted glob, at any depth.
func asPathspec(o *Operand) {
	words := o.Command.Words
	wild := strings.IndexAny(o.Text, "*?[")
	at := gitSubcommand(words)
	if o.Index <= at {
		return
	}
	restores := isOneOf(words[at], "checkout restore")
	if restores && words[o.Index-1] == "-m" { // here it takes no message
		o.Kind = File
	}
	switch {
	case o.Kind != File:
	case wild >= 0 && o.Use == Remove:
		folder, _ := path.Split(o.Text[:wild])
		o.Text, o.Only = "./"+folder, []string{o.Text[len(folder):]}
		if IsAbs(folder) {
			o.Text = folder
		}
	// The whole tree, as in git restore ., is left to a person.
	case wild < 0 && restores && strings.Trim(o.Text, "./") != "" && !slices.Contains(words, "--staged"):
		o.Use = Remove
	}
}
