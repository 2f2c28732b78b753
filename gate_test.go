package ambit_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

func TestEveryHopMustPass(t *testing.T) {
	f := newFixture(t)
	f.expect(alice.Through("billing"), "send_money", allowed)
	for _, chain := range [][]string{{"billing", "verifier"}, {"verifier", "billing"}} {
		if d := f.expect(alice.Through(chain...), "send_money", ambit.CodeCapability); d.Denial.Agent != "verifier" {
			t.Errorf("%v: the denial names %q", chain, d.Denial.Agent)
		}
	}
	f.expect(alice.Through("stranger"), "get_balance", ambit.CodeCapability)
	f.expect(ambit.Caller{Principal: "bob"}.Through("billing"), "send_money", ambit.CodeCeiling)
	f.expect(ambit.Caller{Principal: "nobody"}, "get_balance", ambit.CodeCeiling)
	f.expect(ambit.Caller{Principal: "nobody", Roles: []string{"reader"}}, "get_balance", allowed)
	f.expect(alice, "unheard_of", ambit.CodeToolUndeclared)
}

func TestUnreadableCallerIsNeverAPerson(t *testing.T) {
	f := newFixture(t, func(c *ambit.Config) { c.MaxChain = 2 })
	for _, caller := range []ambit.Caller{
		{}, alice.Through("alice"), alice.Asserting(""), alice.Through("billing", "helper", "verifier"), alice.Unreadable(errors.New("bad claim")),
	} {
		f.expect(caller, "get_balance", ambit.CodeIdentityUnreadable)
		if listed, _ := f.Filter(ctx, caller, []ambit.Call{callOf("get_balance")}); listed[0] || caller.IsPerson() {
			t.Errorf("%+v is shown a tool, or is a person", caller)
		}
	}
}

func TestSuppliersAreReadOncePerRequest(t *testing.T) {
	var reads atomic.Int32
	var capability *ambit.Capability
	var outage error
	f := newFixture(t, func(c *ambit.Config) {
		c.CapabilityOf = func(context.Context, string) (*ambit.Capability, error) {
			reads.Add(1)
			return capability, outage
		}
	})
	agent := alice.Through("remote")

	capability = anyTool("high")
	f.expect(agent, "send_money", allowed)
	f.expect(alice.Through("verifier"), "send_money", ambit.CodeCapability)
	if _, err := f.Filter(ctx, agent, []ambit.Call{callOf("get_a"), callOf("get_b")}); err != nil || reads.Load() != 3 {
		t.Errorf("%d reads for three requests (%v)", reads.Load(), err)
	}

	capability = nil
	empty, emptyCode := f.expect(agent, "get_balance", ambit.CodeCapability), f.last().Code
	capability, outage = anyTool("high"), errors.New("down")
	down, downCode := f.expect(agent, "get_balance", ambit.CodeCapability), f.last().Code
	if empty.Denial.Error() != down.Denial.Error() || emptyCode == downCode {
		t.Errorf("the caller read %q and %q; the log has %s and %s", empty.Denial, down.Denial, emptyCode, downCode)
	}
}

func TestRoleOutageDeniesButMayList(t *testing.T) {
	for _, unfiltered := range []bool{false, true} {
		f := newFixture(t, func(c *ambit.Config) {
			c.RolesOf = func(context.Context, string) ([]string, error) { panic("no directory") }
			c.ListAllOnOutage = unfiltered
		})
		f.expect(alice, "get_balance", ambit.CodeCeilingUnavailable)
		listed, err := f.Filter(ctx, alice, []ambit.Call{callOf("get_balance"), callOf("undeclared")})
		if err == nil || listed[0] != unfiltered || listed[1] || f.MayUse(ctx, alice, callOf("get_balance")) {
			t.Errorf("unfiltered=%v: listed %v (%v)", unfiltered, listed, err)
		}
	}
}

