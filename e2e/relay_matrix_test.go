package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

const (
	relayOddTool = `{"name":"odd","x-extra":[1.10],"inputSchema":{"type":"object","maximum":12345678901234567890},` +
		`"outputSchema":{"type":"object"},"annotations":{"title":"\u00e9"}}`
	relayOddResult = `{"content":[{"type":"future","x":1e400}],"structuredContent":{"n":1234567890123456789},"_meta":{"x/y":1},"x-extra":null}`
	relayOthers    = `prompts: {"hi*": ` + relayRead + `, wipe: ` + relayWrite + `}, resources: {"mem://open/*": ` + relayRead + `, "mem://shut/*": ` + relayWrite + "}"
	relayElicit    = `{"method":"elicitation/create","params":{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}}`
	relayAccept    = `{"action":"accept","content":{"n":1234567890123456789}}`
)

// TestRelayIsFaithful takes one gateway on each path through everything that is relayed.
func TestRelayIsFaithful(t *testing.T) {
	overRelayPaths(t, func(t *testing.T, path relayPath) {
		script := path.server
		script.Tools = []string{"delete_a", "delete_b", "delete_c", "delete_d", "delete_e", "delete_f", relayOddTool}
		script.PageSize, script.Results = 3, map[string]string{"odd": relayOddResult}
		script.Prompts = []string{"hi", "wipe", "undeclared"}
		script.Resources, script.Templates = []string{"mem://open/a", "mem://shut/a", "mem://other"}, []string{"mem://open/{id}", "mem://shut/{id}"}
		m := newMock(t, script)
		p := relayProject(t, m.upstream("m", "prefix: m_", relayTools, relayOthers))
		c := path.connect(p, clientOptions{
			capabilities: `{"elicitation":{},"sampling":{},"roots":{}}`,
			answer:       func(jsonText) jsonText { return relayAccept },
		})
		c.listen()
		for _, check := range []func(*testing.T, *client, *mock){
			checkRelayLists, checkRelayCalls, checkRelayDenials, checkRelayProgressAndCancel,
			checkRelayElicitation, checkRelayRefusesAsks, checkRelayListChanged, checkRelaySubscription,
		} {
			check(t, c, m)
		}

		p.write("ambit.yaml", relayConfig(m.upstream("m", "prefix: m_", `tools: {"*": `+relayRead+"}")))
		c.await("notifications/tools/list_changed")
		testkit.Eventually(t, "the reload shows", func() bool { return len(c.toolNames()) == 7 })
		if script.Stdio {
			wantEqual(t, "processes, after a reload that changed only declarations", len(m.starts()), 1)
		}
	})
}

func checkRelayLists(t *testing.T, c *client, _ *mock) {
	wantEqual(t, "a capability that is not relayed", c.introduction.at("result", "capabilities", "experimental"), "")
	wantEqual(t, "tools", c.request("tools/list", "{}").at("result", "tools"), jsonText("["+strings.Replace(relayOddTool, "odd", "m_odd", 1)+"]"))
	wantEqual(t, "prompts", c.listed("prompts/list", "prompts", "name"), []string{"m_hi"})
	wantEqual(t, "resources", c.listed("resources/list", "resources", "uri"), []string{"mem://open/a"})
	wantEqual(t, "templates", c.listed("resources/templates/list", "resourceTemplates", "uriTemplate"), []string{"mem://open/{id}"})
	for _, method := range []string{"server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list", "resources/read"} {
		if c.modern {
			wantEqual(t, method, c.request(method, `{"uri":"mem://open/a"}`).str("result", "cacheScope"), "private")
		}
	}
	for _, cursor := range []jsonText{`"3"`, `3`} {
		wantVerdict(t, c.request("tools/list", `{"cursor":`+cursor+`}`), "error -32602")
	}
}

func checkRelayCalls(t *testing.T, c *client, m *mock) {
	const arguments = `{"order":1234567890123456789, "s":"\u00e9\/"}`
	result := c.call("m_odd", arguments).at("result")
	for _, key := range []string{"content", "structuredContent", "x-extra"} {
		wantEqual(t, key, result.at(key), jsonText(relayOddResult).at(key))
	}
	wantEqual(t, "_meta", result.at("_meta", "x/y"), "1")
	wantEqual(t, "has a resultType", result.at("resultType") != "", c.modern)
	sent := m.calls()[0]
	wantEqual(t, "name", sent.Message.str("params", "name"), "odd")
	wantEqual(t, "arguments", sent.Message.at("params", "arguments"), arguments)

	wantEqual(t, "prompt", c.request("prompts/get", `{"name":"m_hi"}`).str("result", "messages", 0, "content", "text"), "hi")
	wantVerdict(t, c.request("completion/complete", `{"ref":{"type":"ref/prompt","name":"m_hi"},"argument":{"name":"a","value":""}}`), "ok")
	wantEqual(t, "completed prompt", m.await("completion/complete", 1).Message.str("params", "ref", "name"), "hi")
	wantVerdict(t, c.request("completion/complete", `{"ref":{"type":"ref/resource","uri":"mem://open/{id}"},"argument":{"name":"id","value":""}}`), "ok")
	for _, id := range []jsonText{`"a b"`, `12345678901234567890`, `0`, `-1`, `""`} {
		wantEqual(t, "id", c.start(c.message("tools/call", `{"name":"m_echo"}`).with("id", id)).wait().at("id"), id)
	}
}

