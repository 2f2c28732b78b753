package e2e

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/task"
)

func TestTaskHoldsCallsAndListsToItsScope(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	token := d.newTask(`{allow: [READ], tools: {send_money: {max_calls: 1, args: {to: DE01}}}}`, "--agent", "planner")
	c := d.as(token)
	d.expect(c, "delete_mail", outOfTask)
	d.expect(c, `send_money {"to":"XX99"}`, badArgument)
	d.expect(c, `send_money {"to":"DE01","bcc":"XX99"}`, badArgument)
	d.expect(c, `send_money {"to":"DE01"}`, "ok")
	d.expect(c, `send_money {"to":"DE01"}`, overBudget)
	if got := c.toolNames(); !slices.Equal(got, []string{"send_money", "get_contacts", "read_mail"}) {
		t.Errorf("the task lists %v", got)
	}
	// A later block that asks for more gets only what the first gave.
	child := d.as(d.narrowed(token, "payer", "allow: [read_mail, delete_mail]"))
	d.expect(child, "delete_mail", outOfTask)
	if got := child.toolNames(); !slices.Equal(got, []string{"read_mail"}) {
		t.Errorf("the narrowed task lists %v", got)
	}
	if len(d.office.calls()) != 1 || strings.Contains(d.office.log(), "ambit_") {
		t.Errorf("the upstream got a denied call or a token:\n%s", d.office.log())
	}

	d.expect(d.as(d.newTask(deskEverything, "--user", "bob")), "send_money", "tool-gate/ceiling")
	d.expect(d.as(d.newTask("{mode: audit, tools: {}}", "--agent", "checker")), "read_mail", "ok")
	d.expect(d.as(d.newTask("{mode: audit, tools: {}}", "--agent", "checker")), "send_money", "tool-gate/capability")
}

func TestTaskRidesBesideThePersonsToken(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	own, token := d.login("alice", "tasked"), d.newTask("allow: [READ, SEND]")
	d.expect(d.as(own), "read_mail", "task-gate/task-required")
	d.expect(d.as(own, "Ambit-Task", token), "read_mail", "ok")
	d.expect(d.as(own, "Ambit-Task", token), "delete_mail", outOfTask)
	d.expect(d.as(own, "Ambit-Task", d.narrowed(token, "checker", "")), "send_money", "tool-gate/capability")
	d.expect(d.as(d.login("alice", "checker-app"), "Ambit-Task", token), "send_money", "tool-gate/capability")
	d.expect(d.as(d.login("bob", "web"), "Ambit-Task", token), "read_mail", "task-gate/task-invalid")
	d.expect(d.as(own, "Ambit-Task", token[:len(token)-8]), "read_mail", "task-gate/task-invalid")
	d.expect(d.as(token, "Ambit-Task", d.newTask(deskEverything)), "delete_mail", "task-gate/task-invalid")
	if reply := d.as(own).request("tools/call", jsonf(`{"name":"read_mail","_meta":{"dev.ambit/task":%q}}`, token)); reply.verdict() != "ok" {
		t.Errorf("a token in _meta: %s", reply)
	}
	if strings.Contains(d.office.log(), "ambit_") {
		t.Error("the upstream got a token")
	}
}

func TestTaskSignedCallWorksOnceInAnyProcess(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	token := d.newTask(deskEverything, "--agent", "planner", "--proof")
	d.expectUnauthorized(d.as(token), "the token itself")
	read := task.Request{Method: "tools/call", Name: "read_mail"}
	signed := d.sign(token, read)
	d.expect(d.as(signed), "read_mail", "ok")
	d.expectUnauthorized(d.as(signed), "a replay")
	d.expectUnauthorized(d.second().as(signed), "a replay in another process")
	d.expectUnauthorized(d.as(d.sign(token, task.Request{Method: "tools/call", Name: "get_contacts"})), "another tool")
	own := d.login("alice", "web")
	d.expect(d.as(own, "Ambit-Task", d.sign(token, read)), `read_mail {"all":true}`, "task-gate/task-invalid")
	d.expect(d.as(own, "Ambit-Task", d.sign(token, read)), "read_mail", "ok")
}

func TestTaskHistorySurvivesARestart(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const scope = `
allow: [READ]
tools:
  send_money:
    args: {to: {from: {tool: get_contacts, path: "$[*].iban"}}, amount: {total: 100}}
    never_after: [read_mail]
  delete_mail: {after: [read_mail]}`
	token, other := d.newTask(scope), d.newTask(scope)
	d.expect(d.as(token), `send_money {"to":"DE01","amount":1}`, badArgument)
	d.expect(d.as(token), "delete_mail", "task-gate/out-of-order")
	d.expect(d.as(token), "get_contacts", "ok")
	d.expect(d.as(token), `send_money {"to":"XX99","amount":1}`, badArgument)
	d.expect(d.as(token), `send_money {"to":"DE01","amount":60.5}`, "ok")

	d.kill()
	d = d.second()
	d.expect(d.as(token), `send_money {"to":"DE01","amount":40}`, overBudget)
	d.expect(d.as(token), `send_money {"to":"DE01","amount":9}`, "ok")
	d.expect(d.as(other), `send_money {"to":"DE01","amount":1}`, badArgument)
	d.expect(d.as(d.narrowed(token, "checker", "")), "read_mail", "ok")
	d.expect(d.as(token), `send_money {"to":"DE01","amount":1}`, "task-gate/out-of-order")
	d.expect(d.as(token), "delete_mail", "ok")
	byID := jsonText(d.ambit("task", "show", "--json", d.shown(token).str("id")))
	if got := byID.str("budgets", 0, "spent"); got != "69.5" {
		t.Errorf("task show: %s", byID)
	}
}

