package check

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
	"golang.org/x/sync/errgroup"
)

// A holder is a role or an agent.
type holder struct {
	name string
	at   place
	// rules is its standing scope, or nil.
	rules *rules
	// reach holds what the gate said of each item, or for an agent each that its lists name.
	// It is nil for an agent whose capability only a supplier knows.
	reach map[*item]ambit.Reach
}

func (h *holder) reaches(it *item) bool {
	reach, asked := h.reach[it]
	return h.reach == nil || asked && (reach.Code == "" || reach.Code == ambit.CodeTaskRequired)
}

// surveyor is no agent's name, since a chain may not hold its own principal.
const surveyor = "(check)"

// survey asks the gate what each role can do alone, and each agent for a person who has every role.
func (c *checker) survey(ctx context.Context) {
	var asking errgroup.Group
	asking.SetLimit(runtime.GOMAXPROCS(0))
	ask := func(h *holder, caller ambit.Caller, items []*item) {
		asking.Go(func() error {
			uses := make([]ambit.Call, len(items))
			for i, it := range items {
				uses[i] = it.use
			}
			h.reach = make(map[*item]ambit.Reach, len(items))
			for i, reach := range c.snapshot.Gate.Survey(ctx, caller, uses) {
				h.reach[items[i]] = reach
			}
			return nil
		})
	}
	for _, role := range c.roles {
		ask(role, ambit.Caller{Principal: surveyor, Roles: []string{role.name}}, c.items)
	}
	everyRole := ambit.Caller{Principal: surveyor, Roles: slices.Collect(maps.Keys(c.cfg.Roles))}
	for _, h := range c.agents {
		if agent := c.cfg.Agents[h.name]; agent.HasCapability() {
			ask(h, everyRole.Through(h.name), filter(c.items, func(it *item) bool {
				return slices.ContainsFunc(agent.Patterns(it.kind), func(name string) bool { return pattern.Match(name, it.Name) })
			}))
		}
	}
	_ = asking.Wait() // none fails
}

func (c *checker) checkHolders() {
	if c.cfg.AgentGate != config.AgentGateEnforce {
		c.add(c.at("/agent_gate"), Note, codeNotEnforced, "capabilities deny nothing now, but were checked as if they did", "Remove agent_gate to enforce them.")
	}
	for _, agent := range c.agents {
		c.checkGrants(agent)
	}
	for _, role := range filter(c.roles, func(role *holder) bool { return !c.idle(role) }) {
		c.checkTargets(role)
	}
	if len(c.roles) == 0 {
		severity := Error
		if len(c.cfg.Upstreams) == 0 && !c.cfg.Has("/tools") && !c.cfg.Has("/hook") {
			severity = Note // It has nothing to guard yet.
		}
		c.add(c.at("/roles"), severity, codeRoleIdle, "there is no role, so nobody can do anything", "Add one under `roles`, and give it to people.")
		return
	}
	for _, role := range filter(c.roles, c.idle) {
		if written := c.cfg.Roles[role.name]; written.Allow == nil && written.Except == nil {
			c.add(role.at, Note, codeRoleIdle, fmt.Sprintf("role %s has no `allow`", role.name), "That is right for a role that only approves or administers.")
		} else {
			c.add(role.at, Warning, codeRoleIdle, fmt.Sprintf("role %s grants nothing that is declared%s", role.name, c.nearestMiss(role)),
				"Compare its allow, except and scope with the actions and targets of the declarations.")
		}
	}
	for _, agent := range filter(c.agents, c.idle) {
		c.add(agent.at, Error, codeAgentIdle, fmt.Sprintf("agent %s can do nothing, whoever it acts for%s", agent.name, c.nearestMiss(agent)),
			"Widen what cuts it, or remove the agent. `ambit explain --agent "+agent.name+" TOOL` shows each layer.")
	}
}

func (c *checker) idle(h *holder) bool {
	return h.reach != nil && !slices.ContainsFunc(c.items, h.reaches)
}

// nearestMiss says what cuts the item that got furthest.
func (c *checker) nearestMiss(h *holder) string {
	isAgent := slices.Contains(c.agents, h)
	why := ""
	for _, it := range c.items {
		cut, named := h.reach[it]
		switch d := it.declared; {
		case cut.Code == ambit.CodeToolOutOfScope:
			return fmt.Sprintf(": a standing scope leaves out %s", it.Name)
		case !isAgent || !named || why != "":
		case cut.Code == ambit.CodeCeiling:
			why = fmt.Sprintf(": no role allows %s on %s, which %s does", d.Action, d.Target, it.Name)
		default:
			why = fmt.Sprintf(": %s is %s at %s risk, and %s", it.Name, d.Action, d.Risk, cut.Reason)
		}
	}
	if isAgent && why == "" {
		return ": its lists name nothing that is there"
	}
	return why
}

func (c *checker) checkGrants(agent *holder) {
	for _, kind := range config.Kinds {
		items := filter(c.items, func(it *item) bool { return it.kind == kind })
		profile := c.cfg.Agents[agent.name]
		for i, name := range profile.Patterns(kind) {
			if name != "*" && len(matching(items, name)) == 0 {
				at := source.Element(jsontext.Pointer("/agents").AppendToken(agent.name)+plural(kind), i)
				c.add(c.at(at), Warning, codeUnknownName, fmt.Sprintf("%q matches no %s that is declared and offered%s", name, kind, c.suggest(name, items, nil)), correctName)
			}
		}
	}
}

func (c *checker) checkTargets(role *holder) {
	var targets []string
	for _, declared := range c.cfg.Tools.Entries {
		targets = append(targets, declared.Target)
	}
	for _, u := range c.cfg.Upstreams {
		for _, kind := range config.Kinds {
			for _, declared := range u.Declarations(kind).Entries {
				targets = append(targets, declared.Target)
			}
		}
	}
	for target := range c.cfg.Roles[role.name].Allow {
		if target != "*" && !slices.Contains(targets, target) {
			at := (jsontext.Pointer("/roles").AppendToken(role.name) + "/allow").AppendToken(target)
			c.add(c.at(at), Warning, codeUnknownName, fmt.Sprintf("no declaration has the target type %q%s", target, source.Suggest(target, targets)), correctName)
		}
	}
}

const correctName = "Correct the name, declare what it means, or remove it."

func matching(items []*item, name string) []*item {
	return filter(items, func(it *item) bool { return pattern.Match(name, it.Name) })
}

// suggest offers the name with an upstream's prefix, a near name, or a near pattern for a pattern.
func (c *checker) suggest(name string, items []*item, known []string) string {
	for _, u := range c.cfg.Upstreams {
		for _, kind := range config.NamedKinds {
			if seen := u.ClientName(kind, name); seen != name && len(matching(items, seen)) > 0 {
				return fmt.Sprintf(" (did you mean %q, as clients see it?)", seen)
			}
		}
	}
	for _, it := range items {
		known = append(known, it.Name)
		for i, r := range it.Name {
			if !pattern.IsLiteral(name) && strings.ContainsRune("_-./", r) {
				known = append(known, it.Name[:i+1]+"*", "*"+it.Name[i:])
			}
		}
	}
	return source.Suggest(name, known)
}
