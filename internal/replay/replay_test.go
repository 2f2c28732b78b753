package replay

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/recordtest"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/task"
)

// configWith is a config whose agent has the given keys.
func configWith(agent string) string {
	return `
roles: {all: {allow: {"*": [READ, SEND]}}}
principals: {alice: [all]}
agents: {bot: {max_risk: high, ` + agent + `}}
tools:
  find: {action: list, target: contact, risk: low}
  pay: {action: send, target: account, risk: high}
`
}

const (
	anyTool     = `tools: ["*"]`
	windowed    = anyTool + `, scope: {allow: [READ], tools: {pay: {open: true, max_calls: 2, per: 10m}}}`
	withResults = "audit: {results: true}\n"
	bound       = `{allow: [READ], tools: {pay: {args: {to: {from: {tool: find, path: "$[*]"}}, amount: {total: 5}}, after: [find]}}}`
)

func replayed(t testkit.T, entries []*audit.Entry, o Options) *Report {
	t.Helper()
	report, err := Run(context.Background(), func(yield func(*audit.Entry, error) bool) {
		for _, e := range entries {
			if !yield(e, nil) {
				return
			}
		}
	}, o)
	testkit.NoError(t, err)
	return report
}

func (r *Report) summary() string {
	text := fmt.Sprint(r.Unchanged, " same")
	for i, cs := range []Changes{r.NewlyDenied, r.NewlyAllowed, r.Unknown} {
		for _, g := range cs.Groups {
			text += fmt.Sprintf(", %c%d %s %s", "-+?"[i], g.Count, g.Tool, g.Code)
		}
	}
	return text
}

