package ambit_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

var (
	ctx        = context.Background()
	everything = map[string][]string{"*": {"READ", "WRITE", "EXECUTE", "SEND"}}
	alice      = ambit.Caller{Principal: "alice"}
)

func anyTool(risk string) *ambit.Capability {
	return &ambit.Capability{Tools: []string{"*"}, MaxRisk: risk}
}

// A fixture is a small bank's gate, with its records.
type fixture struct {
	*ambit.Gate
	t     testing.TB
	state state.Store

	mu       sync.Mutex
	records  []audit.Record
	outcomes map[string]audit.Outcome
	broken   atomic.Bool
	// approvals holds a copy of each that the gate stored.
	approvals map[string]state.Approval
}

type watchedStore struct {
	state.Store
	f *fixture
}

func (s watchedStore) Update(ctx context.Context, principal string, fn func(state.Tx) error) error {
	return s.Store.Update(ctx, principal, func(tx state.Tx) error { return fn(watchedTx{tx, s.f}) })
}

type watchedTx struct {
	state.Tx
	f *fixture
}

func (tx watchedTx) PutApproval(a *state.Approval) error {
	tx.f.approvals[a.ID] = *a
	return tx.Tx.PutApproval(a)
}

func newFixture(t testing.TB, edits ...func(*ambit.Config)) *fixture {
	t.Helper()
	f := &fixture{t: t, state: state.NewMemory(), outcomes: map[string]audit.Outcome{}, approvals: map[string]state.Approval{}}
	cfg := ambit.Config{
		Tools: map[string]ambit.Declaration{
			"get_*":      {Action: "view", Target: "account", Risk: "low"},
			"fetch_url":  {Action: "fetch", Target: "web", Risk: "medium"},
			"send_money": {Action: "send", Target: "account", Risk: "high"},
		},
		Roles:      map[string]ambit.Role{"owner": {Allow: everything}, "reader": {Allow: map[string][]string{"*": {"READ"}}}},
		Principals: map[string][]string{"alice": {"owner"}, "bob": {"reader"}, "carol": {"manager"}},
		Agents: map[string]ambit.Agent{
			"billing": {Capability: anyTool("high")}, "helper": {Capability: anyTool("high")}, "verifier": {Capability: anyTool("low")},
		},
		Audit: f, State: watchedStore{f.state, f},
	}
	for _, edit := range edits {
		edit(&cfg)
	}
	var err error
	if f.Gate, err = ambit.New(cfg); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) Record(r *audit.Record) error {
	if f.broken.Load() {
		return errors.New("disk full")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.records = append(f.records, *r)
	return nil
}

func (f *fixture) Finish(id string, o audit.Outcome) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outcomes[id] = o
	return nil
}

func (f *fixture) last() audit.Record { return f.records[len(f.records)-1] }

func mustScope(t testing.TB, yaml string) *scope.Scope {
	t.Helper()
	s, err := scope.Load("scope.yaml", []byte(yaml))
	testkit.NoError(t, err)
	return s
}

// callOf reads `tool {"json": "arguments"}`.
func callOf(text string) ambit.Call {
	name, arguments, _ := strings.Cut(text, " ")
	call := ambit.Call{Name: name}
	if arguments != "" {
		var err error
		if call.Arguments, err = rawjson.Parse([]byte(arguments)); err != nil {
			panic(err)
		}
	}
	return call
}

func codeOf(d *ambit.Decision) ambit.Code {
	if d.Allowed() {
		return allowed
	}
	return d.Denial.Code
}

const allowed ambit.Code = "allowed"

func (f *fixture) expect(caller ambit.Caller, call string, want ambit.Code) *ambit.Decision {
	f.t.Helper()
	d := f.Authorize(ctx, caller, callOf(call))
	if got := codeOf(d); got != want {
		f.t.Fatalf("%v calling %s: %s (%s), want %s", caller.Agents(), call, got, d.Reason, want)
	}
	return d
}

func (f *fixture) start(yaml string) string {
	f.t.Helper()
	token, _, err := f.StartTask(ctx, alice, ambit.TaskRequest{Agents: []string{"billing"}, Scope: mustScope(f.t, yaml)})
	testkit.NoError(f.t, err)
	return token
}

func (f *fixture) holder(token string) ambit.Caller {
	f.t.Helper()
	caller, err := f.Present(ctx, ambit.Caller{}, token, task.Request{})
	testkit.NoError(f.t, err)
	return caller
}

func (f *fixture) narrow(token, agent, yaml string) string {
	f.t.Helper()
	n := task.Narrowing{Agent: agent}
	if yaml != "" {
		n.Scope = mustScope(f.t, yaml)
	}
	narrowed, err := task.Narrow(token, n)
	testkit.NoError(f.t, err)
	return narrowed
}
