package ambit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/label"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/scope"
)

// toolGate asks whether this person, through these agents, may use this tool.
// It returns the roles that grant it.
func (d *Decision) toolGate(ctx context.Context, declaration *Declaration, scoped *scope.Call) (grantedBy []string) {
	g, call := d.gate, &d.call
	if f := g.checkTool(call, declaration, scoped); f != nil {
		d.refuse("tool", f)
		return nil
	}
	facts, f := g.readFacts(ctx, &d.caller)
	if f != nil {
		d.refuse(label.Ceiling, f)
		return nil
	}
	verdict, err := g.cfg.Policy.Judge(ctx, &facts.Facts, call.item(declaration), call.Arguments)
	if err != nil {
		d.refuse("policy", policyUnavailable(err))
		return nil
	}

	if verdict.Ceiling && len(verdict.GrantedBy) > 0 {
		d.Rule = g.cfg.Roles[verdict.GrantedBy[0]].Source
		d.pass(ToolGate, label.Ceiling, d.Rule)
	} else {
		d.refuse(label.Ceiling, aboveCeiling(call, declaration, facts))
	}
	d.applyCapabilities(verdict.Lacking, facts)
	for _, denial := range verdict.Denials {
		d.refuse("policy", deny(ToolGate, CodePolicy, "%s %s", sentence(denial.Message), carryOn).by(cite(denial.Position, "deny")))
	}
	d.runChecks(ctx, g.cfg.Checks)
	d.runChecks(ctx, d.caller.checks)
	d.runChecks(ctx, call.Checks)
	return verdict.GrantedBy
}

// checkTool refuses what no caller may do.
func (g *Gate) checkTool(call *Call, declaration *Declaration, scoped *scope.Call) *finding {
	if f := checkDeclared(call, declaration); f != nil {
		return f
	}
	if call.Local == nil || g.cfg.Protected == nil {
		return nil
	}
	refusal := g.cfg.Protected.Check(scoped)
	if refusal == nil {
		return nil
	}
	f := deny(ToolGate, CodePolicy, "%s %s", sentence(refusal.Message), carryOn).by(label.SelfGuard)
	f.Argument = refusal.Argument
	return f
}

func checkDeclared(call *Call, declaration *Declaration) *finding {
	if declaration == nil {
		return deny(ToolGate, CodeToolUndeclared, "The gate knows no %s. Use one from the list.", named(call)).by("declarations")
	}
	if call.Changed {
		return deny(ToolGate, CodeToolChanged,
			"The server has changed %s since it was approved. Tell the user: the operator can review it with `ambit pin`.", named(call)).by("pin")
	}
	return nil
}

func policyUnavailable(err error) *finding {
	return deny(ToolGate, CodePolicyUnavailable, "The policy could not be evaluated for this call, so it is not allowed. %s", tryLater).
		because(err).by("policy")
}

func aboveCeiling(call *Call, declaration *Declaration, facts *facts) *finding {
	f := deny(ToolGate, CodeCeiling, "The user may not %s %s, which %s does. %s",
		declaration.Action, declaration.Target, named(call), carryOn).by("roles")
	names := make([]string, len(facts.Roles))
	for i, role := range facts.Roles {
		names[i] = role.Name
	}
	f.detail = fmt.Sprintf("no role of %s (%s) allows %s on %s",
		facts.Principal, cmp.Or(strings.Join(names, ", "), "none"), declaration.Action, declaration.Target)
	return f
}

func (d *Decision) applyCapabilities(lacking []policy.Lack, facts *facts) {
	g := d.gate
	if g.cfg.AgentGate == AgentGateOff {
		return
	}
	for _, hop := range d.caller.Chain {
		subject := label.Agent(hop.Agent)
		i := slices.IndexFunc(lacking, func(l policy.Lack) bool { return l.Agent == hop.Agent })
		switch {
		case i < 0:
			d.pass(ToolGate, subject, cmp.Or(g.cfg.Agents[hop.Agent].Source, "capability supplier"))
		case g.cfg.AgentGate == AgentGateAudit:
			d.waive(subject, g.lacking(&d.call, lacking[i], facts))
		default:
			d.refuse(subject, g.lacking(&d.call, lacking[i], facts))
		}
	}
}

func (g *Gate) lacking(call *Call, lack policy.Lack, facts *facts) *finding {
	f := incapable(call, lack.Agent)
	if err := facts.outages[lack.Agent]; err != nil {
		f.logCode = CodeCapabilityUnavailable
		return f.because(fmt.Errorf("%s of %q: %w", label.CapabilityOutage, lack.Agent, err)).by("capability supplier")
	}
	f.detail = fmt.Sprintf("agent %s does not allow it under `%s`", lack.Agent, lack.Rule)
	if slices.ContainsFunc(facts.Chain, func(h policy.Hop) bool { return h.Agent == lack.Agent && h.Capability == nil }) {
		f.detail = fmt.Sprintf("agent %s has no capability", lack.Agent)
	}
	if g.cfg.CapabilityOf != nil {
		return f.by(strings.TrimPrefix(g.cfg.Agents[lack.Agent].Source+", capability supplier", ", "))
	}
	return f.by(cmp.Or(g.cfg.Agents[lack.Agent].Source, "agents"))
}

// runChecks stops at the first denial, so that a check sees only calls that may yet run.
func (d *Decision) runChecks(ctx context.Context, checks []Check) {
	for _, check := range checks {
		if !d.Allowed() {
			return
		}
		err := recovered(func() error { return check(ctx, d.caller, d.call) })
		if err == nil {
			continue
		}
		f := deny(ToolGate, CodePolicy, "%s %s", sentence(err.Error()), carryOn)
		if errors.As(err, new(panicError)) {
			f = policyUnavailable(err)
		}
		f.cause = err
		d.refuse(label.Check, f.by("check"))
	}
}
