package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const approvalScope = `
allow: [READ]
tools:
  pay: {open: true, args: {amount: {max: 10}}, ask: {amount: {max: 1000}}}
  wire: {open: true, always_ask: true, approvers: [manager]}
  ask: {open: true, always_ask: true}
`

// approvalProject holds agent `bot` to approvalScope. Alice and Carol are managers.
func approvalProject(t *testing.T, script mockScript, moreConfig ...string) (*project, *mock) {
	script.Tools = []string{"pay", "wire", "ask", "echo", "delete_all"}
	m := newMock(t, script)
	return newProject(t, map[string]string{"scope.yaml": approvalScope, "ambit.yaml": `
user: alice
roles: {staff: {allow: {"*": [READ, WRITE]}}, manager: {allow: {"*": [READ]}}}
principals: {alice: [staff, manager], bob: [staff], carol: [manager]}
agents: {bot: {tools: ["*"], categories: [READ], max_risk: high, scope: scope.yaml}}
upstreams:
` + m.upstream("bank", relayTools) + strings.Join(moreConfig, "\n")}), m
}

const needsApproval = "task-gate/approval-required"

func approvalIn(t *testing.T, reply jsonText) string {
	t.Helper()
	return wantVerdict(t, reply, needsApproval).denial().str("approval")
}

func (p *project) approvalStatus(id string) string {
	p.t.Helper()
	return jsonText(p.ambit("approvals", "show", id, "--json")).str("status")
}

func TestApprovalOutlivesARestartAndIsUsedOnce(t *testing.T) {
	t.Parallel()
	p, m := approvalProject(t, mockScript{})
	s := p.serve(relayWho...)
	c := s.connect(clientOptions{})
	wantVerdict(t, c.call("pay", `{"amount":5}`), "ok")
	reply := c.call("pay", `{"amount":500}`)
	id := approvalIn(t, reply)
	wantContains(t, reply.text(), s.base+"/console/approvals/"+id)
	wantContains(t, reply.text(), "ambit approvals allow "+id)
	wantEqual(t, "a repeat's approval", approvalIn(t, c.call("pay", `{"amount":500}`)), id)
	wantEqual(t, "the list", jsonText(p.ambit("approvals", "list", "--json")).at(0, "arguments", "amount"), "500")
	s.kill()

	var wg sync.WaitGroup
	var decided, ran atomic.Int32
	for range 3 {
		wg.Go(func() {
			if p.run("", "approvals", "allow", id).status == 0 {
				decided.Add(1)
			}
		})
	}
	wg.Wait()
	wantEqual(t, "answers that counted", decided.Load(), 1)
	wantContains(t, p.ambit("approvals", "list"), "No call is waiting")

	clients := []*client{p.serve(relayWho...).connect(clientOptions{modern: true}), p.stdio(clientOptions{}, relayWho...)}
	wantVerdict(t, clients[0].call("pay", `{"amount":501}`), needsApproval)
	for i := range 8 {
		wg.Go(func() {
			if clients[i%2].call("pay", `{"amount":500}`).verdict() == "ok" {
				ran.Add(1)
			}
		})
	}
	wg.Wait()
	wantEqual(t, "calls that ran", ran.Load(), 1)
	wantEqual(t, "calls that the server got", len(m.calls()), 2)
	wantEqual(t, "status", p.approvalStatus(id), "used")
	var deciders []string
	for _, r := range p.records() {
		if r.Method == "approvals/allow" && r.Outcome == "ok" {
			deciders = append(deciders, r.Principal)
		}
	}
	wantEqual(t, "recorded deciders", deciders, []string{"alice"})
}

func TestApprovalTakesTheRightPerson(t *testing.T) {
	t.Parallel()
	p, _ := approvalProject(t, mockScript{})
	c := p.stdio(clientOptions{capabilities: `{"elicitation":{}}`, answer: func(jsonText) jsonText {
		t.Error("Alice was offered a form for her own call")
		return approve
	}}, relayWho...)
	id := approvalIn(t, c.call("wire", `{}`))
	for user, why := range map[string]string{"alice": "cannot approve your own", "bob": "takes one of these roles: manager"} {
		out := p.run("", "approvals", "allow", id, "--user", user)
		wantEqual(t, user+"'s exit status", out.status, 1)
		wantContains(t, out.stderr, why)
	}
	wantEqual(t, "Bob's list", p.ambit("approvals", "list", "--user", "bob", "--json"), "[]")
	wantContains(t, p.ambit("approvals", "list", "--user", "carol"), id)
	wantContains(t, p.ambit("approvals", "deny", id, "--user", "carol"), "denied, decided by carol")
	wantContains(t, c.call("wire", `{}`).text(), "A person refused")
	wantContains(t, p.run("", "approvals", "allow", id, "--user", "carol").stderr, "it was denied")
	wantContains(t, p.run("", "approvals", "allow", "nothing").stderr, "no approval has the id")
}

func TestApprovalShowsTheTrueArguments(t *testing.T) {
	t.Parallel()
	p, _ := approvalProject(t, mockScript{})
	long := strings.Repeat("x", 20_000) + "end"
	c := p.stdio(clientOptions{capabilities: `{"elicitation":{}}`, answer: func(jsonText) jsonText {
		t.Error("a form was offered that a dialog cannot show whole")
		return approve
	}}, relayWho...)
	id := approvalIn(t, c.call("pay", `{"amount":99.000000000000000001,"password":"hunter2","to":"a`+"\u202e\u200b"+`\u001b[2K\nb","memo":"`+long+`"}`))
	for _, args := range [][]string{{"list"}, {"show", id}, {"show", id, "--json"}} {
		shown := p.ambit(append([]string{"approvals"}, args...)...)
		for _, part := range []string{"99.000000000000000001", "hunter2", `a\u202e\u200b\u001b[2K\nb`, long} {
			wantContains(t, shown, part)
		}
	}
}

func TestApprovalsCannotFloodPeople(t *testing.T) {
	t.Parallel()
	p, _ := approvalProject(t, mockScript{})
	var prompts atomic.Int32
	c := p.stdio(clientOptions{capabilities: `{"elicitation":{}}`, answer: func(jsonText) jsonText {
		prompts.Add(1)
		return `{"action":"cancel"}`
	}}, relayWho...)
	for range 6 {
		approvalIn(t, c.call("pay", `{"amount":100}`))
	}
	wantEqual(t, "prompts for one call", prompts.Load(), 3)
	for i := range 20 {
		approvalIn(t, c.call("pay", fmt.Sprintf(`{"amount":%d}`, 200+i)))
	}
	wantEqual(t, "requests", len(jsonText(p.ambit("approvals", "list", "--json")).elements()), 10)
	wantEqual(t, "prompts in all", prompts.Load(), 12)
}
