package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// relayWrapped starts a mock through a shell, beside a child that ignores its input.
func relayWrapped(m *mock, keys string) string {
	command := append([]string{"sh", "-c", `sleep 600 & echo $! >> children; "$@"; wait`, "sh"}, m.command()...)
	return fmt.Sprintf("  m: {command: %s, %s, %s}\n", jsonOf(command), relayTools, keys)
}

func awaitNoRelayProcess(t *testing.T, p *project, m *mock) {
	t.Helper()
	children, _ := os.ReadFile(p.path("children"))
	pids := strings.Fields(string(children))
	for _, start := range m.starts() {
		pids = append(pids, fmt.Sprint(start.PID))
	}
	if len(pids) < 2 {
		t.Fatal("no server was started")
	}
	testkit.Eventually(t, "every server and its child are gone", func() bool {
		return !slices.ContainsFunc(pids, func(pid string) bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err == nil && !strings.Contains(string(stat), ") Z ")
		})
	})
}

func TestRelayLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*project){
		"shutdown": func(p *project) { s := p.serve(relayWho...); s.connect(clientOptions{}); s.stop() },
		"kill":     func(p *project) { s := p.serve(relayWho...); s.connect(clientOptions{}); s.kill() },
		"hang-up":  func(p *project) { p.stdio(clientOptions{}, relayWho...).hangUp() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMock(t, mockScript{Stdio: true})
			p := relayProject(t, relayWrapped(m, "idle: 1h"))
			end(p)
			awaitNoRelayProcess(t, p, m)
		})
	}
}

func TestRelayExpiresWhatIsIdle(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		m := newMock(t, mockScript{Stdio: true})
		// A modern client has no session to expire.
		idle := map[bool]string{false: "idle: 1h", true: "idle: 200ms"}[modern]
		p := relayProject(t, relayWrapped(m, idle), "limits: {session_idle: 200ms}\n")
		s := p.serve(relayWho...)
		var c *client
		for range 10 {
			c = s.connect(clientOptions{modern: modern})
		}
		awaitNoRelayProcess(t, p, m)
		wantEqual(t, "status", c.post(c.message("tools/list", "{}"), nil).status, map[bool]int{false: http.StatusNotFound, true: http.StatusOK}[modern])
	})
}

func TestRelayShutsDownInGoodOrder(t *testing.T) {
	t.Parallel()
	local, remote := newMock(t, mockScript{Stdio: true}), newMock(t, mockScript{})
	s := relayProject(t, local.upstream("local", "prefix: l_", relayTools), remote.upstream("remote", "prefix: r_", relayTools)).serve(relayWho...)
	c, listener := s.connect(clientOptions{}), s.connect(clientOptions{modern: true})
	c.listen()
	subscription := listener.start(listener.message("subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`))
	listener.await("notifications/subscriptions/acknowledged")
	call := c.start(c.message("tools/call", `{"name":"l_wait"}`))
	local.await("tools/call", 1)

	testkit.NoError(t, s.cmd.Process.Signal(syscall.SIGTERM))
	wantVerdict(t, subscription.wait(), "ok")
	local.edit(func(s *mockScript) { s.Released = true })
	wantVerdict(t, call.wait(), "ok")
	<-s.exited
	wantEqual(t, "exit status", s.cmd.ProcessState.ExitCode(), 0)
	wantEqual(t, "servers that had time to save their work", len(local.received("input closed")), len(local.starts()))
	wantContains(t, remote.log(), http.MethodDelete)
	wantEqual(t, "outcome", s.records()[0].Outcome, "ok")
}
