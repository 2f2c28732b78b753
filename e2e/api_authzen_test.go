package e2e

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/task"
)

const (
	evaluation  = "/access/v1/evaluation"
	evaluations = "/access/v1/evaluations"
)

// asking is an evaluation of a tool call, by the MCP profile's default mapping.
func asking(user, tool string, context jsonText) jsonText {
	return jsonf(`{"subject":{"type":"identity","id":%q},"action":{"name":"tools/call"},"resource":{"type":"tool","id":%q},"context":%s}`,
		user, tool, cmp.Or(context, "{}"))
}

// decided sums a decision up as verdict does a reply.
func decided(answer jsonText) string {
	switch context := answer.at("context"); {
	case answer.at("decision") == "true":
		return "ok"
	case answer.at("decision") != "false":
		return string(answer)
	case context.at("error") != "":
		return "error"
	default:
		return context.str("layer") + "/" + context.str("code")
	}
}

func (d *desk) expectDecision(bearer string, question jsonText, want string, headers ...string) {
	d.t.Helper()
	if reply := d.api(evaluation, bearer, question, headers...); decided(reply.body) != want {
		d.t.Errorf("%s: got %s, want %s", question, reply.body, want)
	}
}

func TestAPIEnforcementPointAsksAboutAnyone(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	token := d.newTask("tools: {send_money: {args: {to: DE01}}}")
	signed := d.sign(token, task.Request{Method: "tools/call", Name: "send_money", Arguments: []byte(`{"to":"DE01"}`)})
	about := func(method, kind, id string) jsonText {
		return asking("alice", "", `{"agent":"payer"}`).with("action", jsonf(`{"name":%q}`, method)).with("resource", jsonf(`{"type":%q,"id":%q}`, kind, id))
	}
	const six = `{"arguments":{"amount":6}}`
	careful := asking("alice", "send_money", `{"agent":"careful"}`)
	for _, c := range []struct {
		question jsonText
		want     string
	}{
		{asking("alice", "send_money", "").with("fromTheFuture", `{"a":1}`), "ok"},
		{asking("bob", "send_money", ""), "tool-gate/ceiling"},
		{asking("alice", "nothing", ""), "tool-gate/tool-undeclared"},
		{asking("alice", "send_money", `{"agent":"web","chain":[]}`), "ok"},
		{asking("alice", "read_mail", `{"agent":"checker-app"}`), "ok"},
		{asking("alice", "send_money", `{"agent":"checker-app"}`), "tool-gate/capability"},
		{asking("alice", "read_mail", `{"agent":"stranger"}`), "tool-gate/capability"},
		{asking("alice", "send_money", `{"agent":"planner","chain":["checker"]}`), "tool-gate/capability"},
		{asking("alice", "read_mail", `{"chain":[1]}`), "tool-gate/identity-unreadable"},
		{asking("", "read_mail", "").with("subject", `{"type":"user","id":"new","properties":{"roles":["reader"]}}`), "ok"},
		{asking("", "read_mail", "").with("subject", `{"type":"service","id":"alice"}`), "tool-gate/identity-unreadable"},
		{careful.with("context", jsonText(six).with("agent", `"careful"`)), badArgument},
		{careful.with("action", `{"name":"tools/call","properties":`+six+`}`), badArgument},
		{careful.with("resource", `{"type":"tool","id":"send_money","properties":`+six+`}`), badArgument},
		{asking("alice", "send_money", jsonf(`{"task":%q,"arguments":{"to":"XX99"}}`, token)), badArgument},
		{asking("alice", "send_money", jsonf(`{"task":%q,"arguments":{"to":"DE01"}}`, signed)), "ok"},
		{asking("alice", "send_money", jsonf(`{"task":%q,"arguments":{"to":"DE01"}}`, signed)), "task-gate/task-invalid"},
		{asking("bob", "read_mail", jsonf(`{"task":%q}`, token)), "task-gate/task-invalid"},
		{about("tools/list", "mcp_server", "ambit"), "ok"},
		{about("prompts/get", "prompt", "brief"), "tool-gate/capability"},
		{about("resources/read", "resource", "mail://inbox/1").with("context", `{"agent":"planner"}`), "ok"},
		{about("tools/call", "prompt", "brief"), "error"},
		{about("tools/erase", "tool", "read_mail"), "error"},
	} {
		d.expectDecision(deskSecret, c.question, c.want)
	}
	d.expectStatus(d.api(evaluation, deskSecret+"0", asking("alice", "read_mail", "")), 401, "")
	d.ambit("revoke", "--agent", "payer")
	d.expectDecision(deskSecret, about("initialize", "mcp_server", "ambit"), "tool-gate/revoked")
	if strings.Contains(d.ambit("audit", "export")+d.log(), deskSecret) {
		t.Error("the secret was logged")
	}
}

