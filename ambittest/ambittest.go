// Package ambittest gives tests a real gate, in memory, with its records and assertions.
package ambittest

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
)

// A Gate is an [ambit.Gate] that keeps its records. Give its Gate field to the code under test.
type Gate struct {
	*ambit.Gate
	t     testing.TB
	state state.Store
	log   *memoryLog
}

// New returns the configuration's gate, or fails the test. The records go to the Gate in place of cfg.Audit.
func New(t testing.TB, cfg ambit.Config) *Gate {
	t.Helper()
	if cfg.State == nil {
		if cfg.Now == nil {
			cfg.Now = time.Now
		}
		cfg.State = state.NewMemoryAt(cfg.Now)
	}
	log := &memoryLog{at: map[string]int{}}
	cfg.Audit = log
	gate, err := ambit.New(cfg)
	if err != nil {
		t.Fatalf("ambittest: %v", err)
	}
	return &Gate{Gate: gate, t: t, state: cfg.State, log: log}
}

// As returns the test's context, for a person acting through these agents.
func (g *Gate) As(principal string, agents ...string) context.Context {
	return ambit.WithCaller(g.t.Context(), ambit.Caller{Principal: principal}.Through(agents...))
}

// OnTask is [Gate.As] on a new task, whose scope is YAML or JSON. It returns the task's token too.
func (g *Gate) OnTask(rules, principal string, agents ...string) (ctx context.Context, token string) {
	g.t.Helper()
	s, err := scope.Load("scope", []byte(rules))
	if err != nil {
		g.t.Fatalf("ambittest: %v", err)
	}
	token, t, err := g.StartTask(g.t.Context(), ambit.Caller{Principal: principal}, ambit.TaskRequest{Agents: agents, Scope: s})
	if err != nil {
		g.t.Fatalf("ambittest: %v", err)
	}
	return ambit.WithCaller(g.t.Context(), ambit.Caller{}.On(t)), token
}

// Revoke ends the access of a task, an agent or a person.
func (g *Gate) Revoke(subject state.Subject, id string) {
	g.t.Helper()
	if err := g.state.Revoke(g.t.Context(), state.Revocation{Subject: subject, ID: id, At: time.Now(), By: g.t.Name()}); err != nil {
		g.t.Fatalf("ambittest: %v", err)
	}
}

// Allows fails the test unless the call would be allowed now. It records and
// spends nothing. The arguments are a JSON object, or empty.
func (g *Gate) Allows(ctx context.Context, tool, arguments string) {
	g.t.Helper()
	if d := g.try(ctx, tool, arguments); !d.Allowed() {
		g.t.Errorf("%s %s is denied with %s by %s: %s", tool, arguments, d.Denial.Code, d.Rule, d.Reason)
	}
}

// Denies is like [Gate.Allows], for a call that must be denied with this code.
func (g *Gate) Denies(ctx context.Context, tool, arguments string, code ambit.Code) {
	g.t.Helper()
	if d := g.try(ctx, tool, arguments); d.Allowed() {
		g.t.Errorf("%s %s is allowed by %s, want %s", tool, arguments, d.Rule, code)
	} else if d.Denial.Code != code {
		g.t.Errorf("%s %s is denied with %s, want %s: %s", tool, arguments, d.Denial.Code, code, d.Reason)
	}
}

func (g *Gate) try(ctx context.Context, tool, arguments string) *ambit.Decision {
	g.t.Helper()
	call := ambit.Call{Name: tool}
	if arguments != "" {
		if err := call.Arguments.UnmarshalJSON([]byte(arguments)); err != nil {
			g.t.Fatalf("ambittest: the arguments of %s: %v", tool, err)
		}
	}
	return g.Explain(ctx, ambit.CallerFrom(ctx), call)
}

// Records returns every attempt so far, oldest first, with how it ended.
func (g *Gate) Records() []audit.Entry {
	g.log.mu.Lock()
	defer g.log.mu.Unlock()
	return slices.Clone(g.log.entries)
}

// Saw fails the test unless these are the calls so far, in order. Each is a name
// and then the denial's code or the outcome's status, as in "pay capability" or "search ok".
func (g *Gate) Saw(calls ...string) {
	g.t.Helper()
	var got []string
	for _, e := range g.Records() {
		if e.Tool != "" {
			got = append(got, e.Tool+" "+cmp.Or(e.Code, e.Outcome.Status))
		}
	}
	if !slices.Equal(got, calls) {
		g.t.Errorf("the gate saw %q, want %q", got, calls)
	}
}

type memoryLog struct {
	mu      sync.Mutex
	entries []audit.Entry
	at      map[string]int
}

func (l *memoryLog) Record(r *audit.Record) error {
	entry := audit.Entry{Record: *r, Outcome: audit.Outcome{Status: audit.StatusUnknown}}
	if r.Decision == audit.Deny {
		entry.Outcome.Status = audit.StatusDenied
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.at[r.ID], l.entries = len(l.entries), append(l.entries, entry)
	return nil
}

func (l *memoryLog) Finish(id string, o audit.Outcome) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[l.at[id]].Outcome = o
	return nil
}
