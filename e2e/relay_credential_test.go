package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestRelayGivesUpstreamsOnlyTheirOwnCredentials(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		var exchanges atomic.Int32
		tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			exchanges.Add(1)
			subject := r.FormValue("subject_token")
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":"for-%s","token_type":"Bearer","expires_in":600}`, subject[len(subject)-12:])
		}))
		t.Cleanup(tokens.Close)
		script := mockScript{Modern: modern}
		static, forward, exchange, local := newMock(t, script), newMock(t, script), newMock(t, script), newMock(t, mockScript{Stdio: true})
		g := serveRelay(t, relayConfig(
			static.upstream("static", `prefix: s_, headers: {Authorization: "Bearer ${STATIC_KEY}"}`, relayTools),
			forward.upstream("forward", "prefix: f_, credential: forward", relayTools),
			exchange.upstream("exchange", fmt.Sprintf("prefix: x_, credential: exchange, exchange: {client_id: gate, token_url: %q}", tokens.URL), relayTools),
			local.upstream("local", "prefix: l_, env: {OWN: local-secret}", relayTools),
		), "STATIC_KEY=static-secret")

		lastBearer := func(m *mock) string { return m.calls()[len(m.calls())-1].Header.Get("Authorization") }
		alice, bob := g.as("alice", modern), g.as("bob", modern)
		for _, c := range []*client{alice, bob, alice, bob} {
			for _, tool := range []string{"s_echo", "f_echo", "x_echo", "l_echo"} {
				wantVerdict(t, c.call(tool, "{}"), "ok")
			}
			wantEqual(t, "static", lastBearer(static), "Bearer static-secret")
			wantEqual(t, "forward", lastBearer(forward), "Bearer "+c.bearer)
			wantEqual(t, "exchange", lastBearer(exchange), "Bearer for-"+c.bearer[len(c.bearer)-12:])
		}
		wantEqual(t, "exchanges", exchanges.Load(), 2)
		wantEqual(t, "the server's own variable", slices.Contains(local.starts()[0].Env, "OWN=local-secret"), true)

		onTask := g.connect(clientOptions{modern: modern, bearer: g.taskToken("alice", "allow: [READ]")})
		wantEqual(t, "tools, with no person's token", onTask.toolNames(), []string{"s_echo", "l_echo"})
		wantVerdict(t, onTask.call("f_echo", "{}"), "tool-gate/identity-unreadable")

		for secret, holder := range map[string]*mock{alice.bearer: forward, "static-secret": static, "local-secret": local, onTask.bearer: nil} {
			for i, m := range []*mock{static, forward, exchange, local} {
				if m != holder && strings.Contains(m.log()+g.log(), secret) {
					t.Errorf("upstream %d or the log got %.20s", i, secret)
				}
			}
		}
	})
}