func checkRelayDenials(t *testing.T, c *client, m *mock) {
	for _, row := range [][3]string{
		{"tools/call", `{"name":"m_delete_a"}`, "tool-gate/capability"},
		{"tools/call", `{"name":"delete_a"}`, "tool-gate/tool-undeclared"},
		{"prompts/get", `{"name":"m_wipe"}`, "tool-gate/capability"},
		{"prompts/get", `{"name":"m_undeclared"}`, "tool-gate/tool-undeclared"},
		{"resources/read", `{"uri":"mem://shut/a"}`, "tool-gate/capability"},
		{"resources/read", `{"uri":"mem://open/../shut/a"}`, "tool-gate/tool-undeclared"},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"m_wipe"}}`, "tool-gate/capability"},
		{"completion/complete", `{"ref":{"type":"ref/resource","uri":"mem://shut/{id}"}}`, "tool-gate/capability"},
		{"tools/call", `{"name":"m_echo","Name":"delete_a"}`, "error -32602"},
		{"tools/call", `{"name":"m_echo","arguments":["delete_a"]}`, "error -32602"},
		{"skills/get", `{"name":"wipe"}`, "error -32601"},
	} {
		reply := wantVerdict(t, c.request(row[0], jsonText(row[1])), row[2])
		wantEqual(t, row[1]+" is answered with a result", reply.at("result") != "", row[0] == "tools/call" && reply.denial() != "")
	}
	for _, name := range []string{"delete_a", "wipe", "undeclared", "shut"} {
		if strings.Contains(m.log(), name) {
			t.Errorf("the server heard of %s", name)
		}
	}
}

func checkRelayProgressAndCancel(t *testing.T, c *client, m *mock) {
	if !c.modern {
		wantVerdict(t, c.request("logging/setLevel", `{"level":"info"}`), "ok")
	}
	call := c.start(c.message("tools/call", `{"name":"m_wait","arguments":{"n":7},"_meta":{"progressToken":"mine","`+mcpMeta+`logLevel":"info"}}`))
	wantEqual(t, "progress token", c.await("notifications/progress").str("params", "progressToken"), "mine")
	wantEqual(t, "log", c.await("notifications/message").at("params", "data"), `{"n":7}`)
	call.cancel()
	calls := m.calls()
	wantEqual(t, "the cancelled id", m.await("gave up", 1).Message.at("id"), calls[len(calls)-1].Message.at("id"))
}

func checkRelayElicitation(t *testing.T, c *client, _ *mock) {
	reply := c.call("m_ask", relayElicit)
	if c.modern {
		reply = c.request("tools/call", relayNextRound("m_ask", reply))
	} else {
		wantEqual(t, "question", c.await("elicitation/create").str("params", "message"), "Sure?")
	}
	wantEqual(t, "the answer that the server got", reply.text(), relayAccept)
}

// relayNextRound answers the one question of a call to "ask".
func relayNextRound(tool string, reply jsonText) jsonText {
	question, _, _ := strings.Cut(strings.TrimPrefix(string(reply.at("result", "inputRequests")), "{"), ":")
	return jsonf(`{"name":%q,"arguments":%s,"inputResponses":{%s:%s},"requestState":%s}`, tool, relayElicit, question, relayAccept, reply.at("result", "requestState"))
}

func checkRelayRefusesAsks(t *testing.T, c *client, m *mock) {
	for _, method := range []string{"sampling/createMessage", "roots/list"} {
		wantContains(t, c.call("m_ask", `{"method":"`+method+`","params":{}}`), "may not ask")
		wantEqual(t, method, c.take(method), "")
	}
	for _, capability := range []string{`\"sampling\"`, `\"roots\"`} {
		if strings.Contains(m.log(), capability) {
			t.Errorf("the server was offered %s", capability)
		}
	}
}

func checkRelayListChanged(t *testing.T, c *client, _ *mock) {
	relayAnnounceUntil(t, c, "m_announce", "notifications/tools/list_changed", "{}")
}

// relayAnnounceUntil repeats a notification until the client has it, as the gateway may still be opening its stream.
func relayAnnounceUntil(t *testing.T, c *client, tool, method string, params jsonText) (heard jsonText) {
	t.Helper()
	testkit.Eventually(t, "the client hears "+method, func() bool {
		c.call(tool, string(jsonf(`{"method":%q,"params":%s}`, method, params)))
		heard = c.take(method)
		return heard != ""
	})
	return heard
}

