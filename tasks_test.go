package ambit_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

func TestBudgetsBelongToTheBlockThatSetThem(t *testing.T) {
	f := newFixture(t)
	const budget = "tools: {send_money: {args: {amount: {total: 100}}}}"
	token := f.start(budget)
	first, second := f.holder(f.narrow(token, "helper", budget)), f.holder(f.narrow(token, "helper", "allow: [SEND]"))
	f.expect(first, `send_money {"amount":60}`, allowed)
	f.expect(second, `send_money {"amount":60}`, ambit.CodeBudgetSpent)
	for range 2 {
		if d := f.Explain(ctx, second, callOf(`send_money {"amount":40}`)); !d.Allowed() {
			t.Fatalf("a denial or a dry run spent something: %s", d.Reason)
		}
	}
	f.expect(second, `send_money {"amount":40}`, allowed)
	f.expect(f.holder(token), `send_money {"amount":0.01}`, ambit.CodeBudgetSpent)
	f.expect(f.holder(f.start(budget)), `send_money {"amount":100}`, allowed)
}

func TestWindowOutlivesItsTask(t *testing.T) {
	f := newFixture(t)
	const window = "tools: {send_money: {max_calls: 2, per: 24h}}"
	f.expect(f.holder(f.narrow(f.start(window), "helper", window)), "send_money", allowed)
	f.expect(f.holder(f.start(window)), "send_money", allowed)
	f.expect(f.holder(f.start(window)), "send_money", ambit.CodeBudgetSpent)
}

func TestLaterBlockKnowsWhatCameBefore(t *testing.T) {
	f := newFixture(t)
	token := f.start("allow: [READ, SEND]")
	f.expect(f.holder(token), "fetch_url", allowed)
	f.expect(f.holder(f.narrow(token, "helper", "tools: {send_money: {never_after: [fetch_*]}}")), "send_money", ambit.CodeOutOfOrder)
}

func TestTaskWithAnOldIDStillNotesItsCalls(t *testing.T) {
	now := time.Now()
	f := newFixture(t, func(c *ambit.Config) { c.Now, c.State = func() time.Time { return now }, nil })
	rules := mustScope(t, "{allow: [SEND], tools: {send_money: {never_after: [fetch_url]}}}")
	for range 2 {
		token, _, err := f.StartTask(ctx, alice, ambit.TaskRequest{ID: "weekly", Scope: rules})
		testkit.NoError(t, err)
		f.expect(f.holder(token), "send_money", allowed)
		f.expect(f.holder(token), "fetch_url", allowed)
		f.expect(f.holder(token), "send_money", ambit.CodeOutOfOrder)
		now = now.Add(7 * 24 * time.Hour)
	}
}

func TestOnlySuccessfulResultsBind(t *testing.T) {
	f := newFixture(t)
	const rules = `{allow: [READ], tools: {send_money: {after: [get_contacts], args: {to: {from: {tool: get_contacts, path: "$[*].iban"}}}}}}`
	caller := f.holder(f.start(rules))
	answer := func(status, result string) {
		d := f.expect(caller, "get_contacts", allowed)
		if err := d.Finish(ctx, ambit.Outcome{Status: status, Result: []byte(result)}); err != nil || !d.WantsResult() {
			t.Fatalf("Finish: %v; WantsResult: %v", err, d.WantsResult())
		}
	}
	answer(audit.StatusError, `[{"iban":"X"}]`)
	if f.Authorize(ctx, caller, callOf(`send_money {"to":"X"}`)).Allowed() {
		t.Fatal("a failed call's result was trusted")
	}
	answer(audit.StatusOK, `[{"iban":"A","note":"X"}]`)
	f.expect(caller, `send_money {"to":"A"}`, allowed)
	f.expect(caller, `send_money {"to":"X"}`, ambit.CodeArgumentOutOfScope)
	if f.Authorize(ctx, f.holder(f.start(rules)), callOf(`send_money {"to":"A"}`)).Allowed() {
		t.Error("another task saw the result")
	}
}

