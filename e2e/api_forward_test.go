package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/task"
)

const extAuthz = "/v1/ext_authz"

func forwarded(method string, params jsonText) jsonText {
	return jsonf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":%s}`, method, params)
}

func forwardedCall(tool string) jsonText { return forwarded("tools/call", jsonf(`{"name":%q}`, tool)) }

func TestAPIForwardAuthorizationJudgesTheBody(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	token := d.newTask("{allow: [READ], tools: {send_money: {args: {to: DE01, memo: {any: true}}}}}", "--agent", "planner")
	read, pay := forwardedCall("read_mail"), forwarded("tools/call", `{"name":"send_money","arguments":{"to":"DE01","memo":"XX99"}}`)
	modern := (&client{clientOptions: clientOptions{modern: true}}).message("tools/call", `{"name":"read_mail"}`)
	mirrors := func(name string) []string {
		return []string{"Mcp-Protocol-Version", modernVersion, "Mcp-Method", "tools/call", "Mcp-Name", name}
	}
	for _, c := range []struct {
		body    jsonText
		headers []string
		status  int
		text    string
	}{
		{read, []string{"X-Envoy-Auth-Partial-Body", "false"}, 200, ""},
		{forwardedCall("delete_mail"), nil, 403, `"id":7`},
		{forwarded("tools/call", `{"name":"send_money","arguments":{"to":"XX99"}}`), nil, 403, "argument-out-of-scope"},
		{pay, []string{"Ambit-Chain", "checker"}, 403, "capability"},
		{forwarded("tools/call", pay.at("params").with("_meta", `{"dev.ambit/chain":["checker"]}`)), nil, 403, "capability"},
		{forwarded("tools/call", jsonf(`{"name":"read_mail","_meta":{"dev.ambit/task":%q}}`, token)), nil, 400, "Ambit-Task"},
		{forwarded("initialize", "{}"), nil, 200, ""},
		{forwarded("tools/list", "{}"), nil, 200, ""},
		{`{"jsonrpc":"2.0","method":"notifications/initialized"}`, nil, 200, ""},
		{`{"jsonrpc":"2.0","id":1,"result":{}}`, nil, 200, ""},
		{forwarded("resources/read", `{"uri":"mail://inbox/1"}`), nil, 200, ""},
		{forwarded("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["mail://inbox/1","mail://sent/1"]}}`), nil, 403, "undeclared"},
		{forwarded("subscriptions/listen", `{"notifications":{"ResourceSubscriptions":["mail://sent/1"]}}`), nil, 400, "letter case"},
		{forwarded("tools/erase", "{}"), nil, 400, "not supported"},
		{`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"read_mail"}}`, nil, 400, "needs an id"},
		{forwarded("tools/call", `{"name":"read_mail","Name":"delete_mail"}`), nil, 400, "letter case"},
		{forwarded("tools/call", `{"name":"delete_mail","name":"read_mail"}`), nil, 400, "duplicate"},
		{read + forwardedCall("delete_mail"), nil, 400, ""},
		{read, []string{"X-Envoy-Auth-Partial-Body", "true"}, 413, "part of the body"},
		{"", nil, 400, "with_request_body"},
		{read, []string{"Content-Encoding", "gzip"}, 400, "compressed"},
		{read, []string{"Content-Type", "text/plain"}, 400, "Content-Type"},
		{modern, mirrors("read_mail"), 200, ""},
		{modern, mirrors("delete_mail"), 400, "-32020"},
		{modern, nil, 400, "-32020"},
		{read, []string{"Mcp-Name", "delete_mail"}, 400, "-32020"},
		{pay, []string{"Mcp-Param-Recipient", "DE01"}, 200, ""},
		{pay, []string{"Mcp-Param-Recipient", "FR02"}, 400, "-32020"},
		{pay, []string{"Mcp-Param-To", "XX99"}, 400, "-32020"},
	} {
		if reply := d.api(extAuthz, token, c.body, c.headers...); reply.status != c.status {
			t.Errorf("%s with %q: got %d %s, want %d", c.body, c.headers, reply.status, reply.body, c.status)
		} else {
			d.expectStatus(reply, c.status, c.text)
		}
	}
	d.expectStatus(d.api(extAuthz, "", read), 401, "")
	signed := d.sign(token, task.Request{Method: "tools/call", Name: "read_mail"})
	d.expectStatus(d.api(extAuthz, signed, read), 200, "")
	d.expectStatus(d.api(extAuthz, signed, read), 401, "")

	stream := d.as(token)
	stream.modern, stream.url = false, d.base+extAuthz+"/mcp?any=path"
	d.expectStatus(stream.fetch(http.MethodGet, "", nil), 200, "")
	d.expectStatus(stream.fetch(http.MethodGet, "", http.Header{"Upgrade": {"websocket"}}), 400, "upgrade")
	d.expectStatus(stream.fetch(http.MethodGet, read, nil), 400, "no body")
	d.expectStatus(stream.fetch(http.MethodPut, read, nil), 400, "POST")
	d.ambit("revoke", "--task", token)
	d.expectStatus(stream.fetch(http.MethodGet, "", nil), 403, "revoked")
	d.expectStatus(d.api(extAuthz, token, forwarded("tools/list", "{}")), 403, "revoked")
}

func TestAPIForwardAuthorizationTakesABatchWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	token, read := d.newTask("tools: {read_mail: {max_calls: 3}}"), forwardedCall("read_mail")
	d.expectStatus(d.api(extAuthz, token, jsonf("[%s,%s,%s]", read, read, forwardedCall("delete_mail"))), 403, "tool-out-of-scope")
	d.expectStatus(d.api(extAuthz, token, jsonf("[%s,%s,1]", read, read)), 400, "")
	d.expectStatus(d.api(extAuthz, token, jsonf("[%s,%s]", read, read)), 200, "")
	d.expectStatus(d.api(extAuthz, token, jsonf("[%s,%s]", read, read)), 403, "budget-spent")
}

func TestAPIForwardAuthorizationKeepsCredentialsFromTheServer(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	check := func(bearer, want string, headers ...string) {
		t.Helper()
		if got := d.api(extAuthz, bearer, forwardedCall("read_mail"), headers...).header.Get("X-Envoy-Auth-Headers-To-Remove"); got != want {
			t.Errorf("Envoy is told to remove %q, want %q", got, want)
		}
	}
	check(d.login("alice", "web"), "ambit-chain,ambit-role,ambit-task,authorization", "Ambit-Role", "admin")
	d.write("ambit.yaml", strings.Replace(d.config, "api: {", "api: {keep_authorization: true, ", 1))
	check(d.login("alice", "web"), "ambit-chain,ambit-task")
	check(d.newTask(deskEverything), "ambit-chain,ambit-task,authorization")
}