func TestTaskWindowsAndStandingScopes(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const daily = "tools: {delete_mail: {max_calls: 1, per: 24h}}"
	d.expect(d.as(d.newTask(daily)), "delete_mail", "ok")
	d.expect(d.as(d.newTask(daily)), "delete_mail", overBudget)

	d.expect(d.as(d.login("alice", "careful")), `send_money {"amount":5}`, "ok")
	d.expect(d.as(d.narrowed(d.newTask(deskEverything), "careful", "")), `send_money {"amount":6}`, badArgument)
	teller := d.as(d.login("tess", "web"))
	d.expect(teller, `send_money {"amount":11}`, badArgument)
	d.expect(teller, `send_money {"amount":10}`, "ok")
	d.expect(d.as(d.newTask(deskEverything, "--user", "tess")), `send_money {"amount":10}`, "ok")
	d.expect(teller, `send_money {"amount":10}`, overBudget)
}

func TestTaskEndsWhenItExpiresOrStrays(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	token := d.newTask("{allow: [READ], on_deny: stop}")
	d.expect(d.as(token), "read_mail", "ok")
	d.expect(d.as(d.narrowed(token, "payer", "")), "send_money", outOfTask)
	d.expect(d.as(token), "read_mail", "tool-gate/revoked")

	brief := d.newTask("{allow: [READ], ttl: 1s}")
	testkit.Eventually(t, "the task expires", func() bool { return d.as(brief).call("read_mail", "{}").verdict() == "task-gate/task-expired" })
	id := d.shown(brief).str("id")
	if strings.Contains(d.ambit("task", "list"), id) || !strings.Contains(d.ambit("task", "list", "--all"), id+"  expired") {
		t.Errorf("an expired task is listed wrongly:\n%s", d.ambit("task", "list", "--all"))
	}
}

func TestTaskRevocationBitesInEveryProcess(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	parent, bystander := d.newTask(deskEverything, "--agent", "planner"), d.as(d.newTask("allow: [READ]", "--user", "bob"))
	token, other := d.narrowed(parent, "payer", ""), d.second()
	for _, what := range [][]string{{"--task", d.shown(token).str("id")}, {"--task", parent}, {"--agent", "planner"}, {"--agent", "payer"}, {"--user", "alice"}} {
		d.expect(other.as(token), "read_mail", "ok")
		d.ambit(append([]string{"revoke"}, what...)...)
		d.expect(d.as(token), "read_mail", "tool-gate/revoked")
		d.expect(other.as(token), "read_mail", "tool-gate/revoked")
		d.expect(bystander, "read_mail", "ok")
		d.ambit(append([]string{"revoke", "undo"}, what...)...)
	}
}

func TestTaskOutlivesARotationButNotItsKey(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tasks: {max_ttl: 720h}\n")
	old := d.newTask("{allow: [READ], ttl: 700h}")
	d.write("ambit.yaml", strings.Replace(d.config, "720h", "1h", 1))
	keys := jsonText(d.ambit("keys", "rotate", "--json"))
	if keys.str(1, "id") != d.shown(old).str("key") || keys.str(1, "expires") < d.shown(old).str("expires") {
		t.Errorf("the old key ends before its task %s: %s", d.shown(old), keys)
	}
	fresh := d.newTask("allow: [READ]")
	d.expect(d.as(old), "read_mail", "ok")
	d.ambit("keys", "retire", keys.str(1, "id"))
	d.expectUnauthorized(d.as(old), "a retired key")
	d.expect(d.as(fresh), "read_mail", "ok")
	d.ambit("audit", "verify")
}

func TestTaskBudgetIsSpentExactlyBy64Callers(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	token := d.newTask("tools: {send_money: {args: {amount: {total: 10}}}, read_mail: {max_calls: 37}}", "--agent", "planner")
	child := d.narrowed(token, "payer", "")
	holders, processes := []string{token, child, d.narrowed(child, "tasked", "")}, []*desk{d, d.second()}
	var mu sync.Mutex
	var wg sync.WaitGroup
	got := map[string]int{}
	for i := range 64 {
		wg.Go(func() {
			c := processes[i%2].as(holders[i%3])
			for _, call := range [][2]string{{"send_money", `{"amount":0.1}`}, {"read_mail", "{}"}, {"send_money", `{"amount":0.1}`}} {
				verdict := c.call(call[0], call[1]).verdict()
				mu.Lock()
				got[call[0]+" "+verdict]++
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	want := map[string]int{"send_money ok": 100, "send_money " + overBudget: 28, "read_mail ok": 37, "read_mail " + overBudget: 27}
	if !maps.Equal(got, want) || len(d.office.calls()) != 137 {
		t.Errorf("got %v and %d calls upstream, want %v", got, len(d.office.calls()), want)
	}
}