func TestContinuationSpendsOnceAndIsUsedOnce(t *testing.T) {
	f := newFixture(t)
	caller := f.holder(f.start("tools: {send_money: {max_calls: 1}}"))
	next := callOf("send_money")
	next.Continues = f.expect(caller, "send_money", allowed).ID
	if first, again := f.Authorize(ctx, caller, next), f.Authorize(ctx, caller, next); !first.Allowed() || codeOf(again) != ambit.CodeBudgetSpent {
		t.Errorf("the next round was %s, and its replay %s", codeOf(first), codeOf(again))
	}
}

func TestStopOnDeny(t *testing.T) {
	f := newFixture(t)
	token := f.start("{allow: [READ], on_deny: stop}")
	f.Explain(ctx, f.holder(token), callOf("send_money"))
	f.expect(f.holder(token), "get_balance", allowed)
	// The tool gate refuses first, yet the call has still left the scope.
	f.expect(f.holder(f.narrow(token, "verifier", "")), "send_money", ambit.CodeCapability)
	f.expect(f.holder(token), "get_balance", ambit.CodeRevoked)
}

func TestWhoMayStartATask(t *testing.T) {
	f := newFixture(t, func(c *ambit.Config) {
		c.Agents["planner"] = ambit.Agent{Capability: anyTool("low"), StartTasks: true, RequireTask: true}
	})
	request := ambit.TaskRequest{Agents: []string{"billing"}, Scope: mustScope(t, "allow: [READ, SEND]")}
	f.expect(alice.Through("planner"), "get_balance", ambit.CodeTaskRequired)
	token, _, err := f.StartTask(ctx, alice.Through("planner"), request)
	testkit.NoError(t, err)
	f.expect(f.holder(token), "get_balance", allowed)
	f.expect(f.holder(token), "send_money", ambit.CodeCapability)

	for _, caller := range []ambit.Caller{alice.Through("planner", "billing"), f.holder(token), {}} {
		if _, _, err := f.StartTask(ctx, caller, request); !errors.As(err, new(*ambit.Denial)) {
			t.Errorf("%v started a task (%v)", caller.Agents(), err)
		}
	}
	if _, _, err := f.StartTask(ctx, alice, ambit.TaskRequest{Scope: mustScope(t, "{allow: [READ], ttl: 2h}")}); err == nil {
		t.Error("a task outlives max_ttl")
	}
}

func TestTokenBesideACaller(t *testing.T) {
	f := newFixture(t)
	token := f.start("allow: [READ, SEND]")
	beside := func(caller ambit.Caller, token string) ambit.Caller {
		caller, _ = f.Present(ctx, caller, token, task.Request{})
		return caller
	}
	f.expect(beside(alice, token), "send_money", allowed)
	f.expect(beside(alice.Through("verifier"), token), "send_money", ambit.CodeCapability)
	f.expect(beside(ambit.Caller{Principal: "bob"}, token), "get_balance", ambit.CodeTaskInvalid)
	f.expect(beside(alice, token[:len(token)-4]), "get_balance", ambit.CodeTaskInvalid)

	child := f.narrow(token, "helper", "allow: [READ]")
	f.expect(beside(f.holder(token), child), "send_money", ambit.CodeToolOutOfScope)
	f.expect(beside(f.holder(child), token), "send_money", ambit.CodeTaskInvalid)

	over, err := task.Narrow(token, task.Narrowing{Expires: time.Now().Add(-time.Second)})
	testkit.NoError(t, err)
	f.expect(f.holder(over), "get_balance", ambit.CodeTaskExpired)
}

func TestSignedCallIsUsedOnce(t *testing.T) {
	f := newFixture(t)
	request := task.Request{Method: "tools/call", Name: "get_balance"}
	signed, err := task.Sign(f.start("allow: [READ]"), request, time.Now())
	testkit.NoError(t, err)
	for _, want := range []ambit.Code{allowed, ambit.CodeTaskInvalid} {
		caller, _ := f.Present(ctx, ambit.Caller{}, signed, request)
		f.expect(caller, "get_balance", want)
	}
}

