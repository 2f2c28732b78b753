package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (a *analysis) call(call *syntax.CallExpr, dir string, input *string) outcome {
	c := &Command{Dir: dir, Outer: a.outer, At: a.at}
	for _, word := range call.Args {
		if text, ok := a.foresee(c.Words, word, dir); ok && len(c.Words) > 0 {
			c.Words = append(c.Words, text)
			continue
		}
		a.printing = isOneOf(call.Args[0].Lit(), "echo exit")
		c.Words = append(c.Words, a.fields(word, dir)...)
		a.printing = false
	}
	for _, assign := range call.Assigns {
		a.assign(assign, dir)
	}
	if len(call.Args) > 0 && computed(call.Args[0]) {
		a.opaque(unknownWord)
	}
	if len(c.Words) > 0 && useOf(c.Words) != Read && slices.ContainsFunc(call.Args, computed) {
		a.indirect = true
	}
	return a.run(c, input)
}

// computed reports whether a word holds more than literal text and quotes.
func computed(word *syntax.Word) bool {
	return holds(word, func(*syntax.ParamExp) bool { return true }) || holds(word, func(subst *syntax.CmdSubst) bool {
		_, literal := catOfHeredoc(subst)
		return !literal
	})
}

// run notes a command, and whatever it starts in turn.
func (a *analysis) run(c *Command, input *string) outcome {
	result := either(folders{c.Dir})
	a.nesting++
	defer func() { a.nesting-- }()
	if len(c.Words) == 0 || !a.within(a.nesting, maxNesting, "commands within one another") {
		return result
	}
	a.Commands = append(a.Commands, c)
	if c.Outer != nil {
		c.Outer.seenInto = true
	}
	if isOneOf(c.Words[0], "cd pushd popd") {
		a.arguments(c, len(c.Words))
		return a.changeDir(c)
	}
	if useOf(c.Words) != Read {
		a.disturbed, a.indirect = true, a.indirect || c.Fed
	}
	a.builtin(c)
	program := Program(c.Words[0])
	if w, ok := wrapperFor(program); ok {
		return a.unwrap(c, w, input)
	}
	switch {
	case isOneOf(program, "sh bash zsh dash ksh mksh ash fish csh tcsh su"):
		a.innerShell(c, input)
	case program == "eval":
		return a.inner(c, 1, strings.Join(c.Words[1:], " "))
	case program == "trap" && len(c.Words) > 2:
		a.doubt("it sets a trap, which runs at a time that cannot be known")
		a.inner(c, 1, c.Words[len(c.Words)-2])
	case program == "find":
		a.find(c)
	default:
		a.arguments(c, len(c.Words))
		a.inlineCode(c, input)
	}
	return result
}

// inner reads shell text that c runs, and that it holds from its word at.
func (a *analysis) inner(c *Command, at int, text string) outcome {
	if c.Fed || strings.Contains(text, Unknown) {
		a.opaque(unknownWord)
	}
	if isOneOf(Program(c.Words[0]), "sh dash ash") && slices.ContainsFunc([]string{"&>", "$'", "[[", "(("}, func(s string) bool { return strings.Contains(text, s) }) {
		a.opaque("it gives sh text that Bash reads differently")
	}
	outer, outerAt, turns := a.outer, a.at, a.turns
	// Another shell may or may not see a loop's variable.
	a.outer, a.at, a.turns = c, at, nil
	defer func() { a.outer, a.at, a.turns = outer, outerAt, turns }()
	return a.text(text, c.Dir)
}

// builtin notes what the shell's own commands do to the shell.
func (a *analysis) builtin(c *Command) {
	args := c.Words[1:]
	switch name := c.Words[0]; name {
	case "read", "unset", "mapfile", "readarray", "getopts", "export", "declare", "typeset", "local", "readonly", "let":
		for _, arg := range args {
			if !strings.HasPrefix(arg, "-") {
				variable, _, _ := strings.Cut(arg, "=")
				a.set(variable)
			} else if !isOneOf(arg, "-r -t -v -p -x --") {
				a.doubt("it gives " + name + " an option that can run or set anything")
			}
		}
	case "printf", "wait":
		if len(args) > 0 && (strings.HasPrefix(args[0], "-v") || name == "wait" && hasFlag(c.Words, "-p") || storesCount(args)) {
			a.doubt("it has " + name + " set a variable")
		}
	case "test", "[":
		for i, arg := range args {
			if c.Words[i] == "-v" && !syntax.ValidName(arg) {
				a.opaque(unknownWord)
			}
		}
	case "set":
		if slices.ContainsFunc(args, func(arg string) bool {
			return !isOneOf(arg, "pipefail errexit nounset xtrace") && strings.Trim(arg, "-+euxvo") != ""
		}) {
			a.doubt("it changes how the shell reads later commands")
		}
	case "alias", "shopt", "setopt", "hash", "enable":
		if len(args) > 0 {
			a.opaque("it changes how the shell reads later commands")
		}
	}
	if Program(c.Words[0]) == "git" && slices.ContainsFunc(args, definesAlias) {
		a.opaque("it defines a git alias, which can stand for any command")
	}
}

