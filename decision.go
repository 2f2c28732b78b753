package ambit

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/ambit-gate/ambit/audit"
)

// A Decision is the gate's answer about one call.
type Decision struct {
	// ID is that of the audit record. [Gate.Explain] leaves it empty.
	ID string
	// Denial is nil if the call may run.
	Denial *Denial
	// Ask is set, beside the Denial, for a [Call.HostAsks] call that may run if
	// the principal agrees. It has been charged to its budgets.
	Ask bool
	// Rule names what decided, with its file and line where they are known.
	Rule string
	// Reason is the operator's account of a denial, which may say more than the caller should know.
	Reason string
	// Steps is each layer and hop that the call met.
	Steps []audit.Step
	// Would lists what audit mode let through.
	Would []audit.Would

	gate    *Gate
	caller  Caller
	call    Call
	started time.Time
	first   *finding
	// approval is the id of the one that the call used.
	approval string
	finished atomic.Bool
}

// Allowed reports whether the call may run.
func (d *Decision) Allowed() bool { return d.Denial == nil }

// Authorize decides a call, charges it to its budgets and records it. If it is
// allowed, run it and then call [Decision.Finish].
func (g *Gate) Authorize(ctx context.Context, caller Caller, call Call) *Decision {
	d := g.decide(ctx, caller, call, audit.NewID())
	if err := g.record(d); err != nil && (d.Allowed() || d.Ask) {
		d.Ask, d.first = false, nil
		d.refuse("audit log", stateUnavailable(err))
	}
	return d
}

// Explain decides a call as [Gate.Authorize] would now, but records and spends nothing.
func (g *Gate) Explain(ctx context.Context, caller Caller, call Call) *Decision {
	return g.decide(ctx, caller, call, "")
}

// decide is the one decision. With no id it is a dry run.
func (g *Gate) decide(ctx context.Context, caller Caller, call Call, id string) *Decision {
	call.Local = cmp.Or(call.Local, g.local)
	d := &Decision{ID: id, gate: g, caller: caller, call: call, started: g.cfg.Now()}
	steps := 2 + len(caller.Chain)
	if caller.Task != nil {
		steps += len(caller.Task.Blocks)
	}
	d.Steps = make([]audit.Step, 0, steps)
	// Parsers read what an agent wrote. A panic in one must cost that call alone, and leave a record.
	if err := recovered(func() error { d.passGates(ctx); return nil }); err != nil {
		d.Ask = false
		d.refuse("gate", policyUnavailable(err))
	}
	return d
}

// passGates consults the task gate even after the tool gate has refused, so
// that every layer can be shown and a task that stops on a denial does stop.
func (d *Decision) passGates(ctx context.Context) {
	g := d.gate
	if f := g.admit(ctx, &d.caller); f != nil {
		d.refuse("caller", f)
		return
	}
	declaration := g.declaration(&d.call)
	scoped := g.scoped(&d.call, declaration)
	scoped.ShareReadings()
	grantedBy := d.toolGate(ctx, declaration, &scoped)
	d.taskGate(ctx, grantedBy, &scoped)
}

func (d *Decision) dry() bool { return d.ID == "" }

func (d *Decision) pass(layer Layer, subject, rule string) {
	d.Steps = append(d.Steps, audit.Step{Layer: string(layer), Subject: subject, Passed: true, Rule: rule})
}

// refuse notes a finding. The first one is the denial.
func (d *Decision) refuse(subject string, f *finding) {
	d.Steps = append(d.Steps, audit.Step{Layer: string(f.Layer), Subject: subject, Rule: f.rule, Detail: f.reason()})
	if d.first != nil {
		return
	}
	denial := f.Denial
	denial.ID = d.ID
	d.first, d.Denial, d.Rule, d.Reason = f, &denial, f.rule, f.reason()
}

// waive notes a finding that audit mode keeps from denying.
func (d *Decision) waive(subject string, f *finding) {
	d.Steps = append(d.Steps, audit.Step{
		Layer: string(f.Layer), Subject: subject, Passed: true, Rule: f.rule, Detail: "audit mode, would deny: " + f.reason(),
	})
	d.Would = append(d.Would, audit.Would{
		Layer: string(f.Layer), Code: string(f.recordedAs()), Rule: f.rule, Reason: f.reason(), Agent: f.Agent, Argument: f.Argument,
	})
}
