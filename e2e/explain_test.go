package e2e

import (
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

func TestExplainSeesStateAndChangesNone(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Tools: []string{"pay", "look"}})
	p := newProject(t, map[string]string{
		"task.yaml": "on_deny: stop\ntools:\n  look: {max_calls: 1}\n",
		"ambit.yaml": `user: alice
roles: {all: {allow: {"*": [READ, SEND]}}}
principals: {alice: [all]}
agents:
  bot:
    tools: ["*"]
    max_risk: high
    scope: {allow: [READ], tools: {pay: {max_calls: 1, per: 24h}}}
upstreams:
  bank:
    ` + m.address() + `
    tools:
      pay: {action: send, target: money, risk: high}
      look: {action: view, target: money, risk: low}
`})
	token := p.ambit("task", "new", "--agent", "bot", "task.yaml")
	want := func(code string, args ...string) {
		t.Helper()
		out := p.run(token+"\r\n", append([]string{"explain", "--json"}, args...)...)
		if got := jsonText(out.stdout).str("code"); got != code || (out.status == 0) != (code == "") || out.status > 1 {
			t.Errorf("%s: status %d, want code %q:\n%s%s", args, out.status, code, out.stdout, out.stderr)
		}
	}
	records, tasks := len(p.records()), p.ambit("task", "list")
	for range 2 {
		want("", "--agent", "bot", "pay")
		want("", "--agent", "bot", "--task", "task.yaml", "look")
		want("", "--token-stdin", "look")
		want("tool-out-of-scope", "--token-stdin", "pay")
	}
	if len(p.records()) != records || strings.Count(p.ambit("task", "list"), "\n") != strings.Count(tasks, "\n") || m.log() != "" {
		t.Error("explain left a record or a task, or reached the upstream")
	}

	s := p.serve("--agent", "bot")
	s.connect(clientOptions{}).call("pay", "{}")
	s.connect(clientOptions{bearer: token}).call("look", "{}")
	want("budget-spent", "--agent", "bot", "pay")
	want("budget-spent", "--token-stdin", "look")
	want("task-invalid", "--token-stdin", "--user", "bob", "look")
	p.ambit("revoke", "--agent", "bot")
	want("revoked", "--agent", "bot", "--task", "task.yaml", "look")
}

// The guard knows the administrative commands by name, so a new one must be added to it or to this list.
func TestGuardKnowsEveryCommandBehindAnUnknownWrapper(t *testing.T) {
	t.Parallel()
	harmless := []string{"check", "completion", "explain", "help", "policy", "schema", "sets", "test", "version"}
	guard, passed := scope.NewGuard(nil, nil), []string{}
	for line := range strings.Lines(newProject(t, nil).ambit("__completeNoDesc", "")) {
		name := strings.TrimSpace(line)
		call := scope.Call{Name: "Bash", Category: "EXECUTE", Args: rawjson.Object{{Name: "command", Value: rawjson.Quote("launcher ambit " + name)}}}
		if name[0] != ':' && guard.Check(&call) == nil {
			passed = append(passed, name)
		}
	}
	wantEqual(t, "not refused", passed, harmless)
}