// storesCount reports whether printf's format has %n.
func storesCount(args []string) bool {
	if args[0] == "--" && len(args) > 1 {
		args = args[1:]
	}
	return slices.ContainsFunc(strings.Split(strings.ReplaceAll(args[0], "%%", ""), "%")[1:], func(verb string) bool {
		return strings.HasPrefix(strings.TrimLeft(verb, "#'-+ *.0123456789hjlLtz"), "n")
	})
}

func definesAlias(arg string) bool {
	arg = strings.TrimPrefix(strings.ToLower(arg), "--config-env=")
	return strings.HasPrefix(arg, "alias.") && strings.Contains(arg, "=")
}

func (a *analysis) set(name string) {
	// A subscript is arithmetic, and can run commands.
	if !syntax.ValidName(name) {
		a.doubt(unknownWord)
	}
	if isOneOf(name, "HOME CDPATH GLOBIGNORE") {
		a.doubt("it sets " + name + ", which changes what later paths mean")
	}
	a.noteSet(name)
}

func (a *analysis) noteSet(name string) {
	if a.Settings == nil {
		a.Settings = map[string]string{}
	}
	a.Sets, a.Settings[name] = append(a.Sets, name), Unknown
}

func (a *analysis) setTo(name, value, dir string) {
	old, given := a.Settings[name]
	if a.set(name); !given || old == value {
		a.Settings[name] = value
	}
	a.remember(name, value)
	a.operand(Operand{Text: value, Dir: dir})
	a.embedded(Operand{Text: value, Dir: dir})
}

func (a *analysis) assign(assign *syntax.Assign, dir string) {
	if assign.Index != nil || assign.Array != nil {
		a.doubt("it sets an array")
		a.search(assign, dir)
		return
	}
	value, ok := a.foresee(nil, assign.Value, dir)
	if !ok {
		value = a.literal(assign.Value, dir)
	}
	a.setTo(assign.Name.Value, value, dir)
	if assign.Append {
		a.Settings[assign.Name.Value] = Unknown
	}
}

// declare reads export and its like. With nothing but names and values they only
// set variables. Otherwise they are commands, which can print the environment.
func (a *analysis) declare(decl *syntax.DeclClause, dir string) {
	words := []string{decl.Variant.Value}
	for _, arg := range decl.Args {
		if arg.Name != nil {
			a.assign(arg, dir)
		} else {
			words = append(words, a.fields(arg.Value, dir)...)
		}
	}
	if len(words) > 1 || len(decl.Args) == 0 {
		a.run(&Command{Words: words, Dir: dir, Outer: a.outer, At: a.at}, nil)
	}
}

// test reads a [[ ]] condition.
func (a *analysis) test(expr syntax.TestExpr, dir string) {
	// These operators evaluate their operands, and so can run commands.
	evaluated := func(op string, operands ...syntax.TestExpr) {
		for _, operand := range operands {
			word, ok := operand.(*syntax.Word)
			if isOneOf(op, "-eq -ne -lt -le -gt -ge -v -R") && (!ok || !isNumber(word.Lit())) {
				a.opaque(unknownWord)
			}
		}
	}
	syntax.Walk(expr, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.BinaryTest:
			evaluated(n.Op.String(), n.X, n.Y)
		case *syntax.UnaryTest:
			evaluated(n.Op.String(), n.X)
		case *syntax.Word:
			a.operand(Operand{Text: a.literal(n, dir), Dir: dir, Kind: Maybe})
			return false
		}
		return true
	})
}

// isOneOf reports whether word is in a list that is separated by spaces.
func isOneOf(word, list string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == word && word != "" {
			return true
		}
	}
	return false
}
