package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// relayPolicy lets agent `bot` read and not write. Its people could do both.
const relayPolicy = `
roles:
  staff: {allow: {"*": [READ, WRITE]}}
principals: {alice: [staff], bob: [staff]}
agents:
  bot: {tools: ["*"], resources: ["*"], prompts: ["*"], categories: [READ], max_risk: high}
`

const (
	relayRead  = "{action: view, target: thing, risk: low}"
	relayWrite = "{action: delete, target: thing, risk: high}"
	// relayTools declares every tool, and those named delete_* as writes.
	relayTools = `tools: {"*": ` + relayRead + `, "delete_*": ` + relayWrite + "}"
)

var relayWho = []string{"--user", "alice", "--agent", "bot"}

// upstream is the mock's entry in a config's upstreams, with more keys.
func (m *mock) upstream(name string, keys ...string) string {
	return fmt.Sprintf("  %s: {%s, %s}\n", name, m.address(), strings.Join(keys, ", "))
}

// relayConfig is a config with the given upstreams, after which other top-level keys may follow.
func relayConfig(upstreams ...string) string {
	return relayPolicy + "upstreams:\n" + strings.Join(upstreams, "")
}

func relayProject(t *testing.T, upstreams ...string) *project {
	return newProject(t, map[string]string{"ambit.yaml": relayConfig(upstreams...)})
}

// A relayPath is one way from a client to a server.
type relayPath struct {
	stdio, modern bool
	server        mockScript
}

func (p relayPath) connect(project *project, options clientOptions) *client {
	options.modern = p.modern
	if p.stdio {
		return project.stdio(options, relayWho...)
	}
	return project.serve(relayWho...).connect(options)
}

// overRelayPaths runs a test on each pairing of transports and eras.
func overRelayPaths(t *testing.T, test func(*testing.T, relayPath)) {
	t.Parallel()
	ends := []string{"legacy-http", "legacy-stdio", "modern-http", "modern-stdio"}
	for i, from := range ends {
		for j, to := range ends {
			t.Run(from+"_to_"+to, func(t *testing.T) {
				t.Parallel()
				test(t, relayPath{i%2 == 1, i >= 2, mockScript{Stdio: j%2 == 1, Modern: j >= 2}})
			})
		}
	}
}

func wantVerdict(t testing.TB, reply jsonText, want string) jsonText {
	t.Helper()
	if got := reply.verdict(); got != want {
		t.Errorf("got %s, want %s: %.600s", got, want, reply)
	}
	return reply
}

func TestRelaySmoke(t *testing.T) {
	overRelayPaths(t, func(t *testing.T, path relayPath) {
		path.server.Tools = []string{"echo", "delete_it"}
		m := newMock(t, path.server)
		c := path.connect(relayProject(t, m.upstream("m", relayTools)), clientOptions{})
		if got := c.toolNames(); !slices.Equal(got, []string{"echo"}) {
			t.Errorf("listed %v", got)
		}
		wantVerdict(t, c.call("echo", "{}"), "ok")
		wantVerdict(t, c.call("delete_it", "{}"), "tool-gate/capability")
	})
}
