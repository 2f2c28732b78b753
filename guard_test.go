package ambit_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

func echo(_ context.Context, in any) (any, error) { return in, nil }

// try makes a guarded call, and returns its code.
func (f *fixture) try(ctx context.Context, tool string, in any, checks ...ambit.Check) ambit.Code {
	_, err := ambit.Guard(f.Gate, tool, echo, checks...)(ctx, in)
	if denial, ok := errors.AsType[*ambit.Denial](err); ok {
		return denial.Code
	} else if err != nil {
		return "error"
	}
	return allowed
}

func (f *fixture) scoped(ctx context.Context, yaml string) context.Context {
	f.t.Helper()
	ctx, err := f.WithScope(ctx, mustScope(f.t, yaml))
	testkit.NoError(f.t, err)
	return ctx
}

func TestContextOnlyNarrows(t *testing.T) {
	f := newFixture(t)
	person := ambit.WithCaller(ctx, alice)
	readOnly, anything := f.scoped(person, "allow: [READ]"), f.scoped(person, "allow: ['*']")
	refuse := func(context.Context, ambit.Caller, ambit.Call) error { return errors.New("no") }
	unstarted, err := f.WithScope(ambit.WithAgent(person, "billing"), mustScope(t, "allow: ['*']"))
	if err == nil {
		t.Error("an agent started a task")
	}
	for name, row := range map[string]struct {
		ctx  context.Context
		want ambit.Code
	}{
		"seeded":              {person, allowed},
		"seeded twice":        {ambit.WithCaller(person, alice), allowed},
		"unseeded":            {ctx, ambit.CodeIdentityUnreadable},
		"only an agent":       {ambit.WithAgent(ctx, "billing"), ambit.CodeIdentityUnreadable},
		"agent, then person":  {ambit.WithCaller(ambit.WithAgent(ctx, "verifier"), alice), ambit.CodeCapability},
		"hop dropped":         {ambit.WithCaller(ambit.WithAgent(person, "verifier"), alice), ambit.CodeCapability},
		"bad hop dropped":     {ambit.WithCaller(ambit.WithAgent(person, ""), alice), ambit.CodeIdentityUnreadable},
		"another person":      {ambit.WithCaller(ambit.WithCaller(ctx, ambit.Caller{Principal: "bob"}), alice), ambit.CodeIdentityUnreadable},
		"role added":          {ambit.WithCaller(ambit.WithCaller(ctx, ambit.Caller{Principal: "bob"}), ambit.Caller{Principal: "bob", Roles: []string{"owner"}}), ambit.CodeCeiling},
		"task dropped":        {ambit.WithCaller(readOnly, alice), ambit.CodeToolOutOfScope},
		"task swapped":        {ambit.WithCaller(readOnly, ambit.CallerFrom(anything)), ambit.CodeTaskInvalid},
		"wider scope on top":  {f.scoped(readOnly, "allow: ['*']"), ambit.CodeToolOutOfScope},
		"parent task back":    {ambit.WithCaller(f.scoped(anything, "allow: [READ]"), ambit.CallerFrom(anything)), ambit.CodeToolOutOfScope},
		"check dropped":       {ambit.WithCaller(ambit.WithChecks(person, refuse), alice), ambit.CodePolicy},
		"scope error ignored": {unstarted, ambit.CodeTaskInvalid},
	} {
		if got := f.try(row.ctx, "send_money", nil); got != row.want {
			t.Errorf("%s: got %s, want %s", name, got, row.want)
		}
	}
}

