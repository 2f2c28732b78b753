package replay

import (
	"context"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/label"
	"github.com/ambit-gate/ambit/state"
)

// A store is the gate's state for one attempt at a time. Windows are shared, and
// the rest belongs to the attempt's run. What people answered comes from the record.
type store struct {
	windows state.Store
	// sweepTime lags behind the log, so that sweeping costs a fixed share of the work however sparse the log is.
	sweepTime time.Time
	attempts  int

	entry *audit.Entry
	run   *run
	// touched says that the decision read what was spent or done, and assumed that it took an unknown result on trust.
	touched, assumed bool
}

const attemptsPerSweep = 20_000

func newStore() *store {
	s := new(store)
	s.windows = state.NewMemoryAt(func() time.Time { return s.sweepTime })
	return s
}

func (s *store) begin(e *audit.Entry, r *run) {
	s.entry, s.run, s.touched, s.assumed = e, r, false, false
	if s.attempts++; s.attempts%attemptsPerSweep == 0 {
		s.sweepTime = e.Time
	}
}

func (s *store) own() state.Store {
	if s.run.state == nil {
		s.run.state = state.NewMemoryAt(func() time.Time { return time.Time{} })
	}
	return s.run.state
}

func (s *store) Revoked(ctx context.Context, caller state.Caller) (*state.Revocation, error) {
	if s.run.state == nil {
		return nil, nil
	}
	return s.run.state.Revoked(ctx, caller)
}

// Revoke serves `on_deny: stop`. A stop by the task's own scope is in its records already.
func (s *store) Revoke(ctx context.Context, r state.Revocation) error {
	if !s.run.replaced {
		return nil
	}
	if len(s.entry.Redacted) > 0 {
		s.run.doubtful = true
		return nil
	}
	return s.own().Revoke(ctx, r)
}

func (s *store) Mark(ctx context.Context, owner, fact string, expires time.Time) (bool, error) {
	return s.own().Mark(ctx, owner, fact, expires)
}

func (s *store) Note(ctx context.Context, owner string, facts []string, expires time.Time) error {
	return s.own().Note(ctx, owner, facts, expires)
}

func (s *store) Update(ctx context.Context, principal string, fn func(state.Tx) error) error {
	return s.windows.Update(ctx, principal, func(windows state.Tx) error {
		return s.own().Update(ctx, principal, func(own state.Tx) error { return fn(tx{own, windows, s}) })
	})
}

type tx struct {
	state.Tx
	windows state.Tx
	store   *store
}

func (t tx) Spent(counter string, since time.Time) (*big.Rat, error) {
	if t.store.touched = true; since.IsZero() {
		return t.Tx.Spent(counter, since)
	}
	return t.windows.Spent(counter, since)
}

func (t tx) Spend(s state.Spend) error {
	if s.At.IsZero() {
		return t.Tx.Spend(s)
	}
	return t.windows.Spend(s)
}

// Marked fills in for results that the log lacks. Under the task's own scope the
// record says whether the value had been seen. Under another, it might have been.
func (t tx) Marked(owner, fact string) (bool, error) {
	s := t.store
	s.touched = true
	marked, err := t.Tx.Marked(owner, fact)
	if marked || err != nil || !s.run.blind || !strings.HasPrefix(fact, state.Saw) {
		return marked, err
	}
	if !s.run.replaced {
		return !slices.ContainsFunc(s.entry.Steps, func(step audit.Step) bool { return !step.Passed && step.Subject == label.TaskBlock(0) }), nil
	}
	s.assumed = true
	return true, nil
}

// Approval gives a yes to the call that had one, and to no other.
func (t tx) Approval(binding string) (*state.Approval, error) {
	e := t.store.entry
	if e.Decision != audit.Allow || e.Approval == "" {
		return nil, nil
	}
	return &state.Approval{ID: e.Approval, Binding: binding, Status: state.Allowed, Expires: e.Time.Add(time.Second)}, nil
}

func (tx) PutApproval(*state.Approval) error { return nil }
