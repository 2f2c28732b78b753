package ambit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/internal/label"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

// A ruling is what one scope said of a call.
type ruling struct {
	binding
	scope.Verdict
}

func (r *ruling) refuses() bool { return r.Refusal != nil && !r.scope.Audit() }
func (r *ruling) asks() bool    { return r.Refusal == nil && r.Ask != nil && !r.scope.Audit() }

var errRollback = errors.New("nothing to keep")

// taskGate asks whether the call is inside every scope that applies, given
// what the task has done. Checking and spending are one transaction, and a
// call that no stateful rule covers needs none.
func (d *Decision) taskGate(ctx context.Context, grantedBy []string, call *scope.Call) {
	g := d.gate
	if f := g.checkTask(&d.caller, d.started); f != nil {
		d.refuse("task", f)
		return
	}
	if d.call.NeedsTask && d.caller.Task == nil {
		d.refuse("task", deny(TaskGate, CodeTaskRequired,
			"This call goes to another agent, which can act only within a task. Ask the user for a task token.").by("credential.delegate"))
		return
	}
	all, oneOf := g.scopesOf(&d.caller), g.roleScopes(grantedBy)
	stateful := func(b binding) bool { return b.scope.Stateful(call) }

	var rulings []ruling
	var waiting *finding
	var err error
	if slices.ContainsFunc(all, stateful) || slices.ContainsFunc(oneOf, stateful) {
		rulings, waiting, err = d.ruleAndSpend(ctx, func(past *history) ([]ruling, error) { return rule(all, oneOf, call, past) })
	} else if rulings, err = rule(all, oneOf, call, nil); err == nil && d.mayRun(rulings) {
		if slices.ContainsFunc(rulings, func(r ruling) bool { return r.asks() }) {
			_, waiting, err = d.ruleAndSpend(ctx, func(*history) ([]ruling, error) { return rulings, nil })
		} else if called := d.unnoted(); called != "" {
			err = g.note(ctx, &d.caller, []string{called})
		}
	}
	if err != nil {
		d.refuse("state", stateUnavailable(err))
		return
	}
	d.report(rulings, waiting)
	d.stopIfTold(ctx, rulings)
}

// checkTask refuses a task that is missing or over.
func (g *Gate) checkTask(c *Caller, now time.Time) *finding {
	if c.Task != nil {
		return expired(c.Task, now)
	}
	for _, hop := range c.Chain {
		if agent := g.cfg.Agents[hop.Agent]; agent.RequireTask {
			f := deny(TaskGate, CodeTaskRequired, "Agent %q may act only within a task. Ask the user for a task token.", hop.Agent)
			f.Agent = hop.Agent
			return f.by(agent.Source + ".require_task")
		}
	}
	return nil
}

func expired(t *task.Task, now time.Time) *finding {
	if t == nil || now.Before(t.Expires()) {
		return nil
	}
	return deny(TaskGate, CodeTaskExpired, "The task expired at %s. Ask the user to start a new one.",
		t.Expires().UTC().Format(time.RFC3339)).by("task expiry")
}

// rule asks every scope in all, and adds the most favourable of oneOf.
func rule(all, oneOf []binding, call *scope.Call, past *history) ([]ruling, error) {
	rulings := make([]ruling, 0, len(all)+1)
	for _, b := range all {
		verdict, err := b.scope.Check(call, past.of(b))
		if err != nil {
			return nil, err
		}
		rulings = append(rulings, ruling{b, verdict})
	}
	var best *ruling
	for _, b := range oneOf {
		verdict, err := b.scope.Check(call, past.of(b))
		if err != nil {
			return nil, err
		}
		if r := (&ruling{b, verdict}); best == nil || r.obstacle() < best.obstacle() {
			best = r
		}
	}
	if best != nil {
		rulings = append(rulings, *best)
	}
	return rulings, nil
}

// obstacle ranks a ruling by how much it stands in the call's way.
func (r *ruling) obstacle() int {
	switch {
	case r.refuses():
		return 3
	case r.asks():
		return 2
	case r.Refusal != nil || r.Ask != nil:
		return 1
	}
	return 0
}

// mayRun reports whether nothing but a person's approval could still stop the call.
func (d *Decision) mayRun(rulings []ruling) bool {
	return d.Allowed() && !slices.ContainsFunc(rulings, func(r ruling) bool { return r.refuses() })
}

func (d *Decision) ruleAndSpend(ctx context.Context, rule func(*history) ([]ruling, error)) (rulings []ruling, waiting *finding, err error) {
	runs, called := false, d.unnoted()
	err = d.gate.cfg.State.Update(ctx, d.caller.Principal, func(tx state.Tx) (err error) {
		past := &history{tx: tx, caller: &d.caller, now: d.started}
		if d.call.Continues != "" {
			// A round continues once. Sent again, it is a new call.
			if past.paid, err = tx.Mark("continued", d.call.Continues, d.started.Add(MaxContinuation)); err != nil {
				return err
			}
		}
		if rulings, err = rule(past); err != nil {
			return err
		}
		if !d.mayRun(rulings) {
			return errRollback
		}
		if !past.paid {
			if waiting, err = d.approve(tx, rulings); err != nil {
				return err
			}
		}
		switch runs = waiting == nil || d.Ask; {
		case d.dry():
			return errRollback
		case runs:
			return past.charge(rulings, called)
		}
		return nil
	})
	if errors.Is(err, errRollback) {
		return rulings, waiting, nil
	}
	if err != nil {
		d.Ask = false
	} else if runs && called != "" {
		d.gate.noted.Put(factOf(d.caller.Task, called), struct{}{})
	}
	return rulings, waiting, err
}

func (d *Decision) report(rulings []ruling, waiting *finding) {
	for _, r := range rulings {
		switch {
		case r.refuses():
			d.refuse(r.subject(), outOfScope(r.Refusal, r.agent))
		case r.Refusal != nil:
			d.waive(r.subject(), outOfScope(r.Refusal, r.agent))
		case r.Ask != nil && r.scope.Audit():
			d.waive(r.subject(), needsApproval(&r, "It would need approval."))
		default:
			d.pass(TaskGate, r.subject(), r.Rule)
			if d.Allowed() && r.Rule != "" {
				d.Rule = r.Rule
			}
		}
	}
	if waiting != nil {
		d.refuse(label.Approval, waiting)
	}
}

// stopIfTold revokes the task if the call left a scope that says `on_deny: stop`.
func (d *Decision) stopIfTold(ctx context.Context, rulings []ruling) {
	stops := func(r ruling) bool { return r.refuses() && r.kind == taskScope && r.scope.StopOnDeny() }
	if d.dry() || !slices.ContainsFunc(rulings, stops) {
		return
	}
	// The caller must not be able to dodge the stop by hanging up.
	err := d.gate.cfg.State.Revoke(context.WithoutCancel(ctx), state.Revocation{
		Subject: state.SubjectTask, ID: d.caller.Task.ID, At: d.started, Expires: d.caller.Task.Ends(),
		By: label.OnDeny, Reason: "call " + d.ID + " left the scope",
	})
	if err != nil {
		d.refuse(label.OnDeny, stateUnavailable(err))
		return
	}
	d.Denial.Message = "This call is outside the task, which is now stopped. Tell the user."
}
