package e2e

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/devissuer"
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

var relayEnds = []string{"legacy-http", "legacy-stdio", "modern-http", "modern-stdio"}

// overRelayPaths runs a test on each pairing of transports and eras.
func overRelayPaths(t *testing.T, test func(*testing.T, relayPath)) {
	t.Parallel()
	for i, from := range relayEnds {
		for j, to := range relayEnds {
			t.Run(from+"_to_"+to, func(t *testing.T) {
				t.Parallel()
				test(t, relayPath{i%2 == 1, i >= 2, mockScript{Stdio: j%2 == 1, Modern: j >= 2}})
			})
		}
	}
}

// A relayGateway is a gateway whose callers bring tokens.
type relayGateway struct {
	*served
	issuer *devissuer.Issuer
}

// serveRelay serves a config after adding an issuer to it.
func serveRelay(t *testing.T, config string, env ...string) *relayGateway {
	t.Helper()
	issuer := startIssuer(t)
	g := &relayGateway{issuer: issuer}
	p := newProject(t, map[string]string{"ambit.yaml": g.withIssuer(config)})
	p.env = append(p.env, env...)
	g.served = p.serve()
	return g
}

func (g *relayGateway) withIssuer(config string) string {
	return config + fmt.Sprintf("issuers: [{url: %q, audience: [ambit], clients: {bot: bot}}]\n", g.issuer.URL)
}

// token is a person's, for agent `bot`.
func (g *relayGateway) token(person string) string {
	return g.issuer.Token(map[string]any{"sub": person, "aud": "ambit", "azp": "bot", "jti": rand.Text()})
}

func (g *relayGateway) as(person string, modern bool) *client {
	g.t.Helper()
	return g.connect(clientOptions{bearer: g.token(person), modern: modern})
}

func (g *relayGateway) taskToken(person, scope string) string {
	g.t.Helper()
	g.write("scope.yaml", scope)
	return g.ambit("task", "new", "--user", person, "--agent", "bot", "scope.yaml")
}

// overEras runs a test for a legacy and for a modern party.
func overEras(t *testing.T, test func(t *testing.T, modern bool)) {
	t.Parallel()
	for era, modern := range map[string]bool{"legacy": false, "modern": true} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			test(t, modern)
		})
	}
}

// overRelayServers runs a test for each transport and era of a server.
func overRelayServers(t *testing.T, test func(*testing.T, mockScript)) {
	t.Parallel()
	for i, name := range relayEnds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, mockScript{Stdio: i%2 == 1, Modern: i >= 2})
		})
	}
}
