package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/scope"
)

// A review is the check of one scope.
type review struct {
	*checker
	*rules
	tools []*item
	// listed is what the scope lets through with some arguments, and usable what it does in some order too.
	listed, usable []*item
	// held lists the tools that each entry applies to.
	held map[*scope.Entry][]*item
}

func (r *review) add(at jsontext.Pointer, severity Severity, code Code, message, fix string) {
	r.checker.add(r.rules.at(at), severity, code, message, fix)
}

func (r *rules) lists(it *item) bool  { return r.scope.Lists(&it.Call) }
func (r *rules) denies(it *item) bool { return r.Denies(&it.Call) }

func (c *checker) checkScope(s *rules) {
	r := &review{checker: c, rules: s, held: map[*scope.Entry][]*item{}, listed: filter(c.items, s.lists)}
	r.tools = filter(c.items, func(it *item) bool { return !it.NotATool })
	for _, tool := range r.tools {
		e := r.EntryFor(&tool.Call)
		r.held[e] = append(r.held[e], tool)
	}
	r.findUsable()
	if s.scope.Audit() {
		r.add("/mode", Note, codeNotEnforced, "this scope blocks nothing now, but was checked as if it did", "Remove `mode: audit` to enforce it.")
	}
	if len(r.Allow)+len(r.Entries) == 0 {
		r.add("", Error, codeScopeIdle, "this scope has neither `allow` nor `tools`, so it allows nothing", `To add only limits to what others allow, write allow: ["*"].`)
	}
	r.checkWords()
	for _, e := range r.Entries {
		r.checkEntry(e)
	}
	r.checkArguments()
}

// findUsable starts from the tools that wait for no other, and adds those that they open.
func (r *review) findUsable() {
	for before := -1; before < len(r.usable); {
		before = len(r.usable)
		r.usable = filter(r.listed, func(it *item) bool {
			e := r.EntryFor(&it.Call)
			return e == nil || !slices.ContainsFunc(e.After, func(name string) bool {
				// A name that matches nothing has a finding of its own.
				return len(matching(r.usable, name)) == 0 && len(matching(r.tools, name)) > 0
			})
		})
	}
}

func (r *review) checkWords() {
	for i, word := range r.Deny {
		if !r.isWord(word) {
			r.known(source.Element("/deny", i), word, r.items)
		}
	}
	if r.Strict && len(r.Allow) > 0 {
		r.add("/allow", Error, codeNeverPasses, "`allow` is not read in strict mode", "Remove `mode: strict`, or move these under `tools`.")
		return
	}
	for i, word := range r.Allow {
		covered, at := filter(r.items, func(it *item) bool { return it.Is(word) }), source.Element("/allow", i)
		if (r.isWord(word) || r.known(at, word, r.items)) && all(covered, r.denies) {
			r.add(at, Error, codeNeverPasses, fmt.Sprintf("`deny` covers all that %q allows, and beats it", word), "Narrow `deny`, or remove this.")
		}
	}
}

// all reports whether there are any, and each one passes the test.
func all[T any](list []T, test func(T) bool) bool {
	return len(list) > 0 && !slices.ContainsFunc(list, func(each T) bool { return !test(each) })
}

// known reports whether a name matches one of the items, and notes it if not.
func (r *review) known(at jsontext.Pointer, name string, among []*item) bool {
	found := matching(among, name)
	message := ""
	switch {
	case name == "*":
	case len(found) == 0:
		words := r.cfg.Vocabulary.Words()
		message = fmt.Sprintf("%q matches nothing that is declared and offered%s", name, r.suggest(name, among, words))
		if r.isWord(name) {
			message = fmt.Sprintf("%q is a category or an action, but only a tool's name counts here", name)
		}
	case all(found, func(it *item) bool { return it.assumed && !it.NotATool }):
		// Only a pattern vouches for it, and would for a mistyped category too.
		if alone, err := scope.FromMap(scope.Map{"allow": name}); err == nil {
			message = strings.Join(r.cfg.LintScope(alone), "")
		}
	}
	if message != "" {
		r.add(at, Warning, codeUnknownName, message, correctName)
	}
	return message == ""
}

func (r *review) checkEntry(e *scope.Entry) {
	tools := r.held[e]
	switch {
	case !r.known(e.At, e.Name, r.tools):
	case all(tools, r.denies):
		r.add(e.At, Error, codeNeverPasses, fmt.Sprintf("`deny` covers %s, and beats this entry", some(namesOf(tools))), "Narrow `deny`, or remove the entry.")
	case e.NoCalls:
		r.add(e.At+"/max_calls", Warning, codeNeverPasses, fmt.Sprintf("%s may be called 0 times", e.Name), "Raise max_calls, or put the tool under `deny`.")
	case slices.Contains(r.tasks, r.rules) && r.cfg.Suppliers.Capabilities == nil && len(r.roles) > 0 && all(tools, r.outOfReach):
		r.add(e.At, Warning, codeOutOfReach, fmt.Sprintf("this entry allows %s, but a scope only narrows, and %s", some(namesOf(tools)), r.whoCannot()),
			"Widen the role or the agent, or remove the entry. `ambit explain` shows which one cuts.")
	}
	for i, name := range e.After {
		at := source.Element(e.At+"/after", i)
		r.checkEarlier(at, name)
		if slices.ContainsFunc(e.NeverAfter, func(never string) bool { return pattern.Match(never, name) }) {
			r.add(at, Error, codeNeverPasses, fmt.Sprintf("%s must come both after %q and never after it", e.Name, name), "Remove one of the two.")
		}
	}
	for i, name := range e.NeverAfter {
		r.known(source.Element(e.At+"/never_after", i), name, r.tools)
	}
	// A token or a supplier may give a role that the config does not have.
	if len(r.cfg.Issuers) > 0 || r.cfg.Suppliers.Roles != nil {
		return
	}
	for i, role := range e.Approvers {
		if _, ok := r.cfg.Roles[role]; !ok {
			r.add(source.Element(e.At+"/approvers", i), Warning, codeUnknownName,
				fmt.Sprintf("no role is named %q%s", role, source.Suggest(role, slices.Collect(maps.Keys(r.cfg.Roles)))), "Correct the name, or add the role.")
		}
	}
}

// checkEarlier checks a tool that `after` or `from` waits for.
func (r *review) checkEarlier(at jsontext.Pointer, name string) {
	switch {
	case !r.known(at, name, r.tools):
	case all(matching(r.tools, name), (*item).builtIn):
		r.add(at, Error, codeNeverPasses, fmt.Sprintf("this waits for a result of %q, and the hook sees no results", name), "Remove the rule.")
	case len(matching(r.usable, name)) == 0:
		r.add(at, Error, codeNeverPasses, fmt.Sprintf("this waits for %q, which the scope never lets run first", name), "Allow that tool, or remove the rule.")
	}
}

// taskHolders returns the agents that a given scope may be for or, if there are none, the roles.
func (c *checker) taskHolders() []*holder {
	if len(c.agents) == 0 {
		return c.roles
	}
	return filter(c.agents, func(h *holder) bool { return len(c.Agents) == 0 || slices.Contains(c.Agents, h.name) })
}

func (c *checker) outOfReach(it *item) bool {
	return !slices.ContainsFunc(c.taskHolders(), func(h *holder) bool { return h.reaches(it) })
}

func (c *checker) whoCannot() string {
	switch {
	case len(c.agents) == 0:
		return "no role grants it"
	case len(c.Agents) > 0:
		return some(c.Agents) + " cannot use it"
	}
	return "no agent can use it"
}
