package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/devissuer"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
)

const (
	doorsConfig = `
issuers: [{url: %q, audience: [ambit], clients: {web: person}}]
roles:
  reader: {allow: {"*": [READ]}}
  payer: {allow: {"*": [READ, SEND]}}
  junior: {allow: {"*": [READ, SEND]}, scope: limits.yaml}
principals: {alice: [payer], bob: [reader], june: [junior], gone: [payer]}
agents:
  billing: {tools: ["*"], max_risk: high}
  verifier: {tools: [balance], max_risk: low}
  capped: {tools: ["*"], max_risk: high, scope: limits.yaml}
  tasked: {tools: ["*"], max_risk: high, require_task: true}
  retired: {tools: ["*"], max_risk: high}
policy: {files: [extra.rego]}
upstreams:
  bank:
    %s
    tools:
      balance: {action: view, target: account, risk: low}
      order: {action: view, target: order, risk: low}
      pay: {action: send, target: account, risk: high}
`
	doorsLimits = `{allow: ["*"], args: {amount: {max: 50}}}`
	doorsRego   = "package ambit\n\ndeny contains \"no payments in gold\" if input.arguments.currency == \"XAU\"\n"
	doorsPay    = `{tools: {pay: {args: {to: dana, amount: {max: 100}}}}}`
	doorsOrder  = `{tools: {order: {args: {id: 1234567890123456789}}}}`
)

type doorsCase struct{ name, user, chain, task, tool, arguments, want string }

func (c doorsCase) agents() []string { return strings.Fields(c.chain) }

var doorsCases = []doorsCase{
	{"a person", "alice", "", "", "pay", `{"amount":5}`, "ok"},
	{"a chain", "alice", "billing verifier", "", "balance", `{}`, "ok"},
	{"ceiling", "bob", "billing", "", "pay", `{}`, "tool-gate/ceiling"},
	{"no role", "nobody", "", "", "balance", `{}`, "tool-gate/ceiling"},
	{"first hop", "alice", "verifier billing", "", "pay", `{}`, "tool-gate/capability"},
	{"last hop", "alice", "billing verifier", "", "pay", `{}`, "tool-gate/capability"},
	{"no profile", "alice", "stranger", "", "balance", `{}`, "tool-gate/capability"},
	{"rego", "alice", "billing", "", "pay", `{"currency":"XAU"}`, "tool-gate/policy"},
	{"undeclared", "alice", "billing", "", "close", `{}`, "tool-gate/tool-undeclared"},
	{"revoked person", "gone", "billing", "", "balance", `{}`, "tool-gate/revoked"},
	{"revoked agent", "alice", "retired billing", "", "balance", `{}`, "tool-gate/revoked"},
	{"person as agent", "alice", "alice", "", "balance", `{}`, "tool-gate/identity-unreadable"},
	{"long chain", "alice", "a b c d e f g h i", "", "balance", `{}`, "tool-gate/identity-unreadable"},
	{"within agent's scope", "alice", "capped", "", "pay", `{"amount":50}`, "ok"},
	{"agent's scope", "alice", "capped billing", "", "pay", `{"amount":50.01}`, "task-gate/argument-out-of-scope"},
	{"role's scope", "june", "", "", "pay", `{"amount":51}`, "task-gate/argument-out-of-scope"},
	{"no task", "alice", "tasked", "", "balance", `{}`, "task-gate/task-required"},
	{"within task", "alice", "tasked", doorsPay, "pay", `{"to":"dana","amount":1e2}`, "ok"},
	{"task never widens", "bob", "billing", doorsPay, "pay", `{"to":"dana","amount":1}`, "tool-gate/ceiling"},
	{"task's tools", "alice", "billing", doorsPay, "balance", `{}`, "task-gate/tool-out-of-scope"},
	{"task's argument", "alice", "billing", doorsPay, "pay", `{"to":"eve","amount":1}`, "task-gate/argument-out-of-scope"},
	{"unnamed argument", "alice", "billing", doorsPay, "pay", `{"to":"dana","amount":1,"bcc":"eve"}`, "task-gate/argument-out-of-scope"},
	{"text for a number", "alice", "billing", doorsPay, "pay", `{"to":"dana","amount":"1"}`, "task-gate/argument-out-of-scope"},
	{"exact digits", "alice", "billing", doorsOrder, "order", `{"id":1234567890123456789}`, "ok"},
	{"one digit off", "alice", "billing", doorsOrder, "order", `{"id":1234567890123456788}`, "task-gate/argument-out-of-scope"},
	{"letter case", "alice", "capped", "", "pay", `{"Amount":5000}`, "task-gate/argument-out-of-scope"},
	{"both letter cases", "alice", "capped", "", "pay", `{"amount":5,"AMOUNT":5000}`, "task-gate/argument-out-of-scope"},
	{"budget", "alice", "billing", `{tools: {pay: {args: {amount: {total: 10}}}}}`, "pay", `{"amount":11}`, "task-gate/budget-spent"},
	{"order", "alice", "billing", `{tools: {balance: {}, pay: {after: [balance]}}}`, "pay", `{}`, "task-gate/out-of-order"},
	{"approval", "alice", "billing", `{tools: {pay: {always_ask: true}}}`, "pay", `{}`, "task-gate/approval-required"},
	{"audit mode", "alice", "billing", `{mode: audit, tools: {balance: {}}}`, "pay", `{}`, "ok"},
}