func TestAPICallerAsksOnlyAboutItself(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	bob, checker := d.login("bob", "web"), d.login("alice", "checker-app")
	d.expectDecision(bob, asking("bob", "read_mail", ""), "ok")
	d.expectStatus(d.api(evaluation, bob, asking("alice", "read_mail", "")), 403, "enforcement_points")
	d.expectStatus(d.api(evaluations, bob, asking("bob", "read_mail", "").with("evaluations", `[{},{"subject":{"type":"user","id":"alice"}}]`)), 403, "")
	d.expectDecision(bob, asking("", "send_money", "").with("subject", `{"type":"user","id":"bob","properties":{"roles":["staff"]}}`), "tool-gate/ceiling")
	d.expectDecision(checker, asking("alice", "send_money", `{"agent":"web"}`), "tool-gate/capability")
	d.expectDecision(checker, asking("alice", "send_money", `{"agent":"planner"}`), "tool-gate/capability")
	d.expectDecision(d.login("alice", "web"), asking("alice", "send_money", ""), "tool-gate/capability", "Ambit-Chain", "checker")

	token := d.newTask("tools: {read_mail: {max_calls: 1}}")
	d.expectDecision(token, asking("alice", "send_money", jsonf(`{"task":%q}`, d.newTask(deskEverything))), "task-gate/task-invalid")
	read := asking("alice", "read_mail", "")
	d.expectDecision(token, read.with("options", `{"dry_run":true}`), "ok")
	id := d.api(evaluation, token, read).body.str("context", "id")
	d.expectDecision(token, read.with("options", `{"dry_run":true}`), overBudget)
	d.expect(d.as(token), "read_mail", overBudget)
	records := d.records()
	if !slices.ContainsFunc(records, func(r record) bool { return r.ID == id && r.Door == "api" && r.Decision == "allow" }) ||
		!slices.ContainsFunc(records, func(r record) bool { return r.Method == "dry-run" }) {
		t.Errorf("the evaluation or the dry run is not among %+v", records)
	}
}

func TestAPIEvaluatesBatches(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const read, send = `{}`, `{"resource":{"type":"tool","id":"send_money"}}`
	for _, c := range [][3]string{
		{"execute_all", send + "," + read + `,{"resource":{"id":"read_mail"}}`, "tool-gate/ceiling ok error"},
		{"deny_on_first_deny", read + "," + send + "," + read, "ok tool-gate/ceiling"},
		{"permit_on_first_permit", send + "," + read + "," + send, "tool-gate/ceiling ok"},
		{"execute_all", `{"context":{"agent":"stranger"}},{"subject":{"type":"user","id":"tess"}},{}`, "tool-gate/capability tool-gate/ceiling ok"},
	} {
		batch := asking("bob", "read_mail", "").with("evaluations", jsonf("[%s]", c[1])).with("options", jsonf(`{"evaluations_semantic":%q}`, c[0]))
		var got []string
		for _, answer := range d.api(evaluations, deskSecret, batch).body.at("evaluations").elements() {
			got = append(got, decided(answer))
		}
		if strings.Join(got, " ") != c[2] {
			t.Errorf("%s: got %q, want %s", batch, got, c[2])
		}
	}
	one := asking("bob", "read_mail", "")
	d.expectStatus(d.api(evaluations, deskSecret, one.with("evaluations", "[]")), 200, `{"decision":true`)
	d.expectStatus(d.api(evaluations, deskSecret, one.with("evaluations", jsonf("[{}%s]", strings.Repeat(",{}", 1000)))), 400, "at most 1000")
	heavy := one.with("context", jsonf(`{"arguments":{"text":%q}}`, strings.Repeat("x", 1<<20)))
	d.expectStatus(d.api(evaluations, deskSecret, heavy.with("evaluations", jsonf("[{}%s]", strings.Repeat(",{}", 99)))), 413, "message_size")
}

func TestAPIFollowsAuthZENsTransport(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	one := asking("bob", "read_mail", "")
	for body, cause := range map[jsonText]string{
		`{`:                                                    "cannot be read",
		one.with("subject", "null"):                            "subject.type",
		one.with("subject", `"bob"`):                           "subject must be an object",
		one.with("action", `{"name":1}`):                       "action.name",
		one.with("resource", `{"id":""}`):                      "resource.type",
		one.with("context", `{"Agent":"checker"}`):             "letter case",
		one.with("context", `{"agent":["checker"]}`):           "context.agent",
		one.with("context", `{"arguments":[]}`):                "context.arguments",
		one.with("options", `{"dry_run":"true"}`):              "dry_run",
		one.with("options", `{"evaluations_semantic":"some"}`): "execute_all",
		one.with("context", `{"arguments":{}}`).with("action", `{"name":"ping","properties":{"arguments":{}}}`): "more than one place",
	} {
		reply := d.api(evaluation, deskSecret, body, "X-Request-ID", "r-1")
		if d.expectStatus(reply, 400, cause); reply.header.Get("X-Request-ID") != "r-1" {
			t.Errorf("X-Request-ID came back as %q", reply.header.Get("X-Request-ID"))
		}
	}
	found := d.apiBy(http.MethodGet, "/.well-known/authzen-configuration", "", "").body
	if found.str("policy_decision_point") != d.base || found.str("access_evaluations_endpoint") != d.base+evaluations {
		t.Errorf("discovery: %s", found)
	}
}
