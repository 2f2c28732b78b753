package ambit_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/state"
)

var (
	someTools  = []string{"get_balance", "fetch_url", "send_money"}
	someAgents = []string{"billing", "helper", "verifier"}
)

func subset(t *rapid.T, of []string) []string {
	chosen := []string{}
	for _, s := range of {
		if rapid.IntRange(0, 3).Draw(t, s) > 0 {
			chosen = append(chosen, s)
		}
	}
	return chosen
}

// drawScope always has a way through for the calls that drawCall makes, for each tool that it lists.
func drawScope(t *rapid.T, mode string) string {
	var entries []string
	for _, tool := range subset(t, someTools) {
		entries = append(entries, fmt.Sprintf("%s: {args: {amount: {max: %d}}}", tool, rapid.IntRange(0, 9).Draw(t, "max")))
	}
	return fmt.Sprintf("{mode: %s, tools: {%s}}", mode, strings.Join(entries, ", "))
}

func drawCall(t *rapid.T) ambit.Call {
	return callOf(fmt.Sprintf(`%s {"amount":%d}`, rapid.SampledFrom(someTools).Draw(t, "tool"), rapid.IntRange(0, 9).Draw(t, "amount")))
}

// drawGate returns a gate in which alice's role and each agent's profile are random.
func drawGate(t *rapid.T, outer *testing.T, engine policy.Engine, edits ...func(*ambit.Config)) *fixture {
	categories := []string{"READ", "SEND"}
	return newFixture(outer, append([]func(*ambit.Config){func(c *ambit.Config) {
		c.Policy = engine
		c.Roles["owner"] = ambit.Role{Allow: map[string][]string{"*": subset(t, categories)}}
		for _, name := range someAgents {
			agent := ambit.Agent{Capability: &ambit.Capability{
				Tools: subset(t, someTools), MaxRisk: rapid.SampledFrom([]string{"high", "high", "medium", "low"}).Draw(t, "risk"),
			}}
			if rapid.IntRange(0, 3).Draw(t, "standing") == 0 {
				agent.Scope = mustScope(outer, drawScope(t, "strict"))
			}
			c.Agents[name] = agent
		}
		c.AgentGate = rapid.SampledFrom([]ambit.AgentGate{ambit.AgentGateEnforce, ambit.AgentGateAudit, ambit.AgentGateOff}).Draw(t, "agent_gate")
	}}, edits...)...)
}

func sharedEngine(t *testing.T) policy.Engine {
	vocabulary, _ := policy.NewVocabulary(nil)
	engine, err := policy.NewEmbedded(vocabulary, nil)
	testkit.NoError(t, err)
	return engine
}

func TestNothingEverWidens(t *testing.T) {
	engine := sharedEngine(t)
	testkit.Check(t, func(rt *rapid.T) {
		f := drawGate(rt, t, engine)
		token := f.start(drawScope(rt, rapid.SampledFrom([]string{"strict", "audit"}).Draw(rt, "mode")))
		// Each caller is the one before it with a hop, a task or a block added.
		callers := []ambit.Caller{alice, alice.Through("billing"), f.holder(token)}
		for range rapid.IntRange(1, 3).Draw(rt, "blocks") {
			token = f.narrow(token, rapid.SampledFrom(someAgents).Draw(rt, "agent"), drawScope(rt, "strict"))
			callers = append(callers, f.holder(token))
		}
		callers = append(callers, f.holder(token).Asserting("verifier"))
		for range 10 {
			call, refused := drawCall(rt), false
			for i, caller := range callers {
				if f.Authorize(ctx, caller, call).Allowed() && refused {
					rt.Fatalf("caller %d may call %s, which the one before may not", i, call.Name)
				}
				refused = f.last().Decision != "allow"
			}
		}
	})
}

func TestAuditModeLiftsOnlyItsOwnBlock(t *testing.T) {
	engine := sharedEngine(t)
	testkit.Check(t, func(rt *rapid.T) {
		f, child := drawGate(rt, t, engine), drawScope(rt, "strict")
		audited := f.holder(f.narrow(f.start(drawScope(rt, "audit")), "helper", child))
		unscoped := f.holder(f.narrow(f.start(`allow: ["*"]`), "helper", child))
		for range 10 {
			call := drawCall(rt)
			if got, want := codeOf(f.Authorize(ctx, audited, call)), codeOf(f.Authorize(ctx, unscoped, call)); got != want {
				rt.Fatalf("%s: %s in audit mode, %s with no rules there", call.Name, got, want)
			}
		}
	})
}