func TestWhatChanges(t *testing.T) {
	pay := func(g *recordtest.Gate, c ambit.Caller, times int) {
		for range times {
			g.Use(c, "pay", `{"to":"a","amount":1}`, "")
		}
	}
	findAndPay := func(rules string) func(*recordtest.Gate) {
		return func(g *recordtest.Gate) {
			c := g.Task(rules)
			g.Use(c, "find", `{}`, `["a"]`)
			pay(g, c, 1)
			g.Use(c, "pay", `{"to":"b","amount":1}`, "")
		}
	}
	secret := func(g *recordtest.Gate) { g.Use(recordtest.Alice(), "pay", `{"password":"hunter22"}`, "") }
	for name, c := range map[string]struct {
		was, is, scope string
		do             func(*recordtest.Gate)
		want           string
	}{
		"a narrower agent": {was: anyTool, is: "tools: [find]", do: findAndPay("mode: audit"), want: "1 same, -2 pay capability"},
		"a wider agent":    {was: "tools: [find]", is: anyTool, do: findAndPay("mode: audit"), want: "1 same, +2 pay capability"},
		"a window moves with the log": {was: anyTool, is: windowed, want: "4 same, -1 pay budget-spent", do: func(g *recordtest.Gate) {
			pay(g, recordtest.Alice(), 3)
			g.Now = g.Now.Add(11 * time.Minute)
			pay(g, recordtest.Alice(), 2)
		}},
		"a task's own from needs no results": {was: anyTool, is: anyTool, do: findAndPay(bound), want: "3 same"},
		"a candidate's from does":            {was: anyTool, is: anyTool, scope: bound, do: findAndPay("mode: audit"), want: "1 same, ?2 pay result-not-recorded"},
		"redacted":                           {was: anyTool, is: anyTool, scope: `tools: {pay: {args: {password: "[redacted]"}}}`, do: secret, want: "0 same, ?1 pay redacted"},
		"redacted, but denied by name":       {was: anyTool, is: "tools: [find]", do: secret, want: "0 same, -1 pay capability"},
		"what follows a redacted call": {
			was: anyTool, is: anyTool, scope: "tools: {pay: {open: true, max_calls: 1}}", want: "0 same, ?1 pay redacted, ?1 pay earlier-call-unknown",
			do: func(g *recordtest.Gate) { secret(g); pay(g, recordtest.Alice(), 1) },
		},
		"a candidate that asks": {was: anyTool, is: anyTool, scope: `{allow: [READ], tools: {pay: {open: true, always_ask: true}}}`, do: findAndPay("mode: audit"), want: "1 same, -2 pay approval-required"},
		"a candidate that stops": {
			was: anyTool, is: anyTool, scope: `{on_deny: stop, tools: {pay: {open: true}}}`, do: findAndPay("mode: audit"), want: "0 same, -2 pay revoked, -1 find tool-out-of-scope",
		},
		"a request about an MCP task is no call": {was: anyTool, is: "tools: [find]", want: "0 same, -1 pay capability", do: func(g *recordtest.Gate) {
			pay(g, recordtest.Alice(), 1)
			testkit.Must(g.Gate.RecordRequest(recordtest.Alice(), ambit.Call{Door: "gateway", Method: "tasks/get"}))(nil)
		}},
		"a holder's block stands": {was: anyTool, is: anyTool, scope: `allow: ["*"]`, want: "1 same", do: func(g *recordtest.Gate) {
			holder := g.Task("mode: audit")
			holder.Task.Blocks = append(holder.Task.Blocks, task.Block{Key: "holder", Scope: recordtest.Scope(t, "allow: [READ]")})
			pay(g, holder, 1)
		}},
		"a task whose start is lost": {was: anyTool, is: anyTool, want: "3 same", do: func(g *recordtest.Gate) {
			findAndPay(bound)(g)
			g.Entries = g.Entries[1:]
		}},
		"what no config decides stands": {was: anyTool, is: anyTool, want: "3 same", do: func(g *recordtest.Gate) {
			g.Gate.Refuse(recordtest.Alice(), ambit.Call{Name: "find"}, os.ErrInvalid)
			pay(g, recordtest.Alice().Unreadable(os.ErrInvalid), 1)
			c := g.Task("mode: audit")
			g.Now = g.Now.Add(2 * time.Hour)
			pay(g, c, 1)
		}},
		"an approval that was given holds": {was: anyTool, is: anyTool, scope: `tools: {pay: {open: true, always_ask: true}}`, want: "1 same", do: func(g *recordtest.Gate) {
			pay(g, recordtest.Alice(), 1)
			g.Entries[0].Approval = "given"
		}},
		"a default needs no rule": {was: anyTool, is: anyTool, scope: `tools: {pay: {args: {to: a}}}`, want: "1 same", do: func(g *recordtest.Gate) {
			pay(g, recordtest.Alice(), 1)
			first := g.Entries[0]
			call := g.Recorded(&first.Record)
			g.Entries, call.Defaults = nil, first.Arguments.Without("to")
			g.Gate.Authorize(context.Background(), recordtest.Alice(), call)
		}},
		"a second round spends nothing": {was: anyTool, is: windowed, want: "3 same", do: func(g *recordtest.Gate) {
			pay(g, recordtest.Alice(), 3)
			g.Entries[0].Outcome.Status = audit.StatusContinued
		}},
	} {
		t.Run(name, func(t *testing.T) {
			g := recordtest.New(t, recordtest.Config(t, t.TempDir(), configWith(c.was)))
			c.do(g)
			o := Options{Config: recordtest.Config(t, t.TempDir(), configWith(c.is))}
			if c.scope != "" {
				o.Scope = recordtest.Scope(t, c.scope)
			}
			if got := replayed(t, g.Entries, o).summary(); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestEarlierCallsSpendThoughTheyAreNotShown(t *testing.T) {
	g := recordtest.New(t, recordtest.Config(t, t.TempDir(), configWith(anyTool)))
	for range 3 {
		g.Now = g.Now.Add(time.Minute)
		g.Use(recordtest.Alice(), "pay", `{}`, "")
	}
	o := Options{Config: recordtest.Config(t, t.TempDir(), configWith(windowed)), Filter: audit.Filter{Since: g.Now}}
	if got, want := replayed(t, g.Entries, o).summary(), "0 same, -1 pay budget-spent"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestASupplierIsAskedOnceAndItsOutageIsNoChange(t *testing.T) {
	var asked atomic.Int64
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		w.WriteHeader(http.StatusInternalServerError)
	}))
	defer down.Close()
	g := recordtest.New(t, recordtest.Config(t, t.TempDir(), configWith(anyTool)))
	g.Use(recordtest.Alice(), "pay", `{}`, "")
	g.Use(recordtest.Alice(), "pay", `{}`, "")
	for _, kind := range []string{"roles", "capabilities"} {
		asked.Store(0)
		cfg := recordtest.Config(t, t.TempDir(), configWith(anyTool)+fmt.Sprintf("suppliers: {%s: {url: %q}}", kind, down.URL))
		if got := replayed(t, g.Entries, Options{Config: cfg}).summary(); got != "0 same, ?2 pay outage" || asked.Load() != 1 {
			t.Errorf("%s: got %s after %d requests", kind, got, asked.Load())
		}
	}
}

func TestGroupsAreBoundedAndPrintedAsText(t *testing.T) {
	var r Report
	for i := range 2 * maxGroups {
		r.add(&audit.Entry{Record: audit.Record{Tool: fmt.Sprint("\x1b[2J", i)}}, change{kind: newlyDenied})
	}
	var out strings.Builder
	testkit.NoError(t, r.Print(&out))
	if r.NewlyDenied.Count != 2*maxGroups || len(r.NewlyDenied.Groups) != maxGroups+1 || strings.Contains(out.String(), "\x1b") {
		t.Errorf("%d calls in %d groups: %.200q", r.NewlyDenied.Count, len(r.NewlyDenied.Groups), out.String())
	}
}

// A replay must foretell enforcement, and find nothing to change in what was enforced.
func TestReplayAgreesWithTheGate(t *testing.T) {
	open := recordtest.Config(t, t.TempDir(), withResults+configWith(anyTool))
	strict := recordtest.Config(t, t.TempDir(), withResults+configWith(windowed))
	testkit.Check(t, func(t *rapid.T) {
		watched, enforced := recordtest.New(t, open), recordtest.New(t, strict)
		callers := [][2]ambit.Caller{{watched.Task("mode: audit"), enforced.Task(bound)}, {watched.Task("mode: audit"), enforced.Task(bound)}}
		denials := 0
		for range rapid.IntRange(1, 19).Draw(t, "calls") {
			watched.Now = watched.Now.Add(time.Duration(rapid.IntRange(0, 3).Draw(t, "minutes")) * time.Minute)
			enforced.Now = watched.Now
			who, to := rapid.SampledFrom(callers).Draw(t, "task"), rapid.SampledFrom([]string{`"a"`, `"b"`}).Draw(t, "to")
			tool, arguments := "pay", fmt.Sprintf(`{"to":%s,"amount":%d}`, to, rapid.IntRange(0, 3).Draw(t, "amount"))
			if rapid.IntRange(0, 3).Draw(t, "tool") == 0 {
				tool = "find"
			}
			watched.Use(who[0], tool, arguments, "["+to+"]")
			if enforced.Use(who[1], tool, arguments, "["+to+"]") != "ok" {
				denials++
			}
		}
		r := replayed(t, watched.Entries, Options{Config: strict, Scope: recordtest.Scope(t, bound)})
		if r.NewlyDenied.Count != denials || r.Unchanged != r.Calls-denials {
			t.Fatalf("the gate denied %d, and the replay says %s", denials, r.summary())
		}
		if r := replayed(t, enforced.Entries, Options{Config: strict}); r.Unchanged != r.Calls || r.CarriedOver > 0 {
			t.Fatalf("under the same config: %s", r.summary())
		}
	})
}
