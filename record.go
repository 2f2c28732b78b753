package ambit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/state"
)

// An Outcome is how an allowed call ended.
type Outcome struct {
	// Status is one of the audit package's, such as [audit.StatusOK].
	Status string
	Detail string
	// Result is the JSON of a successful result, which `from` rules read.
	// It is needed only if [Decision.WantsResult].
	Result jsontext.Value
}

// An Observer counts decisions and outcomes. It is called concurrently, on each
// call's path, and has no say. The record is not redacted: keep nothing of it.
type Observer interface {
	// Decided hears of an attempt. If unrecorded is not nil, the attempt is denied whatever r says.
	Decided(r *audit.Record, unrecorded error)
	// Finished hears how an allowed call ended.
	Finished(upstream string, o audit.Outcome)
}

func (g *Gate) record(d *Decision) error {
	if g.cfg.Audit == nil {
		return nil
	}
	r := recordOf(&d.caller, d.ID, d.started)
	r.Door, r.Method = cmp.Or(d.call.Door, "library"), d.call.Method
	r.Tool, r.Upstream, r.Arguments = d.call.Name, d.call.Upstream, d.call.Arguments
	r.Rule, r.Would, r.Approval = d.Rule, d.Would, d.approval
	for _, m := range d.call.Defaults {
		if exact.Equal(d.call.Arguments.Get(m.Name), m.Value) {
			r.Defaulted = append(r.Defaulted, m.Name)
		}
	}
	if !d.call.isTool() {
		r.Kind = string(d.call.Kind)
	}
	if local := d.call.Local; local != nil {
		r.Cwd, r.Root = local.Cwd, local.Root
		// The gateway's follow from its config. The hook's differ from one event to the next.
		if r.Door == "hook" {
			r.Bases = local.Bases
		}
	}
	if f := d.first; f != nil {
		r.Decision, r.Steps = audit.Deny, d.Steps
		r.Layer, r.Code, r.Reason = string(f.Layer), string(f.recordedAs()), f.reason()
		r.Agent, r.Argument, r.Approval = f.Agent, f.Argument, f.Approval
	}
	if d.Ask {
		r.Decision = audit.Ask
	}
	return g.write(r)
}

func recordOf(c *Caller, id string, now time.Time) *audit.Record {
	return &audit.Record{
		ID: id, Time: now, Decision: audit.Allow,
		Principal: c.Principal, Chain: c.Agents(), Asserted: c.asserted(),
		Roles: c.Roles, Claims: c.Claims, Task: c.TaskID(), Session: c.Session,
	}
}

func (g *Gate) write(r *audit.Record) error {
	err := recovered(func() error { return g.cfg.Audit.Record(r) })
	if g.cfg.Observer != nil {
		g.cfg.Observer.Decided(r, err)
	}
	if err != nil {
		return fmt.Errorf("recording the call: %w", err)
	}
	return nil
}

// WantsResult reports whether [Decision.Finish] has a use for the result.
func (d *Decision) WantsResult() bool {
	if d.gate.cfg.RecordResults {
		return true
	}
	if d.caller.Task != nil && d.call.isTool() {
		for _, block := range d.caller.Task.Blocks {
			if block.Scope != nil && block.Scope.Watches(d.call.Name) {
				return true
			}
		}
	}
	return false
}

// Finish records how an allowed call ended. Call it before the model sees the
// result, since `after` and `from` rules pass only once it has returned. A call
// that was recorded as continued may be finished again, with its late result.
func (d *Decision) Finish(ctx context.Context, o Outcome) error {
	if !d.Allowed() || d.dry() {
		return nil
	}
	var noteErr error
	if t := d.caller.Task; t != nil && d.call.isTool() && o.Status == audit.StatusOK {
		facts := []string{state.Succeeded + d.call.Name}
		for _, block := range t.Blocks {
			if block.Scope != nil && o.Result != nil {
				for _, fact := range block.Scope.Facts(d.call.Name, o.Result) {
					facts = append(facts, state.Saw+fact)
				}
			}
		}
		noteErr = d.gate.note(context.WithoutCancel(ctx), &d.caller, facts)
	}
	if d.finished.Swap(true) || d.gate.cfg.Audit == nil {
		return noteErr
	}
	outcome := audit.Outcome{Status: o.Status, Detail: o.Detail, Duration: d.gate.cfg.Now().Sub(d.started)}
	if o.Status == audit.StatusRefused {
		outcome.Layer, outcome.Code = string(TargetGate), string(CodeAccessDenied)
	}
	if observer := d.gate.cfg.Observer; observer != nil {
		observer.Finished(d.call.Upstream, outcome)
	}
	if d.gate.cfg.RecordResults {
		outcome.Result = o.Result
	}
	return errors.Join(noteErr, recovered(func() error { return d.gate.cfg.Audit.Finish(d.ID, outcome) }))
}

// Refuse records an attempt that was too malformed to be judged.
func (g *Gate) Refuse(caller Caller, call Call, reason error) {
	g.recordDenial(caller, call, deny(ToolGate, CodeMalformed, "The request is malformed.").because(reason).by("protocol"))
}

// RecordChange records that a tool no longer matches its pin, where no call has met it.
func (g *Gate) RecordChange(caller Caller, call Call) {
	if f := checkDeclared(&call, g.declaration(&call)); f != nil {
		g.recordDenial(caller, call, f)
	}
}

func (g *Gate) recordDenial(caller Caller, call Call, f *finding) *Decision {
	d := &Decision{ID: audit.NewID(), gate: g, caller: caller, call: call, started: g.cfg.Now()}
	d.refuse("request", f)
	// It is denied whether or not this is recorded.
	_ = g.record(d)
	return d
}

// RecordAction records an administrative act, such as a revocation, before it
// is carried out. What it returns reports how the act ended.
func (g *Gate) RecordAction(by Caller, action string, details rawjson.Object) (finish func(error), err error) {
	return g.RecordRequest(by, Call{Door: audit.AdminDoor, Method: action, Arguments: details})
}

// RecordRequest is [Gate.RecordAction] for a request about an MCP task, which
// keeps the door that it came by. It reads the Door, Method and Arguments.
func (g *Gate) RecordRequest(by Caller, request Call) (finish func(error), err error) {
	if g.cfg.Audit == nil {
		return func(error) {}, nil
	}
	r := recordOf(&by, audit.NewID(), g.cfg.Now())
	r.Door, r.Method, r.Arguments = request.Door, request.Method, request.Arguments
	return func(err error) {
		outcome := audit.Outcome{Status: audit.StatusOK, Duration: g.cfg.Now().Sub(r.Time)}
		if err != nil {
			outcome.Status, outcome.Detail = audit.StatusFailed, err.Error()
		}
		// The act is over either way, and its record stands without an outcome.
		_ = g.cfg.Audit.Finish(r.ID, outcome)
	}, g.write(r)
}