func TestListExplainAndCallAgree(t *testing.T) {
	engine := sharedEngine(t)
	testkit.Check(t, func(rt *rapid.T) {
		f := drawGate(rt, t, engine)
		caller := alice.Through(subset(rt, someAgents)...)
		if rapid.Bool().Draw(rt, "task") {
			caller = f.holder(f.start(drawScope(rt, "strict"))).Asserting(subset(rt, someAgents)...)
		}
		for _, tool := range someTools {
			call := callOf(tool + ` {"amount":0}`)
			listed, _ := f.Filter(ctx, caller, []ambit.Call{{Name: tool}})
			explained, called := f.Explain(ctx, caller, call), f.Authorize(ctx, caller, call)
			if listed[0] != called.Allowed() || codeOf(explained) != codeOf(called) {
				rt.Fatalf("%s: listed %v, explained as %s, called as %s", tool, listed[0], codeOf(explained), codeOf(called))
			}
			if reach := f.Survey(ctx, caller, []ambit.Call{{Name: tool}})[0]; (reach.Code == "" || reach.Waived) != listed[0] {
				rt.Fatalf("%s: listed %v, but surveyed as %+v", tool, listed[0], reach)
			}
		}
	})
}

type failingStore struct {
	state.Store
	reads, writes *bool
}

var errDown = errors.New("down")

func (s failingStore) Revoked(ctx context.Context, c state.Caller) (*state.Revocation, error) {
	if *s.reads {
		return nil, errDown
	}
	return s.Store.Revoked(ctx, c)
}

func (s failingStore) Mark(ctx context.Context, owner, fact string, expires time.Time) (bool, error) {
	if *s.writes {
		return false, errDown
	}
	return s.Store.Mark(ctx, owner, fact, expires)
}

func (s failingStore) Note(ctx context.Context, owner string, facts []string, expires time.Time) error {
	if *s.writes {
		return errDown
	}
	return s.Store.Note(ctx, owner, facts, expires)
}

func (s failingStore) Update(ctx context.Context, principal string, fn func(state.Tx) error) error {
	if *s.writes {
		return errDown
	}
	return s.Store.Update(ctx, principal, fn)
}

func TestACallThatCannotBeNotedIsDenied(t *testing.T) {
	var reads, writes bool
	f := newFixture(t, func(c *ambit.Config) { c.State = failingStore{c.State, &reads, &writes} })
	token := f.start("tools: {send_money: {open: true}, fetch_url: {open: true}}")
	narrowed := f.holder(f.narrow(token, "billing", "tools: {send_money: {open: true, never_after: [fetch_url]}}"))
	writes = true
	f.expect(f.holder(token), "fetch_url", ambit.CodeStateUnavailable)
	writes = false
	f.expect(narrowed, "send_money", allowed)
	f.expect(f.holder(token), "fetch_url", allowed)
	f.expect(narrowed, "send_money", ambit.CodeOutOfOrder)
}

// Whatever fails denies, the next call is judged afresh, and each allowed call has its record first.
func TestEveryFailureDeniesAndNoGrantIsKept(t *testing.T) {
	engine := sharedEngine(t)
	testkit.Check(t, func(rt *rapid.T) {
		var roles, capabilities, reads, writes, checks, unrecorded bool
		failing := func(down *bool) error {
			if *down {
				return errDown
			}
			return nil
		}
		f := newFixture(t, func(c *ambit.Config) {
			c.Policy, c.State = engine, failingStore{c.State, &reads, &writes}
			c.RolesOf = func(context.Context, string) ([]string, error) { return nil, failing(&roles) }
			c.CapabilityOf = func(context.Context, string) (*ambit.Capability, error) {
				return anyTool("high"), failing(&capabilities)
			}
			c.Checks = []ambit.Check{func(context.Context, ambit.Caller, ambit.Call) error {
				if checks {
					panic("a bug")
				}
				return nil
			}}
		})
		caller := f.holder(f.start("tools: {send_money: {max_calls: 100}}"))
		for range 20 {
			healthy := true
			for _, down := range []*bool{&roles, &capabilities, &reads, &writes, &checks, &unrecorded} {
				*down = rapid.IntRange(0, 7).Draw(rt, "down") == 7
				healthy = healthy && !*down
			}
			f.broken.Store(unrecorded)
			d := f.Authorize(ctx, caller, callOf("send_money"))
			if d.Allowed() != healthy || healthy && f.last().ID != d.ID {
				rt.Fatalf("healthy: %v; the call: %s", healthy, codeOf(d))
			}
		}
	})
}