// doors is one policy, behind every way of asking it.
type doors struct {
	*hooked
	gateway *served
	issuer  *devissuer.Issuer
	library *ambit.Gate
}

func TestDoorsGiveTheSameAnswers(t *testing.T) {
	t.Parallel()
	issuer := startIssuer(t)
	bank := newMock(t, mockScript{Tools: []string{"balance", "order", "pay", "close"}})
	d := &doors{issuer: issuer, library: doorsLibrary(t), hooked: newHooked(t, map[string]string{
		"ambit.yaml": fmt.Sprintf(doorsConfig, issuer.URL, bank.address()), "limits.yaml": doorsLimits, "extra.rego": doorsRego,
	})}
	d.ambit("revoke", "--user", "gone")
	d.ambit("revoke", "--agent", "retired")
	d.gateway = d.serve()

	allowed := 0
	for _, c := range doorsCases {
		if c.want == "ok" {
			allowed++
		}
		for door, ask := range map[string]func(*testing.T, doorsCase) string{
			"gateway": d.askGateway, "library": d.askLibrary, "hook": d.askHook, "api": d.askAPI, "explain": d.askExplain,
		} {
			if got := ask(t, c); got != c.want {
				t.Errorf("%s, at the %s: got %s, want %s", c.name, door, got, c.want)
			}
		}
	}
	if got := len(bank.calls()); got != allowed {
		t.Errorf("the server got %d calls, want %d", got, allowed)
	}

	// The sixth door compares for itself.
	table := "cases:\n"
	for _, c := range doorsCases {
		expect, task := "allow", ""
		if layer, code, denied := strings.Cut(c.want, "/"); denied {
			expect = fmt.Sprintf("{layer: %s, code: %s}", layer, code)
		}
		if c.task != "" {
			task = "task: " + c.task + ", "
		}
		table += fmt.Sprintf("- {name: %q, user: %s, agents: %s, %srevoked: {users: [gone], agents: [retired]}, calls: [{tool: %s, args: %s, expect: %s}]}\n",
			c.name, c.user, jsonOf(c.agents()), task, c.tool, c.arguments, expect)
	}
	d.write("table.yaml", table)
	if got := jsonText(d.ambit("test", "--json", "table.yaml")).at("passed"); got != jsonOf(len(doorsCases)) {
		t.Errorf("ambit test passed %s of %d cases", got, len(doorsCases))
	}
}

// who returns the flags that name the case's caller, and the file of its task's scope.
func (d *doors) who(c doorsCase, taskFlag ...string) []string {
	flags := []string{"--user", c.user}
	for _, agent := range c.agents() {
		flags = append(flags, "--agent", agent)
	}
	if c.task == "" {
		return flags
	}
	d.write("task.yaml", c.task)
	return append(append(flags, taskFlag...), "task.yaml")
}

func (d *doors) credentials(c doorsCase) clientOptions {
	if c.task != "" {
		return clientOptions{modern: true, bearer: d.ambit(append([]string{"task", "new"}, d.who(c)...)...)}
	}
	options := clientOptions{modern: true, header: http.Header{}, bearer: d.issuer.Token(map[string]any{"sub": c.user, "aud": "ambit", "azp": "web"})}
	if c.chain != "" {
		options.header.Set("Ambit-Chain", strings.Join(c.agents(), ", "))
	}
	return options
}

func (d *doors) askGateway(_ *testing.T, c doorsCase) string {
	return d.gateway.client(d.credentials(c)).call(c.tool, c.arguments).verdict()
}

func (d *doors) askAPI(t *testing.T, c doorsCase) string {
	body := jsonf(`{"subject":{"type":"identity","id":%q},"action":{"name":"tools/call"},"resource":{"type":"tool","id":%q,"properties":{"arguments":%s}}}`,
		c.user, c.tool, c.arguments)
	credentials := d.credentials(c)
	answer := fetch(t, d.gateway.base+"/access/v1/evaluation", credentials.bearer, body, credentials.header).body
	if answer.at("decision") == "" {
		return string(answer)
	}
	return doorsVerdict(answer.at("decision"), answer.at("context"))
}

