package shell

import (
	"path"
	"slices"
	"strings"
)

const gitReaders = "add diff log show status blame commit grep ls-files ls-tree cat-file check-ignore rev-parse shortlog tag"

// gitSubcommand returns the word after git's own options, and its index. For another program it returns "" and 0.
func gitSubcommand(words []string) (name string, at int) {
	if Program(words[0]) != "git" {
		return "", 0
	}
	if at, _ = (wrapper{valued: "-C -c --git-dir --work-tree"}).skipOptions(words); at >= len(words) {
		return "", len(words)
	}
	return words[at], at
}

// operandDir returns the folder in which a command's operands start, which git's -C moves.
func (c *Command) operandDir() string {
	dir := c.Dir
	_, at := gitSubcommand(c.Words)
	for i := 2; i < at; i++ {
		if c.Words[i-1] == "-C" {
			dir = Join(dir, c.Words[i])
		}
	}
	return dir
}

func gitUse(words []string) Use {
	switch name, _ := gitSubcommand(words); {
	case name == "", isOneOf(name, gitReaders) && !hasFlag(words, "--output"):
		return Read
	case name == "mv", name == "rm" && !givesOption(words, "--cached"):
		return Remove
	}
	return Change
}

// givesOption reports whether an option stands before any --, spelt in full.
func givesOption(words []string, option string) bool {
	at := slices.Index(words, option)
	return at > 0 && !slices.Contains(words[:at], "--")
}

// replacesPaths reports whether a git command puts other content in place of the paths that it is given.
func replacesPaths(words []string) bool {
	name, _ := gitSubcommand(words)
	return isOneOf(name, "checkout stash worktree") || name == "restore" && (!givesOption(words, "--staged") || hasFlag(words, "-W", "--worktree"))
}

// asPathspec widens an operand of git to what it stands for. A folder is replaced
// with all that it holds, and git itself matches a quoted glob, at any depth.
func asPathspec(o *Operand, replaces bool) {
	if o.Kind != File {
		return
	}
	// The whole tree, as in git restore ., is left to a person.
	if replaces && strings.Trim(o.Text, "./*") != "" {
		o.Use = Remove
	}
	if o.Use != Remove || !strings.ContainsAny(o.Text, wildcards) {
		return
	}
	// Git applies ".." to the text, before it matches.
	o.Text = path.Clean(o.Text)
	if wild := strings.IndexAny(o.Text, wildcards); wild >= 0 {
		folder, _ := path.Split(o.Text[:wild])
		o.Text, o.Only = path.Clean(folder), []string{o.Text[len(folder):]}
	}
}
