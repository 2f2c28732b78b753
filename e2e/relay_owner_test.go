package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestRelaySessionsBelongToTheirMaker(t *testing.T) {
	t.Parallel()
	m, other := newMock(t, mockScript{Stdio: true}), newMock(t, mockScript{})
	g := serveRelay(t, relayConfig(m.upstream("m", "shared: true, prefix: m_", relayTools), other.upstream("other", "prefix: o_", relayTools)))
	alice, again, bob := g.as("alice", false), g.as("alice", false), g.as("bob", false)
	for _, bearer := range []string{bob.bearer, g.taskToken("alice", "allow: [READ]")} {
		for _, verb := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
			reply := alice.fetch(verb, alice.message("tools/call", `{"name":"m_echo"}`), http.Header{"Authorization": {"Bearer " + bearer}})
			wantEqual(t, verb+" in another's session", reply.status, http.StatusNotFound)
		}
	}
	alice.bearer = g.token("alice")

	// All use the same id and progress token, on one process.
	var calls []*pendingCall
	for _, c := range []*client{alice, bob} {
		calls = append(calls, c.start(c.message("tools/call", jsonf(`{"name":"m_wait","arguments":{"by":%q},"_meta":{"progressToken":1}}`, c.session)).with("id", "77")))
		wantContains(t, c.await("notifications/progress"), c.session)
	}
	again.notify("notifications/cancelled", `{"requestId":77}`)
	calls[1].cancel()
	wantEqual(t, "the cancelled call", m.await("gave up", 1).Message.at("id"), m.calls()[1].Message.at("id"))
	m.edit(func(s *mockScript) { s.Released = true })
	wantContains(t, wantVerdict(t, calls[0].wait(), "ok"), alice.session)
	wantEqual(t, "cancellations", []int{len(m.received("notifications/cancelled")), len(other.received("notifications/cancelled"))}, []int{1, 0})
	wantEqual(t, "another's progress or log", alice.take("notifications/progress")+alice.take("notifications/message"), "")

	wantEqual(t, "DELETE", alice.fetch(http.MethodDelete, "", nil).status, http.StatusNoContent)
	wantEqual(t, "an ended session", alice.post(alice.message("ping", "{}"), nil).status, http.StatusNotFound)
	testkit.Eventually(t, "the upstream's session ends too", func() bool { return strings.Contains(other.log(), http.MethodDelete) })
}

func TestRelayTakesAnswersOnlyFromWhoWasAsked(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{})
	g := serveRelay(t, relayConfig(m.upstream("m", relayTools)))
	alice, bob := g.connect(clientOptions{bearer: g.token("alice"), capabilities: `{"elicitation":{}}`}), g.as("bob", false)
	ask := func() (*pendingCall, jsonText) {
		call := alice.start(alice.message("tools/call", `{"name":"ask","arguments":`+relayElicit+`}`))
		return call, alice.await("elicitation/create").at("id")
	}
	call, id := ask()
	bob.post(jsonf(`{"jsonrpc":"2.0","id":%s,"result":{"action":"accept"}}`, id), nil)
	alice.post(jsonf(`{"jsonrpc":"2.0","id":%s,"result":{"action":"decline"}}`, id), nil)
	wantEqual(t, "answer", call.wait().text(), `{"action":"decline"}`)

	// An answer that cannot be read must not leave the server waiting.
	call, id = ask()
	alice.post(jsonf(`{"jsonrpc":"2.0","id":%s,"result":{"action":"decline","action":"accept"}}`, id), nil)
	wantVerdict(t, call.wait(), "isError")
}

// One person's agents share a process, and a legacy server on stdio does not say which call asks.
func TestRelayPutsAQuestionOnlyToTheAgentWhoseCallAsked(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Stdio: true})
	s := relayProject(t, m.upstream("m", relayTools)).serve(relayWho...)
	options := clientOptions{modern: true, capabilities: `{"elicitation":{}}`}
	asking := s.connect(options)
	options.bearer = (&relayGateway{served: s}).taskToken("alice", "allow: [READ]")
	waiting := s.connect(options)

	m.edit(func(s *mockScript) { s.AskAfter = "wait" })
	ask := asking.start(asking.message("tools/call", `{"name":"ask","arguments":`+relayElicit+`}`))
	m.await("tools/call", 1)
	wait := waiting.start(waiting.message("tools/call", `{"name":"wait"}`))
	m.await("asked", 1)
	m.edit(func(s *mockScript) { s.Released = true })
	wantEqual(t, "the other agent's newer call", wait.wait().str("result", "resultType"), "complete")
	wantEqual(t, "the call that asked", ask.wait().str("result", "resultType"), "input_required")
	wantEqual(t, "processes", len(m.starts()), 1)
}