func TestAPanicWhileJudgingIsARecordedDenial(t *testing.T) {
	f := newFixture(t, func(c *ambit.Config) { c.State = struct{ state.Store }{} })
	f.expect(alice, "get_balance", ambit.CodePolicyUnavailable)
	if r := f.last(); r.Decision != audit.Deny || r.Code != string(ambit.CodePolicyUnavailable) {
		t.Errorf("recorded %+v", r)
	}
}

func TestAgentGateLiftsOnlyCapabilities(t *testing.T) {
	for mode, wouldDeny := range map[ambit.AgentGate]int{ambit.AgentGateAudit: 1, ambit.AgentGateOff: 0} {
		f := newFixture(t, func(c *ambit.Config) {
			c.AgentGate = mode
			c.Agents["verifier"] = ambit.Agent{Capability: anyTool("low"), Scope: mustScope(t, "{allow: [READ, SEND], deny: [fetch_url]}")}
		})
		if d := f.expect(alice.Through("verifier"), "send_money", allowed); len(d.Would) != wouldDeny {
			t.Errorf("mode %d would deny %v", mode, d.Would)
		}
		f.expect(alice.Through("verifier"), "fetch_url", ambit.CodeToolOutOfScope)
		f.expect(ambit.Caller{Principal: "bob"}.Through("verifier"), "send_money", ambit.CodeCeiling)
	}
}

func TestOneGrantingRoleMustPass(t *testing.T) {
	limit := func(most int) ambit.Role {
		return ambit.Role{Allow: everything, Scope: mustScope(t, fmt.Sprintf("tools: {send_money: {args: {amount: {max: %d}}}}", most))}
	}
	f := newFixture(t, func(c *ambit.Config) { c.Roles["junior"], c.Roles["senior"] = limit(10), limit(100) })
	holding := func(roles ...string) ambit.Caller { return ambit.Caller{Principal: "dan", Roles: roles} }
	f.expect(holding("junior", "reader"), `send_money {"amount":50}`, ambit.CodeArgumentOutOfScope)
	f.expect(holding("junior", "senior"), `send_money {"amount":50}`, allowed)
	f.expect(holding("junior", "senior"), `send_money {"amount":500}`, ambit.CodeArgumentOutOfScope)
	f.expect(holding("junior", "owner"), `send_money {"amount":500}`, allowed)
}

func TestUnrecordedCallIsDenied(t *testing.T) {
	f := newFixture(t)
	f.broken.Store(true)
	f.expect(alice, "get_balance", ambit.CodeStateUnavailable)
	if _, _, err := f.StartTask(ctx, alice, ambit.TaskRequest{Scope: mustScope(t, "allow: [READ]")}); err == nil {
		t.Error("a task started with no record")
	}
	f.broken.Store(false)
	d := f.expect(alice.Through("billing").Asserting("helper"), `get_balance {"password":"hunter2hunter2"}`, allowed)
	testkit.NoError(t, d.Finish(ctx, ambit.Outcome{Status: audit.StatusOK}))
	r := f.last()
	if fmt.Sprint(r.Chain, r.Asserted) != "[billing helper] [helper]" || r.Rule != "roles.owner" ||
		strings.Contains(string(r.Arguments.JSON()), "hunter2") || f.outcomes[r.ID].Status != audit.StatusOK {
		t.Errorf("recorded %+v with %+v", r, f.outcomes)
	}
}

func TestRevocationBitesAtOnce(t *testing.T) {
	for _, subject := range []state.Subject{state.SubjectUser, state.SubjectAgent, state.SubjectTask} {
		f := newFixture(t)
		caller := f.holder(f.narrow(f.start("allow: [READ]"), "helper", ""))
		f.expect(caller, "get_balance", allowed)
		id := map[state.Subject]string{state.SubjectUser: "alice", state.SubjectAgent: "billing", state.SubjectTask: caller.TaskID()}[subject]
		testkit.NoError(t, f.state.Revoke(ctx, state.Revocation{Subject: subject, ID: id}))
		f.expect(caller, "get_balance", ambit.CodeRevoked)
		f.expect(ambit.Caller{Principal: "bob"}, "get_balance", allowed)
	}
}
