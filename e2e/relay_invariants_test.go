package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// relayJSON draws a value in any spelling that JSON allows on one line.
func relayJSON(t *rapid.T, depth int) string {
	space := func() string { return rapid.SampledFrom([]string{"", "", " ", "\t"}).Draw(t, "space") }
	text := rapid.StringMatching(`([a-zé😀<&\x{2028}]|\\[nt"/\\]|\\u00[0-9a-fA-F]{2}|\\ud83d\\ude00){0,6}`)
	switch kind := rapid.IntRange(0, min(2+2*depth, 4)).Draw(t, "kind"); kind {
	case 0:
		return rapid.StringMatching(`-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,24})?([eE][+-]?[0-9]{1,3})?`).Draw(t, "number")
	case 1:
		return `"` + text.Draw(t, "text") + `"`
	case 2:
		return rapid.SampledFrom([]string{"true", "false", "null"}).Draw(t, "literal")
	default:
		parts := make([]string, rapid.IntRange(0, 3).Draw(t, "length"))
		for i := range parts {
			if parts[i] = space() + relayJSON(t, depth-1) + space(); kind == 4 {
				parts[i] = fmt.Sprintf(`"%d-%s":%s`, i, text.Draw(t, "name"), parts[i])
			}
		}
		return string("[{"[kind-3]) + strings.Join(parts, ",") + string("]}"[kind-3])
	}
}

// What was judged is what is sent.
func TestRelaySendsWhatWasJudged(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		m := newMock(t, mockScript{Modern: !modern, Stdio: modern})
		p := relayProject(t, m.upstream("m", "prefix: m_", relayTools))
		p.write("scope.yaml", "tools: {m_echo: {open: true, args: {kinds: ok}}}")
		c := p.serve(append([]string{"--task", "scope.yaml"}, relayWho...)...).connect(clientOptions{modern: modern})
		testkit.Check(t, func(t *rapid.T) {
			arguments, extra := jsonf(`{"kinds":"ok", "v":%s}`, relayJSON(t, 3)), jsonText(relayJSON(t, 1))
			call := c.message("tools/call", jsonf(`{"name":"m_echo","x-extra":%s,"arguments":%s}`, extra, arguments))
			reply := c.post(call, nil).body
			sent := m.last().Message.at("params")
			if sent.at("arguments") != arguments || sent.at("x-extra") != extra || reply.at("result", "structuredContent") != arguments {
				t.Fatalf("the server got %s, and the client %s", sent, reply)
			}

			// A second spelling of a key that was read: the same, in another case, escaped, or equal under Unicode folding.
			key := rapid.SampledFrom([]string{"method", "params", "name", "arguments", "kinds"}).Draw(t, "key")
			twin := rapid.SampledFrom([]string{
				key, strings.ToUpper(key), strings.ToUpper(key[:1]) + key[1:], fmt.Sprintf(`\u%04x%s`, key[0], key[1:]),
				strings.NewReplacer("s", "ſ", "k", "K").Replace(key),
			}).Draw(t, "twin")
			own := fmt.Sprintf(`"%s":`, key)
			smuggling := strings.Replace(string(call), own, fmt.Sprintf(`"%s":"smuggled",%s`, twin, own), 1)
			if reply := c.post(jsonText(smuggling), nil).body; reply.verdict() == "ok" || strings.Contains(string(m.last().Message), "smuggled") {
				t.Fatalf("%s got through: %s", smuggling, reply)
			}
		})
	})
}

// Nothing is asserted downstream.
func TestRelayAssertsNothingDownstream(t *testing.T) {
	overRelayServers(t, func(t *testing.T, script mockScript) {
		m := newMock(t, script)
		g := serveRelay(t, relayConfig(m.upstream("m", relayTools, relayOthers, "roots: true")))
		bearer, task := g.token("alice"), g.taskToken("alice", "allow: [READ]")
		const planted = `"dev.ambit/role":"planted","DEV.Ambit\/other":"planted"`
		meta := jsonf(`{"dev.ambit/task":%q,"dev.ambit/chain":["bot"],%s,"x/kept":"seen"}`, task, planted)
		var clients []*client
		for _, modern := range []bool{false, true} {
			clients = append(clients, g.connect(clientOptions{
				modern: modern, bearer: bearer, capabilities: `{"elicitation":{},"roots":{"listChanged":true},"experimental":{` + planted + `}}`,
				header: http.Header{"Ambit-Task": {task}, "Ambit-Chain": {"bot"}, "Ambit-Role": {"planted"}, "Cookie": {"c=planted"}, "X-Forwarded-User": {"planted"}},
				answer: func(jsonText) jsonText { return jsonf(`{"action":"decline","_meta":%s}`, meta) },
			}))
		}
		params := jsonf(`{"name":"hi","uri":"mem://open/a","ref":{"type":"ref/prompt","name":"hi","_meta":%s},"level":"info","progressToken":1,`+
			`"notifications":{},"inputResponses":{"q":{"action":"decline","_meta":%[1]s}},"_meta":%[1]s,%s}`, meta, planted)
		methods := rapid.SampledFrom([]string{
			"tools/call", "prompts/get", "resources/read", "completion/complete", "resources/subscribe", "resources/unsubscribe", "logging/setLevel",
			"tools/list", "prompts/list", "resources/list", "tasks/list", "ping", "notifications/roots/list_changed", "notifications/progress", "ask",
		})
		testkit.Check(t, func(t *rapid.T) {
			c, method := rapid.SampledFrom(clients).Draw(t, "client"), methods.Draw(t, "method")
			message := c.message(method, params).with("_meta", meta)
			switch {
			case method == "ask":
				message = c.message("tools/call", params.with("name", `"ask"`).with("arguments", relayElicit))
			case strings.HasPrefix(method, "notifications/"):
				message = jsonf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params)
			}
			if !c.modern && rapid.Bool().Draw(t, "batch") {
				message = "[" + message + "]"
			}
			c.send(t.Context(), message)
		})
		wantVerdict(t, clients[0].request("tools/call", params), "ok")
		wantVerdict(t, clients[0].call("ask", relayElicit), "ok")
		wantContains(t, m.log(), "x/kept")
		for _, r := range m.receipts(func(r mockReceipt) bool { return len(r.Env) == 0 }) {
			received := strings.ToLower(fmt.Sprint(r.Message, r.Header))
			for _, leak := range []string{"planted", "dev.ambit", "ambit-", "alice", bearer, task} {
				if strings.Contains(received, strings.ToLower(leak)) {
					t.Fatalf("the server got %.20s in %s", leak, received)
				}
			}
		}
	})
}
