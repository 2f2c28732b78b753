package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxTurns is the most turns of a for loop that are read one by one.
const maxTurns = 200

// forLoop reads the body once for each value, if the values are few and plain.
// Otherwise the loop's variable cannot be known.
func (a *analysis) forLoop(loop *syntax.ForClause, dir string) outcome {
	here := folders{dir}
	iter, ok := loop.Loop.(*syntax.WordIter)
	if !ok {
		a.doubt("it uses arithmetic, which can set any variable")
		a.search(loop.Loop, dir)
		return a.loop(loop.Do, here)
	}
	name := iter.Name.Value
	a.noteSet(name)
	var values []string
	for _, item := range iter.Items {
		for _, value := range a.fields(item, dir) {
			values = append(values, value)
			a.remember(name, value)
			a.operand(Operand{Text: value, Dir: dir})
		}
	}
	if loop.Select || len(a.turns) > 0 || len(values) == 0 || len(values) > maxTurns || slices.ContainsFunc(values, expandsFurther) {
		if _, shadows := a.turns[name]; shadows {
			a.doubt(unknownWord)
		}
		a.disturbed = true // by an earlier turn
		return a.loop(loop.Do, here)
	}
	sets := len(a.Sets)
	for _, value := range values {
		a.turns = map[string]string{name: value}
		here = a.loop(loop.Do, here).all()
	}
	a.turns = nil
	if _, splits := a.Settings["IFS"]; splits || slices.Contains(a.Sets[sets:], name) {
		a.doubt(unknownWord)
	}
	return either(here)
}

// expandsFurther reports whether a value would mean more than itself, if it stood unquoted.
func expandsFurther(value string) bool {
	return value == "" || strings.ContainsAny(value, " \t\n\\*?[]{},~("+Unknown)
}

// isPlain reports whether an expansion is $name or ${name}, and no more.
func isPlain(param *syntax.ParamExp) bool {
	if param.Param == nil {
		return false
	}
	name, length := param.Param.Value, int(param.End().Offset()-param.Pos().Offset())
	return length == len("$"+name) || !param.Short && length == len("${"+name+"}")
}

// known returns what a plain variable stands for, where that needs no running:
// a loop's variable, or an exit status that is only printed.
func (a *analysis) known(param *syntax.ParamExp) (value string, ok bool) {
	if !isPlain(param) {
		return "", false
	}
	name := param.Param.Value
	if name == "?" {
		return "0", a.printing
	}
	value, ok = a.turns[name]
	return value, ok
}
