package ambit

import (
	"strconv"
	"time"

	"github.com/ambit-gate/ambit/internal/label"
	"github.com/ambit-gate/ambit/scope"
)

// A binding is a scope together with what it is attached to: an agent, a role
// or one block of a task. That decides whose counters it spends.
type binding struct {
	scope *scope.Scope
	kind  string
	// name is the agent, the role, or the block's key.
	name string
	// agent is who a refusal is put down to, if anyone.
	agent string
	block int
}

const (
	agentScope = "agent"
	roleScope  = "role"
	taskScope  = "task"
)

func (b binding) subject() string {
	if b.kind == taskScope {
		return label.TaskBlock(b.block)
	}
	return "scope of " + b.kind + " " + b.name
}

// counter names a rule's counter in the store. A window belongs to the
// principal, so that starting another task does not open it again.
func (b binding) counter(c *Caller, rule string, per time.Duration) string {
	if per == 0 {
		return "task/" + c.TaskID() + "/" + b.name + "/" + rule
	}
	owner := taskScope
	if b.kind != taskScope {
		owner = b.kind + " " + strconv.Quote(b.name)
	}
	if b.scope.Audit() {
		// What audit mode lets through must not use up an enforced window.
		owner += " audit"
	}
	return "window/" + strconv.Quote(c.Principal) + "/" + owner + "/" + per.String() + "/" + rule
}

// scopesOf returns the scopes that must all pass: every hop's, and every block's.
func (g *Gate) scopesOf(c *Caller) []binding {
	var scopes []binding
	if c.Task != nil {
		scopes = make([]binding, 0, len(c.Task.Blocks))
	}
	for _, hop := range c.Chain {
		if s := g.cfg.Agents[hop.Agent].Scope; s != nil {
			scopes = append(scopes, binding{scope: s, kind: agentScope, name: hop.Agent, agent: hop.Agent})
		}
	}
	if c.Task == nil {
		return scopes
	}
	for i, block := range c.Task.Blocks {
		if block.Scope != nil {
			scopes = append(scopes, binding{scope: block.Scope, kind: taskScope, name: block.Key, agent: block.Agent, block: i})
		}
	}
	return scopes
}

// roleScopes returns the scopes of which one must pass, or none if a granting role has no scope.
func (g *Gate) roleScopes(grantedBy []string) []binding {
	var scopes []binding
	for _, name := range grantedBy {
		s := g.cfg.Roles[name].Scope
		if s == nil {
			return nil
		}
		scopes = append(scopes, binding{scope: s, kind: roleScope, name: name})
	}
	return scopes
}
