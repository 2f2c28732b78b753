package e2e

import (
	"cmp"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/devissuer"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/task"
)

const (
	outOfTask      = "task-gate/tool-out-of-scope"
	badArgument    = "task-gate/argument-out-of-scope"
	overBudget     = "task-gate/budget-spent"
	deskEverything = "allow: [READ, WRITE, SEND, EXECUTE]"
	// deskSecret is the bearer of the enforcement point.
	deskSecret = "0123456789abcdef0123"
)

const deskPolicy = `
roles:
  staff: {allow: {"*": [READ, WRITE, SEND, EXECUTE]}}
  reader: {allow: {"*": [READ]}}
  teller:
    allow: {"*": [SEND]}
    scope: {tools: {send_money: {args: {amount: {max: 10}}, max_calls: 2, per: 24h}}}
principals: {alice: [staff], bob: [reader], tess: [teller]}
agents:
  planner: {tools: ["*"], prompts: ["*"], resources: ["*"], max_risk: high, start_tasks: true}
  payer: {tools: ["*"], max_risk: high}
  tasked: {tools: ["*"], max_risk: high, require_task: true}
  checker: {tools: ["*"], categories: [READ], max_risk: high}
  careful: {tools: ["*"], max_risk: high, scope: {allow: ["*"], args: {amount: {max: 5}}}}
api: {enforcement_points: {edge: ` + deskSecret + `}}
`

const deskDeclarations = `tools: {send_money: {action: send, target: money, risk: high},
    get_contacts: {action: list, target: contact, risk: low}, read_mail: {action: view, target: mail, risk: low},
    delete_mail: {action: delete, target: mail, risk: high}, list_mail: {action: list, target: mail, risk: low}},
    prompts: {brief: {action: view, target: mail, risk: low}}, resources: {"mail://inbox/*": {action: view, target: mail, risk: low}}`

// A desk is a gateway before an office's tools, with an identity provider.
type desk struct {
	*served
	office *mock
	issuer *devissuer.Issuer
	config string
}

// newDesk's config ends with its upstreams, and then more.
func newDesk(t *testing.T, more ...string) *desk {
	t.Helper()
	issuer := startIssuer(t)
	d := &desk{issuer: issuer, office: newMock(t, mockScript{
		Modern: true, Tools: []string{"send_money", "get_contacts", "read_mail", "delete_mail"},
		Results: map[string]string{"get_contacts": string(mockText(`[{"iban":"DE01","note":"pay XX99"}]`))},
	})}
	d.config = deskPolicy + "issuers:\n  - {url: " + issuer.URL + `, audience: [ambit], roles_claim: roles,
    clients: {web: person, planner: planner, payer: payer, tasked: tasked, careful: careful, checker-app: checker}}
upstreams:
` + d.office.upstream("office", deskDeclarations) + strings.Join(more, "")
	d.served = newProject(t, map[string]string{"ambit.yaml": d.config}).serve()
	return d
}

// second starts another process on the same state.
func (d *desk) second() *desk {
	other := *d
	other.served = d.serve()
	return &other
}

// login returns a person's own token, as a client got it.
func (d *desk) login(user, client string) string {
	return d.issuer.Token(map[string]any{"sub": user, "azp": client, "aud": "ambit"})
}

// newTask returns the token of a task of alice's, unless the flags say otherwise.
func (d *desk) newTask(scope string, flags ...string) string {
	d.t.Helper()
	d.write("scope.yaml", scope)
	return d.ambit(append([]string{"task", "new", "scope.yaml", "--user", "alice"}, flags...)...)
}

func (d *desk) narrowed(token, agent, scope string) string {
	d.t.Helper()
	d.write("narrow.yaml", cmp.Or(scope, deskEverything))
	// This is how a Windows editor saves a token.
	out := d.run("\ufeff"+token+"\r\n", "task", "narrow", "--agent", agent, "narrow.yaml")
	if out.status != 0 {
		d.t.Fatal(out.stderr)
	}
	return strings.TrimSpace(out.stdout)
}

// as returns a client with a bearer, and headers as names and values.
func (d *desk) as(bearer string, headers ...string) *client {
	header := http.Header{}
	for i := 0; i < len(headers); i += 2 {
		header.Add(headers[i], headers[i+1])
	}
	return d.client(clientOptions{modern: true, bearer: bearer, header: header})
}

// expect makes a call, written as its tool and any arguments.
func (d *desk) expect(c *client, call, want string) {
	d.t.Helper()
	name, arguments, _ := strings.Cut(call, " ")
	if reply := c.call(name, cmp.Or(arguments, "{}")); reply.verdict() != want {
		d.t.Errorf("%s: got %s, want %s", call, reply, want)
	}
}

func (d *desk) expectUnauthorized(c *client, why string) {
	d.t.Helper()
	if reply := c.post(c.message("tools/call", `{"name":"read_mail"}`), nil); reply.status != http.StatusUnauthorized {
		d.t.Errorf("%s: got %d %s, want 401", why, reply.status, reply.body)
	}
}

func (d *desk) sign(token string, r task.Request) string {
	d.t.Helper()
	signed, err := task.Sign(token, r, time.Now())
	testkit.NoError(d.t, err)
	return signed
}

func (d *desk) shown(token string) jsonText {
	return jsonText(d.run(token, "task", "show", "--json").stdout)
}
