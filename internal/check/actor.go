package check

import (
	"slices"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/scope"
)

// An actor is an agent at work: for a person with every role, and on a task or on none.
type actor struct {
	*checker
	// agent is nil where the config has none. task may be nil.
	agent *holder
	task  *rules
	// items are those that it can use.
	items []*item
}

// actors returns the agents on each task that is known, and on none where that is how they would run.
func (c *checker) actors() (actors []*actor) {
	agents := c.taskHolders()
	if len(c.agents) == 0 {
		agents = []*holder{nil}
	}
	for _, agent := range agents {
		for _, task := range append(slices.Clone(c.tasks), c.hookTask) {
			if task != nil {
				actors = append(actors, c.newActor(agent, task, c.items))
			}
		}
		if len(c.Scopes) > 0 || agent != nil && (agent.reach == nil || c.cfg.Agents[agent.name].RequireTask) {
			continue
		}
		if hook := c.cfg.Hook; hook.Task == "" {
			actors = append(actors, c.newActor(agent, nil, c.items))
		} else if agent != nil && agent.name != hook.Agent && agent.name != hook.Subagent {
			actors = append(actors, c.newActor(agent, nil, filter(c.items, func(it *item) bool { return !it.builtIn() })))
		}
	}
	return actors
}

func (c *checker) newActor(agent *holder, task *rules, among []*item) *actor {
	a := &actor{checker: c, agent: agent, task: task}
	a.items = filter(among, func(it *item) bool {
		return (agent == nil || agent.reaches(it)) && a.passes(it, func(r *rules) bool { return r.lists(it) })
	})
	return a
}

// scopes returns those that hold every call: the task's, then the agent's.
func (a *actor) scopes() []*rules {
	scopes := []*rules{a.task}
	if a.agent != nil {
		scopes = append(scopes, a.agent.rules)
	}
	return filter(scopes, func(r *rules) bool { return r != nil })
}

// passes reports whether the test holds for every scope that applies, with the most favourable role.
func (a *actor) passes(it *item, test func(*rules) bool) bool {
	return !slices.ContainsFunc(a.scopes(), func(r *rules) bool { return !test(r) }) &&
		slices.ContainsFunc(a.roles, func(role *holder) bool { return role.reaches(it) && (role.rules == nil || test(role.rules)) })
}

// mayPut reports whether the actor can give an argument this text, with no person's approval.
func (a *actor) mayPut(it *item, argument, text string) bool {
	return a.passes(it, func(r *rules) bool {
		shared, isShared := find(r.Args, argument)
		if isShared && !shared.LetsIn(text) {
			return false
		}
		e := r.EntryFor(&it.Call)
		if e == nil || e.AlwaysAsk {
			return e == nil
		}
		if rule, ok := find(e.Args, argument); ok {
			return rule.LetsIn(text)
		}
		return e.Open || isShared || slices.Contains(it.declared.Incidental, argument)
	})
}

// entries returns what the actor's own scopes say of a tool.
func (a *actor) entries(it *item) (entries []*scope.Entry) {
	for _, r := range a.scopes() {
		if e := r.EntryFor(&it.Call); e != nil {
			entries = append(entries, e)
		}
	}
	return entries
}

// arguments returns those of a tool's schema or, with none, those that its rules name.
func (a *actor) arguments(it *item) []string {
	names := slices.Concat(it.schema.names(), it.declared.Incidental)
	if it.schema.complete() {
		return names
	}
	scopes := a.scopes()
	for _, role := range a.roles {
		if role.rules != nil && role.reaches(it) {
			scopes = append(scopes, role.rules)
		}
	}
	for _, r := range scopes {
		named := r.Args
		if e := r.EntryFor(&it.Call); e != nil {
			named = slices.Concat(named, e.Args)
		}
		for _, rule := range named {
			names = append(names, rule.Name)
		}
	}
	return names
}

// neverAfter reports whether one tool is closed once the other has been called.
func (a *actor) neverAfter(later, earlier *item) bool {
	return slices.ContainsFunc(a.entries(later), func(e *scope.Entry) bool {
		return slices.ContainsFunc(e.NeverAfter, func(name string) bool { return pattern.Match(name, earlier.Name) })
	})
}

// placeOf returns the narrowest rule that lets an argument through, and whether it is in a scope.
func (a *actor) placeOf(it *item, argument string) (at place, scoped bool) {
	scopes := a.scopes()
	if i := slices.IndexFunc(a.roles, func(role *holder) bool { return role.rules != nil && role.reaches(it) }); i >= 0 {
		scopes = append(scopes, a.roles[i].rules)
	}
	for _, r := range scopes {
		if e := r.EntryFor(&it.Call); e != nil {
			return r.at((e.At + "/args").AppendToken(argument)), true
		}
	}
	switch {
	case len(scopes) > 0:
		return scopes[0].at(source.Element("/allow", slices.IndexFunc(scopes[0].Allow, it.Is))), true
	case a.agent != nil:
		return a.agent.at, false
	}
	return a.roles[slices.IndexFunc(a.roles, func(role *holder) bool { return role.reaches(it) })].at, false
}