func TestNoSeedingLosesAHop(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		ctx, agents := ambit.WithCaller(ctx, alice), rapid.SampledFrom([]string{"a", "b", "c", "d"})
		var want []string
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			agent := agents.Draw(t, "agent")
			if rapid.Bool().Draw(t, "seed") {
				ctx = ambit.WithCaller(ctx, alice.Through(agent))
			} else {
				ctx = ambit.WithAgent(ctx, agent)
			}
			if !slices.Contains(want, agent) {
				want = append(want, agent)
			}
		}
		if got := ambit.CallerFrom(ctx).Agents(); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestConcurrentSubAgentsKeepTheirOwnHop(t *testing.T) {
	f := newFixture(t)
	// Spare capacity is what a careless append would share.
	chain := append(make([]ambit.Hop, 0, 8), ambit.Hop{Agent: "billing", Verified: true})
	parent := ambit.WithCaller(ctx, ambit.Caller{Principal: "alice", Chain: chain})
	var entered, done sync.WaitGroup
	entered.Add(32)
	for i := range 32 {
		agent, want := "helper", allowed
		if i%2 == 0 {
			agent, want = "verifier", ambit.CodeCapability
		}
		done.Go(func() {
			got, _ := ambit.SubAgent(agent, func(ctx context.Context, _ any) (string, error) {
				entered.Done()
				entered.Wait()
				return fmt.Sprint(ambit.CallerFrom(ctx).Agents(), f.try(ctx, "send_money", nil)), nil
			})(parent, nil)
			if want := fmt.Sprint([]string{"billing", agent}, want); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
	done.Wait()
	if got := f.try(parent, "send_money", nil); got != allowed {
		t.Errorf("the parent got %s", got)
	}
}

func TestChecksOnlyDeny(t *testing.T) {
	pass := func(context.Context, ambit.Caller, ambit.Call) error { return nil }
	f := newFixture(t, func(c *ambit.Config) { c.Checks = []ambit.Check{pass} })
	person := ambit.WithCaller(ctx, alice)
	for want, got := range map[ambit.Code]ambit.Code{
		allowed:                     f.try(person, "send_money", nil, pass),
		ambit.CodeCapability:        f.try(ambit.WithAgent(person, "verifier"), "send_money", nil, pass),
		ambit.CodePolicy:            f.try(person, "send_money", nil, pass, func(context.Context, ambit.Caller, ambit.Call) error { return errors.New("no") }),
		ambit.CodePolicyUnavailable: f.try(person, "send_money", nil, func(context.Context, ambit.Caller, ambit.Call) error { panic(ambit.ErrAbort) }),
		"error":                     f.try(person, "send_money", nil, func(context.Context, ambit.Caller, ambit.Call) error { return ambit.ErrAbort }),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestGuardJudgesTheInputAsJSON(t *testing.T) {
	f := newFixture(t)
	person := ambit.WithCaller(ctx, alice)
	type options struct {
		Wait  time.Duration `json:"wait"`
		Count int           `json:"count,omitempty"`
		Text  string
	}
	for _, row := range []struct {
		in   any
		want string
	}{
		{options{Wait: 5, Text: "a<b"}, `{"wait":5,"Text":"a<b"}`}, {"text", `{"input":"text"}`}, {(*options)(nil), `{}`},
		{json.RawMessage(`{"n": 12345678901234567890}`), `{"n":12345678901234567890}`},
		{json.RawMessage(`{"n":1,"n":2}`), ""}, {options{Text: "\xff"}, ""}, {func() {}, ""},
	} {
		code := f.try(person, "get_x", row.in)
		if r := f.last(); row.want == "" && (code != "error" || r.Code != "malformed") || row.want != "" && string(r.Arguments.JSON()) != row.want {
			t.Errorf("%#v: %s, recorded as %s %s", row.in, code, r.Code, r.Arguments.JSON())
		}
	}
}

func TestGuardRecordsHowTheToolEnded(t *testing.T) {
	f := newFixture(t)
	task := f.scoped(ambit.WithCaller(ctx, alice), "tools: {get_x: {}, send_money: {after: [get_x]}}")
	for want, tool := range map[string]func(context.Context, any) (any, error){
		audit.StatusError:     func(context.Context, any) (any, error) { return nil, errors.New("broken") },
		audit.StatusCancelled: func(context.Context, any) (any, error) { return nil, context.Canceled },
		audit.StatusFailed:    func(context.Context, any) (any, error) { panic("boom") },
	} {
		func() {
			defer func() {
				if got := recover(); (got == "boom") != (want == audit.StatusFailed) {
					t.Errorf("%s: recovered %v", want, got)
				}
			}()
			_, _ = ambit.Guard(f.Gate, "get_x", tool)(task, nil)
		}()
		if got := f.outcomes[f.last().ID].Status; got != want || f.try(task, "send_money", nil) != ambit.CodeOutOfOrder {
			t.Errorf("got %s, want %s and no success", got, want)
		}
	}
	if f.try(task, "get_x", nil) != allowed || f.try(task, "send_money", nil) != allowed {
		t.Error("a success was not noted")
	}
}

func TestDirResolvesLinks(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "out")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	f := newFixture(t, func(c *ambit.Config) { c.Dir = dir })
	task := f.scoped(ambit.WithCaller(ctx, alice), `tools: {get_file: {args: {input: {path: "**"}}}}`)
	if in, out := f.try(task, "get_file", "a"), f.try(task, "get_file", "out/a"); in != allowed || out != ambit.CodeArgumentOutOfScope {
		t.Errorf("inside: %s; through a link: %s", in, out)
	}
}

func TestAYesLastsTenMinutesFromWhenItIsGiven(t *testing.T) {
	for _, row := range []struct {
		answered, used time.Duration
		want           ambit.Code
	}{
		{9 * time.Minute, 9 * time.Minute, allowed},
		{9 * time.Minute, 10 * time.Minute, ambit.CodeApprovalRequired},
		{10 * time.Minute, 0, ambit.CodeApprovalRequired},
	} {
		now := time.Now()
		f := newFixture(t, func(c *ambit.Config) { c.Now = func() time.Time { return now } })
		task := f.scoped(ambit.WithCaller(ctx, alice), "tools: {send_money: {always_ask: true}}")
		pending := f.expect(ambit.CallerFrom(task), "send_money", ambit.CodeApprovalRequired).Denial.Pending
		if f.Approve(ctx, alice.Through("billing"), pending, true) == nil || f.last().Decision != audit.Deny {
			t.Error("an agent's answer was taken, or not recorded")
		}
		now = now.Add(row.answered)
		if err := f.Approve(ctx, alice, pending, true); errors.Is(err, state.ErrNotPending) != (row.answered == 10*time.Minute) {
			t.Errorf("%+v: %v", row, err)
		}
		if now = now.Add(row.used); f.try(task, "send_money", nil) != row.want {
			t.Errorf("%+v: got %s", row, f.last().Code)
		}
	}
}

// BenchmarkGuard varies one thing at a time. The usual call has two hops, 200 bytes, 100 tools and no scope.
func BenchmarkGuard(b *testing.B) {
	type input struct {
		payment
		Note string `json:"note"`
	}
	const entry = "{open: true, args: {to: dana, amount: {max: 100}}}, "
	for _, row := range []struct {
		name, scope       string
		hops, size, tools int
	}{
		{name: "usual"}, {name: "1 hop", hops: 1}, {name: "8 hops", hops: 8},
		{name: "10 KB", size: 10_000}, {name: "100 KB", size: 100_000},
		{name: "1,000 tools", tools: 1000}, {name: "10,000 tools", tools: 10_000},
		{name: "scope of 10", scope: testkit.Numbered("tool%d: "+entry, 9) + "send_money: " + entry},
		{name: "scope of 100", scope: testkit.Numbered("tool%d: "+entry, 99) + "send_money: " + entry},
		{name: "scope of 1,000", scope: testkit.Numbered("tool%d: "+entry, 999) + "send_money: " + entry},
		{name: "scope of 100 patterns", scope: testkit.Numbered("tool%d_*: "+entry, 99) + "s*: " + entry},
		{name: "scope of 1,000 patterns", scope: testkit.Numbered("tool%d_*: "+entry, 999) + "s*: " + entry},
		{name: "one of 1,000", scope: "send_money: {open: true, args: {to: {one_of: [" + testkit.Numbered("payee%d, ", 999) + "dana]}}}"},
		{name: "one of 10,000", scope: "send_money: {open: true, args: {to: {one_of: [" + testkit.Numbered("payee%d, ", 9999) + "dana]}}}"},
	} {
		b.Run(row.name, func(b *testing.B) {
			hops := strings.Fields(testkit.Numbered("agent%d ", cmp.Or(row.hops, 2)))
			f := newFixture(b, func(c *ambit.Config) {
				c.Audit = audit.Func(func(*audit.Record) error { return nil })
				for i := range cmp.Or(row.tools, 100) {
					c.Tools[fmt.Sprint("tool", i)] = c.Tools["fetch_url"]
				}
				for _, agent := range hops {
					c.Agents[agent] = c.Agents["billing"]
				}
			})
			ctx := ambit.WithCaller(ctx, alice)
			if row.scope != "" {
				ctx = f.scoped(ctx, "tools: {"+row.scope+"}")
			}
			for _, agent := range hops {
				ctx = ambit.WithAgent(ctx, agent)
			}
			guarded := ambit.Guard(f.Gate, "send_money", func(context.Context, input) (string, error) { return "paid", nil })
			in := input{payment{"dana", 20}, strings.Repeat("for lunch ", cmp.Or(row.size, 160)/10)}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := guarded(ctx, in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
