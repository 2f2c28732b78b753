package ambit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/state"
)

// facts is what the suppliers said for one request. It is never kept for another.
type facts struct {
	policy.Facts
	// outages holds, per agent, why its capability could not be read.
	outages map[string]error
}

// Admit returns the denial that every call by the caller would get, if it is
// unreadable or revoked, or its task is over. Streams and other requests that
// name no tool are held to this.
func (g *Gate) Admit(ctx context.Context, caller Caller) *Denial {
	f := cmp.Or(g.admit(ctx, &caller), expired(caller.Task, g.cfg.Now()))
	if f == nil {
		return nil
	}
	denial := f.Denial
	return &denial
}

// AdmitRequest is [Gate.Admit], and records a denial as one of the request.
func (g *Gate) AdmitRequest(ctx context.Context, caller Caller, request Call) *Denial {
	if f := cmp.Or(g.admit(ctx, &caller), expired(caller.Task, g.cfg.Now())); f != nil {
		return g.recordDenial(caller, request, f).Denial
	}
	return nil
}

func (g *Gate) admit(ctx context.Context, c *Caller) *finding {
	switch {
	case c.fault != nil:
		return c.fault
	case c.Principal == "":
		return unreadable(errors.New("the call has no principal"))
	case len(c.Chain) > g.cfg.MaxChain:
		return unreadable(fmt.Errorf("the chain has %d agents, and max_chain is %d", len(c.Chain), g.cfg.MaxChain))
	}
	who := state.Caller{Principal: c.Principal, Agents: c.Agents()}
	if c.Task != nil {
		who.Tasks = []string{c.Task.ID}
	}
	revocation, err := g.cfg.State.Revoked(ctx, who)
	if err != nil {
		return stateUnavailable(err)
	}
	if revocation != nil {
		return revoked(revocation)
	}
	return nil
}

// RolesOf reads a person's roles now: those of the token, the configuration and the supplier.
func (g *Gate) RolesOf(ctx context.Context, c Caller) ([]string, error) {
	var supplied []string
	if g.cfg.RolesOf != nil {
		err := recovered(func() (err error) {
			supplied, err = g.cfg.RolesOf(ctx, c.Principal)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("reading the roles of %q: %w", c.Principal, err)
		}
	}
	roles := slices.Concat(c.Roles, g.cfg.Principals[c.Principal], supplied)
	slices.Sort(roles)
	return slices.Compact(roles), nil
}

func (g *Gate) readFacts(ctx context.Context, c *Caller) (*facts, *finding) {
	awaitCapabilities := g.askCapabilities(ctx, c.Chain)
	roles, err := g.RolesOf(ctx, *c)
	supplied := awaitCapabilities()
	if err != nil {
		return nil, deny(ToolGate, CodeCeilingUnavailable, "The user's roles cannot be read, so nothing is allowed. %s", tryLater).
			because(err).by("role supplier")
	}

	f := &facts{Facts: policy.Facts{
		Principal: c.Principal, Claims: c.Claims,
		Roles: make([]policy.NamedRole, len(roles)), Chain: make([]policy.Hop, 0, len(c.Chain)),
	}}
	for i, name := range roles {
		role := g.cfg.Roles[name]
		f.Roles[i] = policy.NamedRole{Name: name, Role: policy.Role{Allow: role.Allow, Except: role.Except}}
	}
	for i, hop := range c.Chain {
		configured := g.cfg.Agents[hop.Agent].Capability
		if configured != nil || supplied == nil {
			f.Chain = append(f.Chain, policy.Hop{Agent: hop.Agent, Verified: hop.Verified, Capability: configured})
		}
		if supplied == nil {
			continue
		}
		f.Chain = append(f.Chain, policy.Hop{Agent: hop.Agent, Verified: hop.Verified, Capability: supplied[i].capability})
		if supplied[i].err != nil {
			if f.outages == nil {
				f.outages = map[string]error{}
			}
			f.outages[hop.Agent] = supplied[i].err
		}
	}
	return f, nil
}

type suppliedCapability struct {
	capability *Capability
	err        error
}

// askCapabilities asks the supplier about every hop at once. The function that
// it returns waits for the answers, which are nil if there is no supplier to ask.
func (g *Gate) askCapabilities(ctx context.Context, chain []Hop) func() []suppliedCapability {
	if g.cfg.CapabilityOf == nil || g.cfg.AgentGate == AgentGateOff {
		return func() []suppliedCapability { return nil }
	}
	answers := make([]suppliedCapability, len(chain))
	var wg sync.WaitGroup
	for i, hop := range chain {
		wg.Go(func() {
			answers[i].err = recovered(func() error {
				capability, err := g.cfg.CapabilityOf(ctx, hop.Agent)
				if err == nil && capability != nil {
					err = g.cfg.Vocabulary.CheckCapability(*capability)
				}
				if err == nil {
					answers[i].capability = capability
				}
				return err
			})
		})
	}
	return func() []suppliedCapability {
		wg.Wait()
		return answers
	}
}

// panicError is a panic in an adopter's function.
type panicError struct{ value any }

func (e panicError) Error() string { return fmt.Sprint("panic: ", e.value) }

func recovered(fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = panicError{value}
		}
	}()
	return fn()
}
