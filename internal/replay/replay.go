// Package replay puts recorded calls to the gate of a candidate config or scope, and reports what would change.
//
// Calls are judged in the order of the log, at their recorded times and on state
// in memory, so that budgets, windows and order rules play out as they would have.
package replay

import (
	"context"
	"iter"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/hook"
	"github.com/ambit-gate/ambit/scope"
)

// Options say what to try, and on which attempts.
type Options struct {
	Config *config.Config
	// Scope, if set, replaces each chosen task's own. Calls outside a task are held to it a session at a time.
	Scope *scope.Scope
	// Filter chooses the attempts to report on. The others are judged too, for what they spend.
	Filter audit.Filter
	// Progress, if set, is told now and then how many records have been read.
	Progress func(records int)
}

type replayer struct {
	Options
	candidate *app.Snapshot
	hookScope *scope.Scope
	// storedScope serves a task whose start is not whole in the log.
	storedScope func(task string) *scope.Scope
	store       *store
	disk        *knownDisk
	runs        *lru.Cache[runKey, *run]
	scopes      *lru.Cache[string, *scope.Scope]
	report      *Report
	now         time.Time
}

// Run replays the entries. It changes and records nothing.
func Run(ctx context.Context, entries iter.Seq2[*audit.Entry, error], o Options) (_ *Report, err error) {
	r := &replayer{
		Options: o, store: newStore(), disk: newKnownDisk(), report: new(Report),
		runs: memo[runKey, *run](maxRuns), scopes: memo[string, *scope.Scope](maxScopes),
	}
	stored := storedScopes{cfg: o.Config}
	defer stored.close()
	r.storedScope = func(task string) *scope.Scope { return stored.find(ctx, task) }
	cfg, gate := withSuppliersAskedOnce(o.Config, ambit.Config{State: r.store, Now: func() time.Time { return r.now }})
	if r.candidate, err = app.Detached(cfg, gate); err != nil {
		return nil, err
	}
	if cfg.Hook.Task != "" {
		if r.hookScope, err = app.LoadScope(cfg.Hook.Task); err != nil {
			return nil, err
		}
	}
	records := 0
	for batch, err := range readAhead(entries) {
		if err != nil {
			return nil, err
		}
		for _, e := range batch {
			r.replay(ctx, e)
		}
		if records += len(batch); o.Progress != nil {
			o.Progress(records)
		}
	}
	r.report.sort()
	return r.report, nil
}

func (r *replayer) replay(ctx context.Context, e *audit.Entry) {
	if !e.IsCall() {
		r.noteStart(e)
		return
	}
	c := r.judge(ctx, e)
	if r.Filter.Keeps(e) {
		r.report.add(e, c)
	}
}

// judge says what becomes of one attempt.
func (r *replayer) judge(ctx context.Context, e *audit.Entry) change {
	run := r.runOf(e)
	if standsAnyway(e, run) {
		return change{kind: carriedOver}
	}
	if len(e.Altered) > 0 {
		run.doubtful = true
		return unknown(whyRedacted)
	}
	r.now = e.Time
	r.store.begin(e, run)
	d := hook.Authorize(ctx, r.candidate.Gate, run.callerOf(e), hook.Recorded(r.candidate, r.callOf(e, run)))
	run.finish(ctx, e, d)

	was, is := recordedVerdict(e), verdictOf(d)
	if why := r.doubt(e, run, d, was != is); why != "" {
		run.doubtful = run.doubtful || r.store.touched
		return unknown(why)
	}
	switch {
	case is == was:
		return change{kind: unchanged}
	case is == allowed || was == denied:
		code := e.Code
		if is == asked {
			code += ", now " + string(ambit.CodeApprovalRequired)
		}
		return change{kind: newlyAllowed, code: code, rule: e.Rule, argument: e.Argument, reason: e.Reason}
	}
	return change{kind: newlyDenied, code: string(d.Denial.Code), rule: d.Rule, argument: d.Denial.Argument, reason: d.Reason}
}

func (r *replayer) callOf(e *audit.Entry, run *run) ambit.Call {
	call := r.candidate.Recorded(&e.Record)
	if call.Local != nil {
		local := *call.Local
		local.Disk = r.disk
		call.Local = &local
	}
	call.HostAsks, call.Continues = e.Decision == audit.Ask, run.continued(e)
	return call
}

// A verdict is what became of a call, as far as a change is concerned.
type verdict int

const (
	allowed verdict = iota
	asked
	denied
)

func recordedVerdict(e *audit.Entry) verdict {
	switch {
	case e.Decision == audit.Allow:
		return allowed
	case ambit.Code(e.Code) == ambit.CodeApprovalRequired:
		return asked
	}
	return denied
}

func verdictOf(d *ambit.Decision) verdict {
	switch {
	case d.Allowed():
		return allowed
	case d.Denial.Code == ambit.CodeApprovalRequired:
		return asked
	}
	return denied
}
