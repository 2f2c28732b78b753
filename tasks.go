package ambit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/task"
)

// ErrTTL reports a scope whose ttl is over [Config.MaxTTL].
var ErrTTL = errors.New("the scope's ttl is too long")

// A TaskRequest says what task to start.
type TaskRequest struct {
	// Agents are added to the chain of whoever starts the task.
	Agents []string
	// Scope is required. Its ttl is the task's life.
	Scope *scope.Scope
	// Proof makes the token usable only through signed calls.
	Proof bool
	// ID and Issued, if set, make the same token again for a request that is retried.
	ID     string
	Issued time.Time
}

// StartTask signs a scope for the caller, and returns the token and the task
// that it names. The error is a *[Denial] if the caller may not start one.
func (g *Gate) StartTask(ctx context.Context, caller Caller, r TaskRequest) (token string, t *task.Task, err error) {
	if r.Scope == nil {
		return "", nil, errors.New("a task needs a scope")
	}
	ttl := cmp.Or(r.Scope.TTL(), min(task.DefaultTTL, g.cfg.MaxTTL))
	if ttl > g.cfg.MaxTTL {
		return "", nil, fmt.Errorf("%w: it is %s, and the limit is %s (tasks.max_ttl)", ErrTTL, phrase.Duration(ttl), phrase.Duration(g.cfg.MaxTTL))
	}
	holder := caller.Through(r.Agents...)
	if f := cmp.Or(g.admit(ctx, &holder), g.mayStartTasks(&caller)); f != nil {
		return "", nil, g.recordDenial(holder, Call{Door: audit.AdminDoor, Method: "task/new"}, f).Denial
	}

	if r.Issued.IsZero() {
		r.Issued = g.cfg.Now()
	}
	token, err = task.Mint(g.cfg.Keys, task.Grant{
		ID: r.ID, Principal: holder.Principal, Chain: holder.Agents(), Asserted: holder.asserted(),
		Roles: holder.Roles, Claims: holder.Claims,
		Scope: r.Scope, Issued: r.Issued, Expires: r.Issued.Add(ttl), Proof: r.Proof,
	})
	if err != nil {
		return "", nil, err
	}
	if t, err = task.Inspect(token); err != nil {
		return "", nil, err
	}
	// The token's copy of the scope does not know its line numbers.
	t.Blocks[0].Scope = r.Scope
	rules, err := r.Scope.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	finish, err := g.RecordAction(caller.On(t), "task/new", rawjson.Object{{Name: "scope", Value: rules}})
	if err != nil {
		return "", nil, err
	}
	finish(nil)
	return token, t, nil
}

func (g *Gate) mayStartTasks(c *Caller) *finding {
	if c.Task != nil {
		return deny(TaskGate, CodeTaskInvalid, "A task cannot start another. Narrow its token instead.").by("task")
	}
	for _, hop := range c.Chain {
		if !g.cfg.Agents[hop.Agent].StartTasks {
			f := deny(ToolGate, CodeCapability, "Agent %q may not start tasks: its profile lacks start_tasks.", hop.Agent)
			f.Agent = hop.Agent
			return f.by(cmp.Or(g.cfg.Agents[hop.Agent].Source, "agents"))
		}
	}
	return nil
}

// Present returns the caller on the task that a token, or a call signed with
// one, names. With a zero caller, the token is the only credential. The request
// is what a signed call must have covered.
//
// If the token is not accepted, the error says why, and the returned caller is
// denied every call.
func (g *Gate) Present(ctx context.Context, caller Caller, token string, r task.Request) (Caller, error) {
	t, proof, err := g.tokens.Verify(token, r, g.cfg.Now())
	if errors.Is(err, task.ErrExpired) && t != nil {
		// It is genuine, so its calls are denied under its own name.
		return caller.On(t), nil
	}
	if err != nil {
		return caller.failing(invalidTask(err)), err
	}
	caller = caller.On(t).failing(g.delegationEnded(ctx, t))
	if proof == nil {
		return caller, nil
	}
	fresh, err := g.cfg.State.Mark(ctx, "nonce/"+t.ID, proof.Nonce, proof.Expires)
	if err != nil {
		return caller.failing(stateUnavailable(err)), nil
	}
	if !fresh {
		err = errors.New("this signed call was already used")
		return caller.failing(invalidTask(err)), err
	}
	return caller, nil
}

func invalidTask(err error) *finding {
	return deny(TaskGate, CodeTaskInvalid, "The task token is not valid. Ask the user for a new one.").because(err).by("task token")
}

// On returns the caller on a task that this program started itself, with the
// task's agents added to the chain. A token from elsewhere goes through [Gate.Present].
func (c Caller) On(t *task.Task) Caller {
	switch {
	case c.Task != nil && !descends(t, c.Task):
		return c.failing(invalidTask(errors.New("the request carries two task tokens, and the second is not the first one narrowed")))
	case c.Principal == "":
		c.Principal, c.Roles, c.Claims = t.Principal, t.Roles, t.Claims
	case c.Principal != t.Principal:
		return c.failing(invalidTask(fmt.Errorf("the task is %s's, but the caller is %s", t.Principal, c.Principal)))
	}
	c.Task = t
	hops := make([]Hop, 0, identity.DefaultMaxChain)
	for _, agent := range t.Chain {
		hops = append(hops, Hop{Agent: agent, Verified: !slices.Contains(t.Asserted, agent)})
	}
	for i := range t.Blocks {
		if agent := t.Blocks[i].Agent; agent != "" {
			hops = append(hops, Hop{Agent: agent})
		}
	}
	return c.add(hops)
}

func descends(child, parent *task.Task) bool {
	last := len(parent.Blocks) - 1
	return child.ID == parent.ID && len(child.Blocks) > last && child.Blocks[last].Key == parent.Blocks[last].Key
}
