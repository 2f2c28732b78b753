package shell

import "mvdan.cc/sh/v3/syntax"

// A guess never lets a word pass. It lets $HOME/.ssh be refused for what it
// names, where a word that is merely unknown could go to a person.

// maxGuess is the longest value that is remembered for a variable.
const maxGuess = 4096

func (a *analysis) guess(text string) syntax.WordPart {
	a.doubt(unknownWord)
	a.count(text)
	return &syntax.Lit{Value: text}
}

func (a *analysis) remember(name, value string) {
	if a.values == nil {
		a.values = map[string]string{}
	}
	if len(value) > maxGuess {
		value = Unknown
	}
	a.values[name] = value
}

func (a *analysis) variable(param *syntax.ParamExp, dir string) string {
	if param.Param == nil {
		return Unknown
	}
	name := param.Param.Value
	switch value, set := a.values[name]; {
	case set:
		return value
	case name == "HOME":
		return a.home()
	case name == "PWD" && dir != "":
		return dir
	case param.Exp != nil && param.Exp.Op == syntax.DefaultUnsetOrNull:
		return a.literal(param.Exp.Word, dir)
	}
	return Unknown
}

// output reads a command substitution, and guesses what it prints.
func (a *analysis) output(subst *syntax.CmdSubst, dir string) string {
	before := len(a.Commands)
	a.list(subst.Stmts, folders{dir})
	if len(a.Commands) == before {
		return Unknown
	}
	switch words := a.Commands[before].Words; {
	case words[0] == "pwd" && dir != "":
		return dir
	case len(words) > 1 && isOneOf(words[0], "echo printf which command type realpath readlink"):
		return words[len(words)-1]
	}
	return Unknown
}
