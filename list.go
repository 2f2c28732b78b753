package ambit

import (
	"context"
	"slices"

	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/scope"
)

// Filter reports which of the calls to list for the caller: those that some
// arguments would get through. It is a hint, and never a grant. The error names
// what emptied the list, for the operator's log; the result is usable either way.
func (g *Gate) Filter(ctx context.Context, caller Caller, calls []Call) ([]bool, error) {
	return g.filter(ctx, caller, calls, g.cfg.ListAll, g.cfg.ListAllOnOutage)
}

// MayUse reports whether some arguments would get the call through, whatever
// the settings for lists say. It guards what follows from a call already made,
// such as its late result.
func (g *Gate) MayUse(ctx context.Context, caller Caller, call Call) bool {
	usable, _ := g.filter(ctx, caller, []Call{call}, false, false)
	return usable[0]
}

func (g *Gate) filter(ctx context.Context, caller Caller, calls []Call, all, allOnOutage bool) ([]bool, error) {
	listed := make([]bool, len(calls))
	items := make([]policy.Item, 0, len(calls))
	for i := range calls {
		if declaration := g.declaration(&calls[i]); declaration != nil && !calls[i].Changed {
			listed[i] = true
			items = append(items, calls[i].item(declaration))
		}
	}
	if all {
		return listed, nil
	}
	verdicts, f := g.preview(ctx, &caller, items)
	if f != nil {
		if !allOnOutage || !isOutage(f) {
			clear(listed)
		}
		return listed, listError{f}
	}
	standing := g.scopesOf(&caller)
	next := 0
	for i := range calls {
		if listed[i] {
			scoped := g.scoped(&calls[i], &items[next].Declaration)
			listed[i] = (caller.Task != nil || !calls[i].NeedsTask) && g.lists(&verdicts[next], standing, &scoped)
			next++
		}
	}
	return listed, nil
}

type listError struct{ *finding }

func (e listError) Error() string { return string(e.recordedAs()) + ": " + e.reason() }

func isOutage(f *finding) bool {
	return slices.Contains([]Code{CodeCeilingUnavailable, CodePolicyUnavailable, CodeCapabilityUnavailable}, f.recordedAs())
}

func (g *Gate) preview(ctx context.Context, caller *Caller, items []policy.Item) ([]policy.Verdict, *finding) {
	if f := g.admit(ctx, caller); f != nil {
		return nil, f
	}
	if f := g.checkTask(caller, g.cfg.Now()); f != nil {
		return nil, f
	}
	facts, f := g.readFacts(ctx, caller)
	if f != nil {
		return nil, f
	}
	for _, hop := range caller.Chain {
		if err := facts.outages[hop.Agent]; err != nil && g.cfg.AgentGate == AgentGateEnforce {
			return nil, g.lacking(&Call{}, policy.Lack{Agent: hop.Agent}, facts)
		}
	}
	verdicts, err := g.cfg.Policy.Preview(ctx, &facts.Facts, items)
	if err != nil {
		return nil, policyUnavailable(err)
	}
	return verdicts, nil
}

func (g *Gate) lists(v *policy.Verdict, scopes []binding, call *scope.Call) bool {
	if !v.Ceiling || len(v.Denials) > 0 || len(v.Lacking) > 0 && g.cfg.AgentGate == AgentGateEnforce {
		return false
	}
	shows := func(b binding) bool { return b.scope.Audit() || b.scope.Lists(call) }
	for _, b := range scopes {
		if !shows(b) {
			return false
		}
	}
	roles := g.roleScopes(v.GrantedBy)
	return len(roles) == 0 || slices.ContainsFunc(roles, shows)
}