func doorsVerdict(allowed, denial jsonText) string {
	if allowed == "true" {
		return "ok"
	}
	return denial.str("layer") + "/" + denial.str("code")
}

func (d *doors) askExplain(_ *testing.T, c doorsCase) string {
	out := d.run("", append([]string{"explain", "--json", c.tool, c.arguments}, d.who(c, "--task")...)...)
	if out.stdout == "" {
		return out.stderr
	}
	return doorsVerdict(jsonText(out.stdout).at("allowed"), jsonText(out.stdout))
}

var doorsDenial = regexp.MustCompile(`Denied by Ambit \(([a-z-]+): ([a-z-]+)\)`)

func (d *doors) askHook(_ *testing.T, c doorsCase) string {
	// In this mode the host shows no prompt, so an approval is asked for as at the other doors.
	event := d.event("mcp__bank__"+c.tool, c.arguments, fmt.Sprintf(`"session_id":%q,"permission_mode":"bypassPermissions"`, c.name))
	out := d.run(event, append([]string{"hook", "claude", "--deadline", "1m"}, d.who(c, "--task")...)...)
	if denial := doorsDenial.FindStringSubmatch(out.stdout); denial != nil {
		return denial[1] + "/" + denial[2]
	} else if out != (output{}) {
		return fmt.Sprint(out)
	}
	return "ok"
}

func doorsScope(t *testing.T, text string) *scope.Scope {
	s, err := scope.Load("scope.yaml", []byte(text))
	testkit.NoError(t, err)
	return s
}

// doorsLibrary says in Go what doorsConfig does, as an adopter would.
func doorsLibrary(t *testing.T) *ambit.Gate {
	vocabulary, vocabularyErr := policy.NewVocabulary(nil)
	engine, engineErr := policy.NewEmbedded(vocabulary, map[string]string{"extra.rego": doorsRego})
	store, limits := state.NewMemory(), doorsScope(t, doorsLimits)
	everything, paying := &ambit.Capability{Tools: []string{"*"}, MaxRisk: "high"}, map[string][]string{"*": {"READ", "SEND"}}
	gate, err := ambit.New(ambit.Config{
		Policy: engine, State: store,
		Tools: map[string]ambit.Declaration{
			"balance": {Action: "view", Target: "account", Risk: "low"},
			"order":   {Action: "view", Target: "order", Risk: "low"},
			"pay":     {Action: "send", Target: "account", Risk: "high"},
		},
		Roles:      map[string]ambit.Role{"reader": {Allow: map[string][]string{"*": {"READ"}}}, "payer": {Allow: paying}, "junior": {Allow: paying, Scope: limits}},
		Principals: map[string][]string{"alice": {"payer"}, "bob": {"reader"}, "june": {"junior"}, "gone": {"payer"}},
		Agents: map[string]ambit.Agent{
			"billing": {Capability: everything}, "retired": {Capability: everything},
			"verifier": {Capability: &ambit.Capability{Tools: []string{"balance"}, MaxRisk: "low"}},
			"capped":   {Capability: everything, Scope: limits}, "tasked": {Capability: everything, RequireTask: true},
		},
	})
	if err := errors.Join(vocabularyErr, engineErr, err,
		store.Revoke(t.Context(), state.Revocation{Subject: state.SubjectUser, ID: "gone"}),
		store.Revoke(t.Context(), state.Revocation{Subject: state.SubjectAgent, ID: "retired"})); err != nil {
		t.Fatal(err)
	}
	return gate
}

func (d *doors) askLibrary(t *testing.T, c doorsCase) string {
	ctx := ambit.WithCaller(t.Context(), ambit.Caller{Principal: c.user})
	if c.task != "" {
		var err error
		if ctx, err = d.library.WithScope(ctx, doorsScope(t, c.task)); err != nil {
			return err.Error()
		}
	}
	tool := ambit.Guard(d.library, c.tool, func(context.Context, json.RawMessage) (string, error) { return "ok", nil })
	for _, agent := range c.agents() {
		ctx = ambit.WithAgent(ctx, agent)
	}
	answer, err := tool(ctx, json.RawMessage(c.arguments))
	if denial, ok := errors.AsType[*ambit.Denial](err); ok {
		return string(denial.Layer) + "/" + string(denial.Code)
	} else if err != nil {
		return err.Error()
	}
	return answer
}
