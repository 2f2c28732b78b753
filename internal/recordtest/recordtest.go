// Package recordtest makes calls through a real gate and keeps their records, for the tests of what reads them.
package recordtest

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// Config loads a config from text, in dir.
func Config(t testkit.T, dir, text string) *config.Config {
	t.Helper()
	path := filepath.Join(dir, "ambit.yaml")
	testkit.NoError(t, os.WriteFile(path, []byte("state: ./state\n"+text), 0o600))
	cfg, err := config.Load(path)
	testkit.NoError(t, err)
	return cfg
}

// Scope loads a scope from text.
func Scope(t testkit.T, text string) *scope.Scope {
	t.Helper()
	s, err := scope.Load("scope.yaml", []byte(text))
	testkit.NoError(t, err)
	return s
}

// A Gate is a config's gate, with a clock that stands still and a log in memory.
type Gate struct {
	*app.Snapshot
	Now     time.Time
	Entries []*audit.Entry
	t       testkit.T
}

// New returns a gate with fresh state.
func New(t testkit.T, cfg *config.Config) *Gate {
	t.Helper()
	g := &Gate{t: t, Now: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
	var err error
	g.Snapshot, err = app.Detached(cfg, ambit.Config{Audit: g, Now: func() time.Time { return g.Now }})
	testkit.NoError(t, err)
	return g
}

// Record implements [audit.Sink].
func (g *Gate) Record(r *audit.Record) error {
	g.Entries = append(g.Entries, &audit.Entry{Record: *r, Outcome: audit.Outcome{Status: audit.StatusDenied}})
	return nil
}

// Finish implements [audit.Sink]. Calls are made one at a time, so it is about the last.
func (g *Gate) Finish(_ string, o audit.Outcome) error {
	g.Entries[len(g.Entries)-1].Outcome = o
	return nil
}

// Alice is the agent bot, acting for alice outside any task.
func Alice() ambit.Caller { return ambit.Caller{Principal: "alice"}.Through("bot") }

// Task returns [Alice] on a new task.
func (g *Gate) Task(rules string) ambit.Caller {
	g.t.Helper()
	request := ambit.TaskRequest{Agents: []string{"bot"}, Scope: Scope(g.t, rules)}
	_, t, err := g.Gate.StartTask(context.Background(), ambit.Caller{Principal: "alice"}, request)
	testkit.NoError(g.t, err)
	return Alice().On(t)
}

// Use calls a tool, which succeeds with the result if it is allowed. It returns "ok" or the denial's code.
func (g *Gate) Use(caller ambit.Caller, tool, arguments, result string) string {
	g.t.Helper()
	call := g.Call(policy.Tool, tool)
	var err error
	call.Arguments, err = rawjson.Parse([]byte(arguments))
	testkit.NoError(g.t, err)
	d := g.Gate.Authorize(context.Background(), caller, call)
	if !d.Allowed() {
		return string(d.Denial.Code)
	}
	outcome := ambit.Outcome{Status: audit.StatusOK}
	if result != "" {
		outcome.Result = []byte(result)
	}
	testkit.NoError(g.t, d.Finish(context.Background(), outcome))
	return "ok"
}
