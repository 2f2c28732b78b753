package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/policy"
)

func write(t testing.TB, path, text string) string {
	t.Helper()
	testkit.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	return path
}

// project writes ambit.yaml, then pairs of a name and a text, and returns the config's path.
func project(t testing.TB, config string, more ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(more, 2) {
		write(t, filepath.Join(dir, pair[0]), pair[1])
	}
	return write(t, filepath.Join(dir, "ambit.yaml"), config)
}

func mustLoad(t testing.TB, path string) *Config {
	t.Helper()
	c, err := Load(path)
	testkit.NoError(t, err)
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

const whole = `listen: ${PORT}
state: ./state
user: alice
actions: {PAY: [refund]}
issuers:
  - url: https://login.example.test
    clients: {bot: support, web: Person}
roles:
  editor:
    allow: {file: [read, Write], money: [pay]}
    scope: limits/editor.yaml
principals:
  alice: [editor]
agents:
  support:
    tools: [z_read, refund, Bash]
    categories: []
    max_risk: Medium
    scope: {allow: [READ]}
upstreams:
  zeta:
    command: [./bin/server, ~/notes, 8080]
    env: {DEBUG: true}
    prefix: z_
    tools:
      read: {action: View, target: file, risk: LOW, pin: "sha256:00"}
  alpha:
    url: https://crm.example.test/mcp
    headers: {Authorization: "Bearer ${TOKEN}"}
    denied_when: (?i)forbidden
    tools: {read: {action: view, target: file, risk: low}}
tools:
  refund: {action: refund, target: money, risk: high}
  Read: {action: view, target: file, risk: high}
policy: {files: [extra.rego]}
agent_gate: off
limits: {message_size: 1MiB, sessions: "${PORT}"}
audit: {retain: 90d}`

func TestLoad(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{"PORT": "9000", "TOKEN": "a: ${b}", "HOME": home, "USERPROFILE": home} {
		t.Setenv(name, value)
	}
	for _, saved := range []func(string) string{
		func(s string) string { return s + "\n" },
		func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	} {
		path := project(t, saved(whole), "limits/editor.yaml", saved("deny: [refund]"), "extra.rego", saved("package ambit"))
		dir := filepath.Dir(path)
		c := mustLoad(t, path)
		equal(t, c.Listen, "127.0.0.1:9000")
		equal(t, c.State, filepath.Join(dir, "state"))
		equal(t, c.Issuers[0].Clients["web"], "person")
		equal(t, c.Roles["editor"].Allow, map[string][]string{"file": {"READ", "WRITE"}, "money": {"PAY"}})
		equal(t, c.Agents["support"].Capability, policy.Capability{Tools: []string{"z_read", "refund", "Bash"}, Categories: []string{}, MaxRisk: "medium"})
		equal(t, c.Roles["editor"].Scope != nil && c.Agents["support"].Scope != nil, true)
		equal(t, c.Agents["support"].Position, "ambit.yaml:15")
		equal(t, c.Position("/agents/support/max_risk"), "ambit.yaml:18")

		zeta, alpha := c.Upstreams[0], c.Upstreams[1]
		equal(t, []string{zeta.Name, zeta.Dir, zeta.Env["DEBUG"]}, []string{"zeta", dir, "true"})
		equal(t, zeta.Command, []string{filepath.Join(dir, "bin/server"), home + "/notes", "8080"})
		read, _ := zeta.Table(policy.Tool).Lookup("read")
		equal(t, *read, Declared{Declaration: policy.Declaration{Action: "view", Target: "file", Risk: "low"}, Pin: "sha256:00", Position: "ambit.yaml:26"})
		equal(t, alpha.Headers["Authorization"], "Bearer a: ${b}")
		equal(t, alpha.DeniedWhen.MatchString("Forbidden"), true)
		equal(t, []string{c.Tools.Entries["Read"].Risk, c.Tools.Entries["Bash"].Position}, []string{"high", BuiltIn})

		equal(t, strings.TrimSpace(c.Policy.Modules["extra.rego"]), "package ambit")
		equal(t, c.AgentGate, AgentGateOff)
		equal(t, c.Roster, Roster{true, OutageEmpty})
		equal(t, c.Limits, Limits{1 << 20, 9000, 1000, 30 * time.Minute, 4096, 512, 64 << 20})
		equal(t, c.Audit.Retain, 90*24*time.Hour)
		equal(t, c.Files(), []string{path, filepath.Join(dir, "extra.rego"), filepath.Join(dir, "limits/editor.yaml")})
	}
}

func TestDefaults(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_STATE_HOME", dir)
	c := mustLoad(t, project(t, "principals:\n  # alice: [editor]\n"))
	equal(t, []any{c.Listen, c.State, c.AgentGate, c.MaxChain, c.Tasks.MaxTTL},
		[]any{"127.0.0.1:8080", filepath.Join(dir, "ambit"), AgentGateEnforce, 8, time.Hour})
	for name, d := range c.Tools.Entries {
		if err := c.Vocabulary.CheckDeclaration(d.Declaration); err != nil {
			t.Errorf("the built-in %s: %v", name, err)
		}
	}
}

func TestSuppliersMayKnowNames(t *testing.T) {
	c := mustLoad(t, project(t, `
user: bob
issuers: [{url: "https://login.example.test", clients: {x: elsewhere}}]
agents: {a: {require_task: true}}
suppliers: {roles: {url: "https://roles.example.test"}, capabilities: {url: "https://agents.example.test", timeout: 5s}}`))
	equal(t, c.Agents["a"].HasCapability(), false)
	equal(t, []time.Duration{c.Suppliers.Roles.Timeout, c.Suppliers.Capabilities.Timeout}, []time.Duration{2 * time.Second, 5 * time.Second})
}

func TestRoleMayAllowATypeThatIsNotServedHere(t *testing.T) {
	c := mustLoad(t, project(t, "roles: {r: {allow: {file: [READ], customer: [WRITE]}, except: {customer: [delete]}}}"))
	equal(t, c.Roles["r"].Allow["customer"], []string{"WRITE"})
}

func TestFaults(t *testing.T) {
	t.Setenv("EMPTY", "")
	const view, base = "{action: view, target: t, risk: low}", "# line 1\n"
	for text, want := range map[string]string{
		"agent: {}": `:2: agent: unknown key "agent" (did you mean "agents"?)`,
		"agents:\n  a: {tools: [], maxrisk: low}":                                       `:3: agents.a.maxrisk: unknown key "maxrisk" (did you mean "max_risk"?)`,
		"agents:\n  a: {tools: []}":                                                     ":3: agents.a.max_risk: max_risk is required",
		"agents:\n  a: {max_risk: low}":                                                 ":3: agents.a.tools: tools is required",
		"agents:\n  a:":                                                                 ":3: agents.a: no value",
		"agents:\n  a:\n    tools: []\n    categories:":                                 ":5: agents.a.categories: no value",
		"agents: {a: {tools: [], max_risk: low, actions: ~}}":                           "agents.a.actions: no value",
		"agents: {a: {tools: [Bassh], max_risk: low}}":                                  `nothing declares "Bassh" (did you mean "Bash"?)`,
		"agents: {a: {tools: [], prompts: [p], max_risk: low}}":                         `agents.a.prompts.0: nothing declares "p"`,
		"agents: {a: {tools: [], actions: [veiw], max_risk: low}}":                      `(did you mean "view"?)`,
		"agents: {person: {tools: [], max_risk: low}}":                                  "no agent can have that name",
		"agents: {'a,b': {tools: [], max_risk: low}}":                                   "holds a comma",
		"roles: {r: {allow: {flie: [READ]}}}":                                           `target type "flie" (did you mean "file"?)`,
		"roles: {r: {except: {flie: [READ]}}}":                                          "roles.r.except.flie: no declaration",
		`roles: {r: {allow: {"*": [READ], payroll: []}}}`:                               "roles.r.allow.payroll: no declaration",
		"roles: {r: {allow: {file: [WRITE]}, except: {document: [delete]}}}":            "roles.r.except.document: no declaration",
		"roles: {r: {allow: {file: [RAED]}}}":                                           `(did you mean "READ"?)`,
		"roles:\n  r:\n    scope:":                                                      ":4: roles.r.scope: no value",
		"roles: {r: {scope: null}}":                                                     "roles.r.scope: expected a scope",
		"roles: {r: {scope: ''}}":                                                       "roles.r.scope: expected a scope",
		"roles:\n  r:\n    scope:\n      denny: [a]":                                    `ambit.yaml:5:`,
		"roles: {r: {scope: none.yaml}}":                                                ":2: roles.r.scope: open ",
		"roles: {r: {scope: bad.yaml}}":                                                 "bad.yaml:2:",
		"roles: {r: {scope: blank}}":                                                    "blank: the file is empty",
		"roles:\n  r:\n    scope: {tools: {t: {max_calls: 1}}}":                         "ambit.yaml:4:",
		"roles: {editor: {}}\nprincipals:\n  a:\n    - editr":                           `:5: principals.a.0: no role is named "editr" (did you mean "editor"?)`,
		"issuers: [{url: 'https://a.test', name: staff}]\nprincipals: {'staff:al': []}": `remove "staff:"`,
		"issuers: [{url: 'https://a.test', name: staff}, {url: 'https://b.test', name: b}]\nprincipals: {'staf:al': []}": `no issuer is named "staf"`,
		"user: bob": `"bob" is not under principals`,
		"issuers:\n  - url: http://login.example.test":            ":3: issuers.0.url: the URL must be https",
		"issuers: [{url: 'https://a.test', clients: {x: persn}}]": `no agent is named "persn" (did you mean "person"?)`,
		"upstreams: {u: {}}":                                         "upstreams.u: needs a command or a url",
		"upstreams: {u: {command: npx x}}":                           "expected a list",
		"upstreams: {u: {command: [x], prefix: 'a*'}}":               "a prefix holds only",
		"upstreams: {u: {command: [x], denied_when: (}}":             "denied_when: error parsing regexp",
		"upstreams: {u: {command: [x], credential: {delegate: a}}}":  `no agent is named "a"`,
		"upstreams:\n  u:\n    command: [x]\n    credential: foward": `:5: upstreams.u.credential: expected none`,
		"tools:\n  t: {action: view, risk: low}":                     ":3: tools.t.target: target is required",
		"tools: {t: {action: view, target: t, risk: low, pin: x}}":   "a pin belongs to one tool or prompt",
		"tools:\n  a*: " + view + "\n  '*a': " + view:                `"a*"`,
		"actions: {PAY: [view]}":                                     "actions.PAY.0: action \"view\" is already in",
		"policy: {files: [none.rego]}":                               "policy.files.0: open ",
		"policy: {files: [blank]}":                                   "blank is empty",
		"policy: {files: [bad.yaml], url: 'http://opa.test'}":        "would not be used",
		"policy: {url: opa.test}":                                    "policy.url: expected an http",
		"agent_gate: of":                                             `(did you mean "off"?)`,
		"agent_gate: false":                                          "not one of enforce, audit, off",
		"roster: {on_outage: all}":                                   "not one of empty, unfiltered",
		"max_chain: 0":                                               "max_chain: must be more than 0",
		"tasks: {max_ttl: 60}":                                       "expected a duration",
		"listen: localhost":                                          "expected a host and port",
		"url: https://a.test/mcp#x":                                  "no user, query or fragment",
		"database: ./ambit.db":                                       "expected a postgres://",
		"database: ${EMPTY}":                                         "database: the value is empty",
		"keys: none.json":                                            ":2: keys: ",
		"tls: {cert: blank}":                                         "needs both",
		"origins: ['*']":                                             "one exact origin",
		"origins: ['https://a.test/app']":                            "one exact origin",
		"hosts: ['https://a.test']":                                  "one exact host",
		"suppliers: {roles: {timeout: 1s}}":                          "needs a url",
		"state: ${AMBIT_TEST_UNSET}":                                 ":2: state: the environment variable AMBIT_TEST_UNSET is not set",
		"state: ${env:X}":                                            "expected ${NAME}",
		"state: ${X":                                                 "expected ${NAME}",
		"upstreams:\n  a: {command: [x], prefix: a_, tools: {b_c: " + view + "}}\n  b: {command: [x], prefix: a_b_, tools: {c: " + view + "}}": `:4: upstreams.b.tools.c: "a_b_c" collides with the declaration at ambit.yaml:3`,
		"upstreams: {a: {command: [x], prefix: a_, tools: {t: " + view + "}}}\nagents: {x: {tools: [t], max_risk: low}}":                       `with the upstream's prefix it is "a_t"`,
	} {
		c, err := Load(project(t, base+text, "bad.yaml", "allow: [READ]\ndenny: [a]", "blank", "\n"))
		if c != nil || err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestFaultsComeTogether(t *testing.T) {
	path := project(t, "user: x\nmax_chain: 0\nagents: {a: {tools: []}}\nagent_gate: x")
	_, err := Load(path)
	lines := strings.Split(fmt.Sprint(err), "\n")
	equal(t, len(lines), 4)
	for i, line := range lines {
		if want := fmt.Sprintf("%s:%d: ", path, i+1); !strings.HasPrefix(line, want) {
			t.Errorf("%q does not start with %q", line, want)
		}
	}
}

func TestMissingFile(t *testing.T) {
	_, err := Load(filepath.Join(t.TempDir(), "ambit.yaml"))
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "ambit init") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, tools := range []int{10, 1000, 10_000} {
		text := []byte("roles: {reader: {allow: {file: [READ]}}}\nupstreams:\n  u:\n    command: [x]\n    tools:\n")
		for i := range tools {
			text = fmt.Appendf(text, "      tool%d: {action: view, target: file, risk: low}\n", i)
		}
		text = append(text, "principals:\n"...)
		for i := range 10 * tools {
			text = fmt.Appendf(text, "  user%d: [reader]\n", i)
		}
		path := project(b, string(text))
		b.Run(fmt.Sprintf("tools=%d,principals=%d", tools, 10*tools), func(b *testing.B) {
			for b.Loop() {
				mustLoad(b, path)
			}
		})
	}
}