func TestDelegatedTokenLastsOneCall(t *testing.T) {
	f := newFixture(t)
	caller := f.holder(f.start("allow: [READ, SEND]")).Asserting("verifier")
	expires := time.Now().Add(time.Minute)
	token, end, err := f.Delegate(caller, "helper", expires)
	testkit.NoError(t, err)
	other, _, _ := f.Delegate(caller, "helper", expires.Add(time.Microsecond))
	if got := fmt.Sprint(f.holder(token).Agents()); got != "[billing verifier helper]" {
		t.Errorf("the sub-agent's chain is %s", got)
	}
	f.expect(f.holder(token), "get_balance", allowed)
	testkit.NoError(t, end(ctx))
	f.expect(f.holder(token), "get_balance", ambit.CodeTaskExpired)
	f.expect(f.holder(f.narrow(token, "billing", "")), "get_balance", ambit.CodeTaskExpired)
	f.expect(f.holder(other), "get_balance", allowed)
}

func (f *fixture) decide(id string, status state.Status) {
	f.t.Helper()
	approval := f.approvals[id]
	approval.Status = status
	testkit.NoError(f.t, f.state.Update(ctx, "alice", func(tx state.Tx) error { return tx.PutApproval(&approval) }))
}

func TestApprovalIsForOneExactCall(t *testing.T) {
	f := newFixture(t)
	token := f.start("tools: {send_money: {args: {to: bob, amount: {max: 10}}, ask: {amount: {max: 100}}}}")
	caller := f.holder(token)
	f.expect(caller, `send_money {"to":"eve","amount":50}`, ambit.CodeArgumentOutOfScope)
	id := f.expect(caller, `send_money {"to":"bob","amount":50}`, ambit.CodeApprovalRequired).Denial.Approval
	if again := f.expect(caller, `send_money {"amount":50, "to":"bob"}`, ambit.CodeApprovalRequired); again.Denial.Approval != id {
		t.Error("the same call asked twice")
	}
	f.decide(id, state.Allowed)
	f.expect(caller, `send_money {"to":"bob","amount":51}`, ambit.CodeApprovalRequired)
	f.expect(f.holder(f.narrow(token, "helper", "")), `send_money {"to":"bob","amount":50}`, ambit.CodeApprovalRequired)
	f.expect(caller, `send_money {"to":"bob","amount":50}`, allowed)
	if f.last().Approval != id {
		t.Errorf("the record names approval %q", f.last().Approval)
	}
	f.expect(caller, `send_money {"to":"bob","amount":50}`, ambit.CodeApprovalRequired)

	for amount := 60; amount < 90; amount++ {
		f.expect(caller, fmt.Sprintf(`send_money {"to":"bob","amount":%d}`, amount), ambit.CodeApprovalRequired)
	}
	if len(f.approvals) > 12 {
		t.Errorf("an agent put %d requests to a person", len(f.approvals))
	}
}

func TestWhoMayApprove(t *testing.T) {
	f := newFixture(t)
	own, managers := &state.Approval{Principal: "alice"}, &state.Approval{Principal: "alice", Approvers: []string{"manager"}}
	carol := ambit.Caller{Principal: "carol"}
	for _, c := range []struct {
		who      ambit.Caller
		approval *state.Approval
		may      bool
	}{
		{alice, own, true},
		{carol, own, false},
		{alice.Through("billing"), own, false},
		{f.holder(f.start("allow: [READ]")), own, false},
		{carol, managers, true},
		{ambit.Caller{Principal: "bob"}, managers, false},
		{ambit.Caller{Principal: "alice", Roles: []string{"manager"}}, managers, false},
	} {
		if err := f.MayApprove(ctx, c.who, c.approval); (err == nil) != c.may {
			t.Errorf("%s %v on %v: %v", c.who.Principal, c.who.Agents(), c.approval.Approvers, err)
		}
	}
}
