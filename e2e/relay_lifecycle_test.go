package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestRelayStartsLazilyAndIsolates(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		own, shared := newMock(t, mockScript{Stdio: true, Modern: modern}), newMock(t, mockScript{Stdio: true})
		g := serveRelay(t, relayConfig(own.upstream("own", "prefix: own_", relayTools), shared.upstream("shared", "prefix: shared_, shared: true", relayTools)))
		wantEqual(t, "processes before any client", len(own.starts())+len(shared.starts()), 0)
		alice, bob := g.as("alice", modern), g.as("bob", modern)
		pid := alice.call("own_pid", "{}").text()
		wantEqual(t, "two people share a process", bob.call("own_pid", "{}").text() == pid, false)
		wantEqual(t, "the shared process", alice.call("shared_pid", "{}").text(), bob.call("shared_pid", "{}").text())
		alice.bearer, alice.capabilities = g.token("alice"), `{"elicitation":{}}`
		wantEqual(t, "the process after a new token and capabilities", alice.call("own_pid", "{}").text(), pid)
	})
}

func TestRelayNeverResendsACall(t *testing.T) {
	t.Parallel()
	local, remote := newMock(t, mockScript{Stdio: true}), newMock(t, mockScript{})
	c := relayProject(t, local.upstream("local", "prefix: l_", relayTools), remote.upstream("remote", "prefix: r_", relayTools)).serve(relayWho...).connect(clientOptions{})
	wantVerdict(t, c.call("l_exit", "{}"), "error -32603")
	wantVerdict(t, c.call("l_echo", "{}"), "ok")
	wantEqual(t, "calls", len(local.calls()), 2)

	wantVerdict(t, c.call("r_echo", "{}"), "ok")
	remote.server.sessions.Clear()
	wantVerdict(t, c.call("r_echo", "{}"), "ok")
	sent := len(remote.calls())
	remote.edit(func(s *mockScript) { s.Status = http.StatusBadGateway })
	wantVerdict(t, c.call("r_echo", "{}"), "error -32603")
	wantEqual(t, "calls", len(remote.calls()), sent+1)
}

func TestRelayOutlivesADeadUpstream(t *testing.T) {
	overRelayServers(t, func(t *testing.T, script mockScript) {
		script.Down = true
		live, dead := newMock(t, mockScript{}), newMock(t, script)
		s := relayProject(t, live.upstream("live", "prefix: l_", relayTools), dead.upstream("dead", "prefix: d_", relayTools)).serve(relayWho...)
		c := s.connect(clientOptions{modern: script.Modern})
		c.listen()
		wantEqual(t, "tools", c.toolNames(), []string{"l_echo"})
		wantVerdict(t, c.call("l_echo", "{}"), "ok")
		wantContains(t, wantVerdict(t, c.call("d_echo", "{}"), "error -32603"), "upstream dead is unavailable")

		dead.edit(func(s *mockScript) { s.Down = false })
		c.await("notifications/tools/list_changed")
		wantEqual(t, "tools", c.toolNames(), []string{"l_echo", "d_echo"})
		// The client hears the returned upstream itself, too.
		testkit.Eventually(t, "its own news arrives", func() bool {
			c.call("d_announce", `{"method":"notifications/tools/list_changed","params":{"from":"dead"}}`)
			news := c.take("notifications/tools/list_changed")
			return news != "" && (!script.Stdio || strings.Contains(string(news), "dead"))
		})
	})
}

func TestRelayOutlivesAHungUpstream(t *testing.T) {
	t.Parallel()
	live, hung := newMock(t, mockScript{}), newMock(t, mockScript{Hung: true, Stdio: true})
	s := relayProject(t, live.upstream("live", "prefix: l_", relayTools), hung.upstream("hung", "prefix: h_", relayTools)).serve(relayWho...)
	c := s.client(clientOptions{modern: true})
	list := c.start(c.message("tools/list", "{}"))
	wantVerdict(t, c.call("l_echo", "{}"), "ok")
	// A denial does not wait for the server that the call was for.
	wantVerdict(t, c.call("h_delete_it", "{}"), "tool-gate/capability")
	wantEqual(t, "tools", list.wait().at("result", "tools"), `[{"name":"l_echo","inputSchema":{"type":"object"}}]`)
}

func TestRelayCapsProcesses(t *testing.T) {
	t.Parallel()
	m, other := newMock(t, mockScript{Stdio: true}), newMock(t, mockScript{})
	g := serveRelay(t, relayConfig(m.upstream("m", "prefix: m_, max_connections: 1", relayTools), other.upstream("other", "prefix: o_", relayTools)))
	alice := g.as("alice", false)
	call := alice.start(alice.message("tools/call", `{"name":"m_wait"}`))
	m.await("tools/call", 1)
	bob := g.as("bob", false)
	wantVerdict(t, bob.call("m_echo", "{}"), "error -31429")
	wantEqual(t, "the status of a list without the full upstream", bob.post(bob.message("tools/list", "{}"), nil).status, http.StatusOK)
	m.edit(func(s *mockScript) { s.Released = true })
	wantVerdict(t, call.wait(), "ok")
	wantVerdict(t, bob.call("m_echo", "{}"), "ok")
}
