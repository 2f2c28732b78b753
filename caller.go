package ambit

import (
	"errors"
	"math"

	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/task"
	"github.com/go-json-experiment/json/jsontext"
)

// A Hop is one agent in a chain. It is verified if a signed token or the
// program itself vouches for it, and otherwise only asserted by the caller.
type Hop = identity.Hop

// A Caller is a person, the agents acting for them, and the task they are on.
// It is a value: its methods return a new one, and never share a later hop.
type Caller struct {
	Principal string
	// Chain is oldest first. With no hop, the call is the person's own.
	Chain []Hop
	// Roles are those that the person's token carries.
	Roles []string
	// Claims is the JSON object that the operator's Rego may see.
	Claims jsontext.Value
	// Task is set by [Gate.Present] or [Caller.On].
	Task *task.Task
	// Session groups calls in the audit log. It has no part in a decision.
	Session string

	// checks are those of [WithChecks].
	checks []Check
	// fault denies every call, so that a bad credential is never read as a person.
	fault *finding
}

// Identified returns the caller that a verified token names.
func Identified(id *identity.Identity) Caller {
	c := Caller{Principal: id.Principal, Chain: id.Chain, Roles: id.Roles, Claims: id.Claims}
	return c.Unreadable(id.Unreadable)
}

// Through returns the caller with more agents, which the program vouches for.
func (c Caller) Through(agents ...string) Caller { return c.extend(agents, true) }

// Asserting returns the caller with more agents, which only the caller claims.
func (c Caller) Asserting(agents ...string) Caller { return c.extend(agents, false) }

func (c Caller) extend(agents []string, verified bool) Caller {
	hops := make([]Hop, len(agents))
	for i, agent := range agents {
		hops[i] = Hop{Agent: agent, Verified: verified}
	}
	return c.add(hops)
}

func (c Caller) add(hops []Hop) Caller {
	if len(hops) == 0 {
		return c
	}
	// The gate applies its own limit on length when it decides.
	chain, err := identity.Extend(c.Principal, c.Chain, math.MaxInt32, hops...)
	if err != nil {
		return c.Unreadable(err)
	}
	c.Chain = chain
	return c
}

// Unreadable returns a caller whose every call is denied, and recorded with
// err as the reason. With a nil err it changes nothing.
func (c Caller) Unreadable(err error) Caller {
	if err == nil {
		return c
	}
	return c.failing(unreadable(err))
}

// Err says why the caller is denied every call, if a credential or a hop could not be read.
func (c Caller) Err() error {
	if c.fault == nil {
		return nil
	}
	return errors.New(c.fault.reason())
}

func (c Caller) failing(f *finding) Caller {
	if c.fault == nil {
		c.fault = f
	}
	return c
}

// Agents lists the chain's agents, oldest first.
func (c Caller) Agents() []string {
	agents := make([]string, len(c.Chain))
	for i, hop := range c.Chain {
		agents[i] = hop.Agent
	}
	return agents
}

// Agent is the nearest agent, the one that makes the call, or empty.
func (c Caller) Agent() string {
	if len(c.Chain) == 0 {
		return ""
	}
	return c.Chain[len(c.Chain)-1].Agent
}

func (c Caller) asserted() (agents []string) {
	for _, hop := range c.Chain {
		if !hop.Verified {
			agents = append(agents, hop.Agent)
		}
	}
	return agents
}

// IsPerson reports whether the caller is a person acting alone, with no agent
// and no task. Only such a caller may approve or administer.
func (c Caller) IsPerson() bool {
	return c.Principal != "" && c.fault == nil && len(c.Chain) == 0 && c.Task == nil
}

// TaskID is the id of the caller's task, or empty.
func (c Caller) TaskID() string {
	if c.Task == nil {
		return ""
	}
	return c.Task.ID
}
