package ambit

import (
	"context"
	"slices"

	"github.com/ambit-gate/ambit/policy"
)

// A Reach is what would stop a caller from using a tool, whatever the arguments.
// With no Code, some arguments would pass.
type Reach struct {
	// Code is that of the first layer that cuts, as the audit log would have it.
	Code Code
	// Rule and Reason are as in a [Decision].
	Rule, Reason string
	// Waived is set if only audit mode lets the tool through.
	Waived bool
}

// Survey says, for an operator, why each tool is or is not in the caller's
// reach. It reads the facts once, and like a list it is never a grant.
func (g *Gate) Survey(ctx context.Context, caller Caller, calls []Call) []Reach {
	reach := make([]Reach, len(calls))
	var items []policy.Item
	var at []int
	for i := range calls {
		declaration := g.declaration(&calls[i])
		if f := checkDeclared(&calls[i], declaration); f != nil {
			reach[i] = f.reach()
		} else {
			items, at = append(items, calls[i].item(declaration)), append(at, i)
		}
	}
	var known *facts
	var verdicts []policy.Verdict
	f := g.admit(ctx, &caller)
	if f == nil {
		known, f = g.readFacts(ctx, &caller)
	}
	if f == nil {
		var err error
		if verdicts, err = g.cfg.Policy.Preview(ctx, &known.Facts, items); err != nil {
			f = policyUnavailable(err)
		}
	}
	for n, i := range at {
		if f != nil {
			reach[i] = f.reach()
		} else {
			reach[i] = g.reachOf(&caller, &calls[i], &items[n].Declaration, &verdicts[n], known)
		}
	}
	return reach
}

func (f *finding) reach() Reach { return Reach{Code: f.recordedAs(), Rule: f.rule, Reason: f.reason()} }

func (g *Gate) reachOf(caller *Caller, call *Call, declaration *Declaration, v *policy.Verdict, known *facts) (waived Reach) {
	if !v.Ceiling {
		return aboveCeiling(call, declaration, known).reach()
	}
	if len(v.Lacking) > 0 && g.cfg.AgentGate != AgentGateOff {
		if waived = g.lacking(call, v.Lacking[0], known).reach(); g.cfg.AgentGate == AgentGateEnforce {
			return waived
		}
		waived.Waived = true
	}
	if len(v.Denials) > 0 {
		return Reach{Code: CodePolicy, Rule: cite(v.Denials[0].Position, "deny"), Reason: v.Denials[0].Message}
	}
	if scoped := g.scoped(call, declaration); !g.lists(v, g.scopesOf(caller), &scoped) {
		return Reach{Code: CodeToolOutOfScope, Reason: "a scope leaves it out"}
	}
	needsTask := func(hop Hop) bool { return g.cfg.Agents[hop.Agent].RequireTask }
	if caller.Task == nil && (call.NeedsTask || slices.ContainsFunc(caller.Chain, needsTask)) {
		return Reach{Code: CodeTaskRequired, Reason: "it may be used only within a task"}
	}
	return waived
}
