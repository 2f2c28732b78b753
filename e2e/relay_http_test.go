package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

func TestRelayGatesABatchByElement(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{})
	p := relayProject(t, m.upstream("m", relayTools))
	s := p.serve(relayWho...)
	for _, c := range []*client{s.connect(clientOptions{}), s.client(clientOptions{}), p.stdio(clientOptions{}, relayWho...)} {
		c.send(t.Context(), `[{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"echo"}},`+
			`{"jsonrpc":"2.0","id":"b","method":"tools/call","params":{"name":"delete_it"}},`+
			`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"delete_it"}},`+
			`{"jsonrpc":"2.0","id":"c","method":"tools/call","params":{"name":"echo","name":"delete_it"}},`+
			`[{"jsonrpc":"2.0","id":"d","method":"tools/call","params":{"name":"delete_it"}}]]`)
		var verdicts []string
		for _, reply := range c.await("").elements() {
			verdicts = append(verdicts, reply.str("id")+" "+reply.verdict())
		}
		wantEqual(t, "replies", verdicts, []string{"a ok", "b tool-gate/capability", "c error -32600", " error -32600"})
	}
	wantEqual(t, "calls", len(m.calls()), 3)
}

func TestRelayBoundsTheRepliesOfABatch(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Tools: []string{"big"}})
	c := relayProject(t, m.upstream("m", relayTools), "limits: {message_size: 1MiB, bytes_in_flight: 512KiB}\n").serve(relayWho...).connect(clientOptions{})
	const big = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"big","arguments":{"size":400000}}}`
	c.send(t.Context(), jsonf("["+big+","+big+","+big+"]", 1, 2, 3))
	verdicts := map[string]int{}
	for _, reply := range c.await("").elements() {
		verdicts[reply.verdict()]++
	}
	wantEqual(t, "replies", verdicts, map[string]int{"ok": 2, "error -32603": 1})
	for range 2 {
		wantVerdict(t, c.call("big", `{"size":400000}`), "ok") // so each reply has given its room back
	}
}

// Large bodies are read into memory that is used again.
func TestRelayKeepsConcurrentLargeCallsApart(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Modern: true})
	m.url = plainReplies(t, m.server)
	s := relayProject(t, m.upstream("m", relayTools)).serve(relayWho...)
	var callers sync.WaitGroup
	for caller := range 8 {
		c := s.connect(clientOptions{modern: caller%2 == 0})
		callers.Go(func() {
			for n := range 10 {
				arguments := `{"text":"` + strings.Repeat(fmt.Sprintf("%d of %d; ", n, caller), 2500+caller%3*300) + `"}`
				wantVerdict(t, c.call("delete_it", arguments), "tool-gate/capability")
				if got := c.call("echo", arguments).text(); got != arguments {
					t.Errorf("call %d of caller %d got %d bytes back, from %.40s", n, caller, len(got), got)
				}
			}
		})
	}
	callers.Wait()
}

// plainReplies serves a mock's one event as a JSON body.
func plainReplies(t *testing.T, mock http.Handler) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		events := httptest.NewRecorder()
		mock.ServeHTTP(events, r)
		reply := strings.TrimPrefix(events.Body.String(), "data: ")
		w.Header().Set("Content-Length", fmt.Sprint(len(reply)))
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(events.Code)
		fmt.Fprint(w, reply)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestRelayRefusesWhatItCannotJudge(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{})
	p := relayProject(t, m.upstream("m", relayTools), "limits: {message_size: 64KiB}\n")
	s := p.serve(relayWho...)
	c, piped := s.connect(clientOptions{}), p.stdio(clientOptions{}, relayWho...)
	call := func(value string) jsonText {
		return jsonText(`{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"echo","arguments":{"a":` + value + `}}}`)
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	rows := []struct {
		body   jsonText
		status int
		says   string
	}{
		{call(`"` + strings.Repeat("x", 64<<10) + `"`), http.StatusRequestEntityTooLarge, "limits.message_size"},
		{call(nested(300)), http.StatusBadRequest, "256 levels"},
		{call("1") + call("2"), http.StatusBadRequest, "-32700"},
		{call("\"\xff\""), http.StatusBadRequest, "UTF-8"},
		{call("1").with("id", "null"), http.StatusBadRequest, "-32600"},
		{"[]", http.StatusBadRequest, "batch"},
	}
	for _, row := range rows {
		reply := c.post(row.body, nil)
		wantEqual(t, row.says, reply.status, row.status)
		wantContains(t, reply.body, row.says)
		piped.send(t.Context(), row.body)
		wantContains(t, piped.await(""), row.says)
	}
	wantEqual(t, "far too large", c.post(call(`"`+strings.Repeat("x", 8<<20)+`"`), nil).status, http.StatusRequestEntityTooLarge)
	wantEqual(t, "as text", c.post(call("1"), http.Header{"Content-Type": {"text/plain"}}).status, http.StatusUnsupportedMediaType)
	wantEqual(t, "calls", len(m.calls()), 0)
	wantVerdict(t, piped.start(call(nested(200))).wait(), "ok")
	// Some legacy clients end their session on an HTTP error.
	wantEqual(t, "bad params", c.post(c.message("tools/call", "{}"), nil).status, http.StatusOK)
	s.stop()
	piped.hangUp()
	wantEqual(t, "records", len(p.records()), 2*len(rows)+4)
}

func TestRelayLimitsSessionsAndRequests(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{})
	g := serveRelay(t, relayConfig(m.upstream("m", relayTools), "limits: {sessions: 2, sessions_per_principal: 1, requests_per_principal: 1}\n"))
	wantBusy := func(c *client, method string, params jsonText, limit string) {
		t.Helper()
		reply := c.post(c.message(method, params), nil)
		wantEqual(t, limit, reply.status, http.StatusTooManyRequests)
		wantContains(t, wantVerdict(t, reply.body, "error -31429"), limit)
		records := g.records()
		wantContains(t, records[len(records)-1].Reason, limit)
	}
	alice := g.as("alice", false)
	wantBusy(g.client(clientOptions{bearer: alice.bearer}), "initialize", "{}", "limits.sessions")
	wantBusy(g.as("alice", true), "subscriptions/listen", `{"notifications":{}}`, "limits.sessions")
	bob := g.as("bob", false)
	wantBusy(g.client(clientOptions{bearer: g.token("carol")}), "initialize", "{}", "limits.sessions")

	call := alice.start(alice.message("tools/call", `{"name":"wait"}`))
	m.await("tools/call", 1)
	wantBusy(alice, "tools/call", `{"name":"echo"}`, "limits.requests")
	wantVerdict(t, bob.call("echo", "{}"), "ok")
	alice.fetch(http.MethodDelete, "", nil)
	call.wait()
	m.await("gave up", 1)
	wantVerdict(t, g.as("alice", false).call("echo", "{}"), "ok")
}

func TestRelayChecksOriginAndHost(t *testing.T) {
	t.Parallel()
	s := relayProject(t, newMock(t, mockScript{}).upstream("m", relayTools),
		"url: https://gate.example.test/mcp\norigins: [https://app.example.test]\nhosts: [inner.example.test]\n").serve(relayWho...)
	c := s.client(clientOptions{})
	for _, row := range []struct {
		host, origin string
		status       int
	}{
		{"", s.base, 200},
		{"localhost", "", 200},
		{"GATE.example.test", "https://gate.example.test", 200},
		{"inner.example.test:8080", "https://app.example.test", 200},
		{"other.test", "", 403},
		{"other.test", "http://other.test", 403},
		{"", "https://app.example.test.other.test", 403},
		{"", "http://app.example.test", 403},
		{"", "http://localhost:1", 403},
		{"", "null", 403},
	} {
		header := http.Header{"Host": {row.host}}
		if row.origin != "" {
			header.Set("Origin", row.origin)
		}
		wantEqual(t, fmt.Sprint(row), c.post(c.message("ping", "{}"), header).status, row.status)
	}
	records := s.records()
	wantEqual(t, "refusals recorded", len(records), 6)
	wantContains(t, records[0].Reason, `Host "other.test"`)
	wantContains(t, records[5].Reason, `Origin "null"`)
	preflight := c.fetch(http.MethodOptions, "", http.Header{"Origin": {"https://app.example.test"}})
	wantEqual(t, "preflight", preflight.header.Get("Access-Control-Allow-Origin"), "https://app.example.test")
}