func checkRelaySubscription(t *testing.T, c *client, _ *mock) {
	const updated = "notifications/resources/updated"
	var id jsonText
	if c.modern {
		wantVerdict(t, c.request("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["mem://shut/a"]}}`), "tool-gate/capability")
		id = c.start(c.message("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["mem://open/a"]}}`)).id
		wantContains(t, c.await("notifications/subscriptions/acknowledged"), "mem://open/a")
	} else {
		wantVerdict(t, c.request("resources/subscribe", `{"uri":"mem://shut/a"}`), "tool-gate/capability")
		wantVerdict(t, c.request("resources/subscribe", `{"uri":"mem://open/a"}`), "ok")
	}
	hidden := `{"method":"` + updated + `","params":{"uri":"mem://shut/a"}}`
	c.call("m_announce", hidden)
	c.call("m_say", `{"times":1,"message":`+hidden+`}`)
	heard := relayAnnounceUntil(t, c, "m_announce", updated, `{"uri":"mem://open/a"}`)
	wantEqual(t, "the first update heard", heard.str("params", "uri"), "mem://open/a")
	wantEqual(t, "subscription", heard.at("params", "_meta", mcpMeta+"subscriptionId"), id)
}

func TestRelayReadsAnyStream(t *testing.T) {
	overRelayServers(t, func(t *testing.T, script mockScript) {
		script.Noisy, script.Tools = true, []string{"big", "delete_it"}
		m := newMock(t, script)
		c := relayProject(t, m.upstream("m", relayTools), "limits: {message_size: 6MiB}\n").serve(relayWho...).connect(clientOptions{})
		wantEqual(t, "tools", c.toolNames(), []string{"big"})
		wantEqual(t, "size", len(c.call("big", `{"size":5242880}`).text()), 5<<20)
		wantContains(t, wantVerdict(t, c.call("big", `{"size":6291456}`), "error -32603"), "6291456 bytes (limits.message_size)")
		wantVerdict(t, c.call("echo", "{}"), "ok")
	})
}

func TestRelayKeepsABurstOfNotifications(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Stdio: true})
	c := relayProject(t, m.upstream("m", relayTools)).stdio(clientOptions{}, relayWho...)
	c.call("say", `{"times":3000,"message":{"method":"notifications/other"}}`)
	for range 3000 {
		c.await("notifications/other")
	}
}

func TestRelayAllowsAsksWhereConfigured(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		m := newMock(t, mockScript{Modern: modern})
		c := relayProject(t, m.upstream("m", relayTools, "sampling: true, roots: true")).serve(relayWho...).connect(clientOptions{
			capabilities: `{"sampling":{},"roots":{}}`,
			answer:       func(request jsonText) jsonText { return jsonf(`{"to":%s}`, request.at("method")) },
		})
		for _, method := range []string{"sampling/createMessage", "roots/list"} {
			wantEqual(t, "answer", c.call("ask", `{"method":"`+method+`","params":{}}`).text(), `{"to":"`+method+`"}`)
		}
	})
}

func TestRelayMirroredHeaders(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Modern: true, Tools: []string{
		`{"name":"echo","inputSchema":{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}`,
	}})
	s := relayProject(t, m.upstream("m", "prefix: m_", relayTools)).serve(relayWho...)
	c := s.connect(clientOptions{modern: true, header: http.Header{"Mcp-Param-Region": {"eu"}}})
	call := c.message("tools/call", `{"name":"m_echo","arguments":{"region":"eu"}}`)
	for _, name := range []string{"Mcp-Method", "Mcp-Name", "Mcp-Param-Region", "Mcp-Protocol-Version"} {
		for _, values := range [][]string{nil, {legacyVersion}} {
			reply := c.post(call, http.Header{name: values})
			wantEqual(t, name, reply.status, http.StatusBadRequest)
			wantVerdict(t, reply.body, "error -32020")
		}
	}
	wantEqual(t, "calls", len(m.calls()), 0)

	wantVerdict(t, c.post(call, http.Header{"Mcp-Name": {"=?base64?bV9lY2hv?="}, "Mcp-Param-Other": {"kept"}}).body, "ok")
	wantVerdict(t, s.connect(clientOptions{header: http.Header{"Mcp-Param-Region": {"us"}, "Mcp-Name": {"delete_it"}}}).call("m_echo", `{"region":"eu"}`), "ok")
	for _, sent := range m.calls() {
		wantEqual(t, "headers", slices.Concat(sent.Header["Mcp-Name"], sent.Header["Mcp-Param-Region"]), []string{"echo", "eu"})
	}
	wantEqual(t, "an unknown mirror", m.calls()[0].Header.Get("Mcp-Param-Other"), "kept")

	future := c.post(jsonText(strings.ReplaceAll(string(call), modernVersion, "2099-01-01")), http.Header{"Mcp-Protocol-Version": {"2099-01-01"}})
	wantContains(t, wantVerdict(t, future.body, "error -32022").at("error", "data", "supported"), modernVersion)
	wantEqual(t, "an unknown method", c.post(c.message("ping", "{}"), nil).status, http.StatusNotFound)
}
