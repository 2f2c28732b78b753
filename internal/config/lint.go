package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/scope"
)

// LintScope warns of each name in a task's scope that matches nothing declared.
// Under deny or never_after, such a name is a rule that is lost.
func (c *Config) LintScope(s *scope.Scope) (warnings []string) {
	words := c.Vocabulary.Words()
	known := slices.AppendSeq(slices.Clone(words), maps.Keys(c.allTools.exact))
	declared := slices.AppendSeq(slices.Clone(c.allTools.patterns), maps.Keys(c.allTools.exact))
	for _, u := range c.Upstreams {
		declared = slices.AppendSeq(declared, maps.Keys(u.Resources.Entries))
		for prompt := range u.Prompts.Entries {
			declared = append(declared, u.ClientName(policy.Prompt, prompt))
		}
	}
	for _, name := range s.Names() {
		if slices.Contains(known, name) {
			continue
		}
		// A tool pattern such as "*" would also cover a category in the wrong case.
		if i := slices.IndexFunc(words, func(word string) bool { return word == strings.ToUpper(name) }); i >= 0 {
			warnings = append(warnings, fmt.Sprintf("%q is read as a tool's name (did you mean %q?)", name, words[i]))
		} else if !slices.ContainsFunc(declared, func(tool string) bool { return pattern.Overlap(name, tool) }) ||
			name == strings.ToUpper(name) && pattern.IsLiteral(name) {
			warnings = append(warnings, fmt.Sprintf("%q names no category, action or declared tool%s", name, source.Suggest(name, known)))
		}
	}
	return warnings
}

// CheckScope refuses a task's scope with a mistyped category, which under deny would lose the rule.
func (c *Config) CheckScope(s *scope.Scope) error {
	words := c.Vocabulary.Words()
	return s.CheckNames(func(word string) bool {
		// A pattern such as "*" may well stand for a tool named read, but not for one named RAED.
		return slices.Contains(words, word) || c.allTools.exact[word] != "" || word != strings.ToUpper(word) && c.allTools.covers(word)
	}, words)
}
