package replay

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

// forever outlasts any log. A recorded task's own expiry shows in its records.
const forever = 100 * 365 * 24 * time.Hour

// A run is one task or, outside a task, one person's session.
type runKey struct {
	principal, task, session string
	// replaced tells the calls that the candidate scope applies to from the run's others.
	replaced bool
}

type run struct {
	// task is nil for calls that had none, and get none.
	task *task.Task
	// replaced is set where the scope is the candidate's, and not the task's own.
	replaced bool
	// state holds the task's facts and budgets, and is forgotten with it.
	state state.Store
	// blind is set once a result that a from rule reads is not known, and
	// doubtful once it is not known what was spent or what succeeded.
	blind, doubtful bool
	// waiting is the last call, if the server answered it by asking for more.
	waiting *audit.Entry
}

func (r *run) scope() *scope.Scope {
	if r.task == nil {
		return nil
	}
	return r.task.Blocks[0].Scope
}

// candidateFor returns the scope that takes the place of an attempt's own, or nil.
func (r *replayer) candidateFor(e *audit.Entry) *scope.Scope {
	// A task that began before the chosen time has spent from the same budgets.
	chosen := r.Filter
	chosen.Since = time.Time{}
	switch {
	case r.Scope != nil && chosen.Keeps(e):
		return r.Scope
	case e.Door == "hook":
		return r.hookScope
	}
	return nil
}

// noteStart begins a task's run with the scope in its task/new record.
func (r *replayer) noteStart(e *audit.Entry) {
	key := runKey{principal: e.Principal, task: e.Task}
	if e.Method != "task/new" || e.Decision != audit.Allow || r.runs.Contains(key) {
		return
	}
	var own *scope.Scope
	if written := e.Arguments.Get("scope"); e.Exact() {
		var ok bool
		if own, ok = r.scopes.Get(string(written)); !ok {
			// One that no longer parses is as good as unknown.
			own, _ = scope.Parse(written)
			r.scopes.Add(string(written), own)
		}
	}
	r.start(key, e.Time, own)
}

func (r *replayer) runOf(e *audit.Entry) *run {
	candidate := r.candidateFor(e)
	key := runKey{principal: e.Principal, task: e.Task, replaced: candidate != nil}
	if e.Task == "" {
		key.session = e.Session
	}
	if known, ok := r.runs.Get(key); ok {
		return known
	}
	own, started := r.runs.Peek(runKey{principal: e.Principal, task: e.Task})
	issued := e.Time
	if started && own.task != nil {
		issued = own.task.Issued
	}
	begun := r.start(key, issued, candidate)
	// With its own scope but not its start, a task may have done anything before.
	if e.Task != "" && !started && !key.replaced {
		begun.blind, begun.doubtful = true, true
	}
	return begun
}

func (r *replayer) start(key runKey, issued time.Time, rules *scope.Scope) *run {
	begun := &run{replaced: key.replaced}
	r.runs.Add(key, begun)
	if key.task == "" && rules == nil {
		return begun
	}
	if rules == nil {
		rules = r.storedScope(key.task)
	}
	life := forever
	if key.replaced {
		life = cmp.Or(rules.TTL(), forever)
	}
	// The id is new, since the gate remembers by it what a forgotten run's state had heard.
	begun.task = &task.Task{
		ID: audit.NewID(), Principal: key.principal, Issued: issued,
		Blocks: []task.Block{{Scope: rules, Key: "replay", Expires: issued.Add(life)}},
	}
	return begun
}

func (r *run) callerOf(e *audit.Entry) ambit.Caller {
	chain := make([]ambit.Hop, len(e.Chain))
	for i, agent := range e.Chain {
		chain[i] = ambit.Hop{Agent: agent, Verified: !slices.Contains(e.Asserted, agent)}
	}
	return ambit.Caller{Principal: e.Principal, Chain: chain, Roles: e.Roles, Claims: e.Claims, Task: r.task}
}

// continued returns the id of the round that an attempt goes on from, or "".
func (r *run) continued(e *audit.Entry) string {
	last := r.waiting
	if r.waiting = nil; last != nil && e.Continues(last) {
		return last.ID
	}
	return ""
}

// finish tells the gate how an allowed call ended.
func (r *run) finish(ctx context.Context, e *audit.Entry, d *ambit.Decision) {
	if !d.Allowed() {
		return
	}
	if e.Outcome.Status == audit.StatusContinued {
		r.waiting = e
	}
	// The store is in memory and there is no log, so nothing can fail.
	_ = d.Finish(ctx, ambit.Outcome{Status: e.Outcome.Status, Result: e.Outcome.Result})

	neverRan := e.Decision == audit.Deny && e.Door != "hook"
	r.doubtful = r.doubtful || neverRan && r.task != nil
	if rules := r.scope(); rules != nil && rules.Watches(e.Tool) {
		// A job's late result is not in its record.
		unseen := e.Outcome.Status == audit.StatusOK && e.Outcome.Result == nil || e.Outcome.Status == audit.StatusContinued && e.Outcome.Detail != ""
		r.blind = r.blind || neverRan || unseen || secret.Masked(string(e.Outcome.Result))
	}
}
