package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/scope"
)

func find(rules []scope.Rule, name string) (scope.Rule, bool) {
	if i := slices.IndexFunc(rules, func(r scope.Rule) bool { return r.Name == name }); i >= 0 {
		return rules[i], true
	}
	return scope.Rule{}, false
}

// checkArguments holds each rule against itself, and against the schemas of its tools.
func (r *review) checkArguments() {
	tools := filter(r.listed, func(it *item) bool { return !it.NotATool })
	for _, rule := range r.Args {
		r.checkRule(rule)
		r.checkShared(rule, tools)
	}
	// Entries that share their rules through an alias may name an optional argument that only some of the tools have.
	sharers := map[string][]*item{}
	for _, e := range r.Entries {
		for _, rule := range slices.Concat(e.Args, e.Asked) {
			key := r.Position(rule.At()) + rule.Name
			sharers[key] = append(sharers[key], r.held[e]...)
		}
	}
	for _, e := range r.Entries {
		named := slices.Concat(e.Args, e.Asked)
		for _, rule := range named {
			r.checkRule(rule)
		}
		for _, tool := range r.held[e] {
			rules := filter(named, func(rule scope.Rule) bool {
				unused := all(sharers[r.Position(rule.At())+rule.Name], func(it *item) bool { return it.schema.lacks(rule.Name) })
				return !rule.Optional() || !tool.schema.lacks(rule.Name) || unused
			})
			r.checkMembers(tool, "", tool.schema, rules)
			if !e.Open {
				r.checkRequired(e.At, tool, "", tool.schema, append(rules, r.Args...))
			}
		}
	}
}

func (r *review) checkRule(rule scope.Rule) {
	// An optional argument that no value passes is a way to forbid it.
	if why := rule.Never(); why != "" && !rule.Optional() {
		r.add(rule.At(), Error, codeNeverPasses, fmt.Sprintf("no value of %q can pass: %s", rule.Name, why), "Correct the rule. To forbid the argument, add `optional: true`.")
	}
	for _, origin := range rule.Origins() {
		r.checkEarlier(origin.At+"/tool", origin.Tool)
	}
}

// checkShared checks a rule for every call, which need fit only one tool.
func (r *review) checkShared(rule scope.Rule, tools []*item) {
	takers := filter(tools, func(it *item) bool { return !it.schema.lacks(rule.Name) })
	if len(tools) > 0 && len(takers) == 0 {
		var known []string
		for _, tool := range tools {
			known = append(known, tool.schema.names()...)
		}
		r.add(rule.At(), Warning, codeUnknownArgument,
			fmt.Sprintf("no tool in this scope has an argument %q, so the rule limits nothing%s", rule.Name, source.Suggest(rule.Name, known)), correctArgument)
	}
	if all(takers, func(it *item) bool { return it.schema.property(rule.Name).excludes(rule) != "" }) {
		r.checkMembers(takers[0], "", takers[0].schema, []scope.Rule{rule})
	}
}

const correctArgument = "Correct the name, or remove the rule."

// checkMembers checks the rules for an object, which is the arguments or is at path within them.
func (r *review) checkMembers(tool *item, path string, object schema, rules []scope.Rule) {
	for _, rule := range rules {
		name, value := path+rule.Name, object.property(rule.Name)
		if object.lacks(rule.Name) {
			severity, hint := Error, "; it takes "+cmp.Or(some(object.names()), "none")
			if rule.Optional() {
				severity = Warning
			}
			r.add(rule.At(), severity, codeUnknownArgument,
				fmt.Sprintf("%s has no argument %q%s", tool.Name, name, cmp.Or(source.Suggest(rule.Name, object.names()), hint)), correctArgument)
		} else if why := value.excludes(rule); why != "" && rule.Never() == "" {
			r.add(rule.At(), Error, codeNeverPasses, fmt.Sprintf("no value of %q can pass for %s: %s", name, tool.Name, why),
				`Match the tool's schema. In a scope, 7 is a number and "7" is text.`)
		} else {
			fields, closed := rule.Fields()
			if r.checkMembers(tool, name+".", value.element(), fields); closed {
				r.checkRequired(rule.At(), tool, name+".", value.element(), fields)
			}
		}
	}
}

func (r *review) checkRequired(at jsontext.Pointer, tool *item, path string, object schema, rules []scope.Rule) {
	var misspelt []string
	for _, rule := range rules {
		if object.lacks(rule.Name) {
			misspelt = append(misspelt, rule.Name)
		}
	}
	for _, name := range object.texts("required") {
		_, named := find(rules, name)
		byDefault := path == "" && object.keys.Object("properties").Object(name).Get("default") != nil
		if !named && !byDefault && source.Suggest(name, misspelt) == "" {
			r.add(at, Error, codeNeverPasses, fmt.Sprintf("%s requires the argument %q, which has no rule here, and so is refused", tool.Name, path+name),
				"Give it a rule, such as {any: true}.")
		}
	}
}
