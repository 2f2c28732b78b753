package replay

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/hook"
	"github.com/ambit-gate/ambit/internal/recordtest"
	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestHookRecordsAreJudgedAsTheHookWould(t *testing.T) {
	const (
		removes = `*** Begin Patch\n*** Add File: a.go\n+a\n*** Delete File: b.go\n*** End Patch\n`
		inShell = `apply_patch <<'EOF'\n` + removes + `EOF`
		all     = `actions: [view, update, delete, run]`
		keeps   = `actions: [view, update, run]`
		guards  = `scope: {allow: [READ], protect: ["ROOT/src/secret.txt"]}`
	)
	for name, c := range map[string]struct{ was, is, tool, input, want string }{
		"a refused removal stays so":    {keeps, keeps, "apply_patch", `{"command":"` + removes + `"}`, "1 same"},
		"a removal is newly allowed":    {keeps, all, "apply_patch", `{"command":"` + removes + `"}`, "0 same, +1 apply_patch capability"},
		"a removal is newly refused":    {all, keeps, "apply_patch", `{"command":"` + removes + `"}`, "0 same, -1 apply_patch capability"},
		"also where a shell applies it": {all, keeps, "Bash", `{"command":"` + inShell + `"}`, "0 same, -1 Bash capability"},
		"a path from a subfolder":       {all, guards, "mcp__files__read", `{"path":"secret.txt"}`, "0 same, -1 read argument-out-of-scope"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			cwd := filepath.Join(root, "src")
			testkit.NoError(t, os.Mkdir(cwd, 0o700))
			load := func(agent string) *config.Config {
				return recordtest.Config(t, root, `
roles: {all: {allow: {"*": [READ, WRITE, EXECUTE]}}}
principals: {alice: [all]}
user: alice
hook: {agent: bot, root: .}
upstreams: {files: {command: [never-started], tools: {read: {action: view, target: file, risk: low}}}}
agents: {bot: {tools: ["*"], max_risk: high, `+strings.ReplaceAll(agent, "ROOT", filepath.ToSlash(root))+`}}`)
			}
			cfg, hosts := load(c.was), hook.Hosts()
			codex := hosts[slices.IndexFunc(hosts, func(h *hook.Host) bool { return h.Name == config.Codex })]
			event := fmt.Sprintf(`{"session_id":"s","turn_id":"t","cwd":%q,"hook_event_name":"PreToolUse","tool_name":%q,"tool_input":%s}`, cwd, c.tool, c.input)
			run := hook.Run{Host: codex, Config: cfg.Path, Deadline: time.Minute}
			run.Answer(t.Context(), strings.NewReader(event), io.Discard, io.Discard)

			report, err := Run(t.Context(), audit.Entries(app.AuditDir(cfg), audit.Position{}), Options{Config: load(c.is)})
			testkit.NoError(t, err)
			if got := report.summary(); got != c.want || report.CarriedOver > 0 {
				t.Errorf("got %s with %d carried over, want %s", got, report.CarriedOver, c.want)
			}
		})
	}
}
