package shell

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/pattern"
)

// These match more than is so: a script is not parsed.
var (
	// sedOpens matches r, R, w or W, as a command or as a flag of s.
	sedOpens = pattern.Lazy(`(?:^|^-[a-zA-Z]*e|[^a-zA-Z])[gpiImMe]*([rRwW])\s*`)
	sedRuns  = pattern.Lazy(`(?:^|^-[a-zA-Z]*e|[^a-zA-Z])[gpiImM]*e[gpiImM\d]*(?:[\s;}]|$)`)
	awkRuns  = pattern.Lazy(`system|\|`)
)

// inlineCode notes what a program that is given to an interpreter may open or run.
func (a *analysis) inlineCode(c *Command, input *string) {
	var fed []string
	if input != nil {
		fed = []string{*input}
	}
	switch program := strings.TrimRight(Program(c.Words[0]), "0123456789."); {
	case isOneOf(program, "sed gsed"):
		a.sedFiles(c)
		c.code = matching(c.Words[1:], sedRuns().MatchString)
	case isOneOf(program, "awk gawk"):
		a.quotedStrings(c, fed)
		c.code = matching(slices.Concat(c.Words[1:], fed), awkRuns().MatchString)
	case isOneOf(program, "python node perl ruby php deno bun"):
		a.quotedStrings(c, fed)
		c.code = fed
	}
}

func matching(words []string, matches func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !matches(word) })
}

func (a *analysis) quotedStrings(c *Command, fed []string) {
	for _, text := range slices.Concat(c.Words[1:], fed) {
		pieces := strings.FieldsFunc(" "+text, func(r rune) bool { return r == '"' || r == '\'' })
		for i := 1; i < len(pieces); i++ {
			if len(pieces[i]) > 1 && !strings.Contains(pieces[i], "\n") {
				a.inCode(c, pieces[i], Change)
			}
		}
	}
}

// sedFiles notes the files that a sed script may open. Such a name runs to the end of its line.
func (a *analysis) sedFiles(c *Command) {
	for line := range strings.SplitSeq(strings.Join(c.Words[1:], "\n"), "\n") {
		for _, at := range sedOpens().FindAllStringSubmatchIndex(line, maxWords) {
			use := Read
			if strings.EqualFold(line[at[2]:at[3]], "w") {
				use = Change
			}
			a.inCode(c, line[at[1]:], use)
		}
	}
}

func (a *analysis) inCode(c *Command, name string, use Use) {
	a.operand(Operand{Text: name, Dir: c.Dir, Kind: Maybe, Use: use, Command: c, Index: len(c.Words)})
}