func TestRelayContinuations(t *testing.T) {
	overEras(t, func(t *testing.T, modernServer bool) {
		m := newMock(t, mockScript{Modern: modernServer})
		g := serveRelay(t, relayConfig(m.upstream("m", relayTools)))
		connect := func(bearer string) *client {
			return g.connect(clientOptions{modern: true, bearer: bearer, capabilities: `{"elicitation":{}}`})
		}
		const scope = "tools: {ask: {open: true, max_calls: 1}, echo: {open: true}}"
		alice := connect(g.taskToken("alice", scope))
		next := relayNextRound("ask", alice.call("ask", relayElicit))

		state := next.str("requestState")
		for _, altered := range []jsonText{
			next.with("name", `"echo"`), next.with("arguments", `{"method":"elicitation/create"}`),
			next.with("requestState", jsonOf(state[:50]+strings.ToLower(state[50:]))), next.with("requestState", `"mock state"`),
		} {
			wantVerdict(t, alice.request("tools/call", altered), "error -32602")
		}
		for _, bearer := range []string{g.token("bob"), g.token("alice"), g.taskToken("alice", scope)} {
			wantVerdict(t, connect(bearer).request("tools/call", next), "error -32602")
		}
		wantEqual(t, "calls", len(m.calls()), 1)

		wantEqual(t, "the second round, on a budget of one call", alice.request("tools/call", next).text(), relayAccept)
		wantVerdict(t, alice.request("tools/call", next), "task-gate/budget-spent")
	})
}

func TestRelayMCPTasks(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		script := mockScript{Modern: modern, Stdio: true}
		a, b := newMock(t, script), newMock(t, script)
		g := serveRelay(t, relayConfig(a.upstream("a", "prefix: a_, shared: true", relayTools), b.upstream("b", "prefix: b_", relayTools)))
		alice, bob := g.as("alice", modern), g.as("bob", modern)
		start := func(c *client, tool, id string) string {
			reply := c.request("tools/call", jsonf(`{"name":%q,"arguments":{"id":%q,"of":%[1]q},"task":{}}`, tool, id))
			return reply.str("result", "taskId") + reply.str("result", "task", "taskId")
		}
		about := func(id string) jsonText { return jsonf(`{"taskId":%q}`, id) }

		// Two upstreams give one caller the same id.
		ids := []string{start(alice, "a_job", "1"), start(alice, "b_job", "1")}
		wantEqual(t, "ids", ids, []string{"1", "b:1"})
		start(bob, "a_job", "2")
		alice.capabilities = `{"extensions":{"` + mcpMeta + `tasks":{}}}`
		for i, tool := range []string{"a_job", "b_job"} {
			reply := alice.request("tasks/get", about(ids[i]))
			wantEqual(t, "id", reply.str("result", "taskId"), ids[i])
			result := reply.at("result", "result")
			if !modern {
				result = alice.request("tasks/result", about(ids[i])).at("result")
				wantEqual(t, "related task", result.str("_meta", mcpMeta+"related-task", "taskId"), ids[i])
			}
			wantEqual(t, "result", result.str("structuredContent", "of"), tool)
			records := g.records()
			last := records[len(records)-1]
			wantEqual(t, "record", []string{last.Door, last.Method, last.Principal, last.Decision, string(last.Arguments)},
				[]string{"gateway", map[bool]string{false: "tasks/result", true: "tasks/get"}[modern], "alice", "allow", string(jsonf(`{"taskId":%q,"tool":%q}`, ids[i], tool))})
		}

		if modern {
			alice.start(alice.message("subscriptions/listen", `{"notifications":{"taskIds":["b:1","2"]}}`))
			wantEqual(t, "followed", alice.await("notifications/subscriptions/acknowledged").at("params", "notifications", "taskIds"), `["b:1"]`)
		} else {
			alice.listen()
			wantEqual(t, "alice's tasks", alice.listed("tasks/list", "tasks", "taskId"), ids)
			wantEqual(t, "bob's tasks", bob.listed("tasks/list", "tasks", "taskId"), []string{"2"})
		}
		wantEqual(t, "status", relayAnnounceUntil(t, alice, "b_announce", "notifications/tasks/status", about("1")).str("params", "taskId"), "b:1")

		for _, method := range []string{"tasks/get", "tasks/cancel", map[bool]string{false: "tasks/result", true: "tasks/update"}[modern]} {
			sent := len(a.received(method))
			wantVerdict(t, bob.request(method, about("1")), "error -32602")
			wantEqual(t, method, len(a.received(method)), sent)
		}
		bob.request("tools/call", `{"name":"a_echo","_meta":{"`+mcpMeta+`related-task":{"taskId":"1"}}}`)
		if strings.Contains(a.log(), "related-task") {
			t.Error("a call was related to another's task")
		}
		g.ambit("revoke", "--user", "alice")
		wantVerdict(t, alice.request("tasks/get", about("1")), "tool-gate/revoked")
	})
}

func TestRelayAnnouncesARevocation(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		g := serveRelay(t, relayConfig(newMock(t, mockScript{}).upstream("m", relayTools)))
		alice, bob := g.as("alice", modern), g.as("bob", modern)
		alice.listen()
		bob.listen()
		g.ambit("revoke", "--user", "alice")
		wantVerdict(t, alice.call("echo", "{}"), "tool-gate/revoked")
		alice.await("notifications/tools/list_changed")
		wantEqual(t, "alice's tools", alice.toolNames(), nil)
		wantEqual(t, "bob's tools", bob.toolNames(), []string{"echo"})
		wantEqual(t, "bob's news", bob.take("notifications/tools/list_changed"), "")
		g.ambit("revoke", "undo", "--user", "alice")
		alice.await("notifications/tools/list_changed")
		wantEqual(t, "alice's tools again", alice.toolNames(), []string{"echo"})
	})
}
