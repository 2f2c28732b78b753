package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/keys"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

// BenchmarkHook times the whole process, under the coding preset.
func BenchmarkHook(b *testing.B) {
	h, home := newHooked(b, nil), b.TempDir()
	h.env = append(h.env, "XDG_STATE_HOME="+home)
	h.ambit("init", "--preset", "coding")
	run := func(b *testing.B) {
		for b.Loop() {
			h.want("silent", "Bash", `{"command":"go test ./... 2>&1 | tail -20"}`)
		}
	}
	b.Run("a new log", run)
	benchmarkLargeEvents(b, h)

	b.Run("a million records", func(b *testing.B) {
		fillLog(b, filepath.Join(home, "ambit"), 1_000_000)
		run(b)
	})
	preset, err := os.ReadFile(h.path("ambit.yaml"))
	testkit.NoError(b, err)
	for _, tools := range []int{100, 1000, 10_000} {
		h.write("ambit.yaml", string(preset)+"tools:\n"+testkit.Numbered("  tool%d: {action: view, target: file, risk: low}\n", tools))
		b.Run(fmt.Sprint(tools, " tools"), run)
	}
}

func benchmarkLargeEvents(b *testing.B, h *hooked) {
	run := func(name, tool string, input jsonText) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				h.want("silent", tool, string(input))
			}
		})
	}
	for _, scale := range []int{1, 10} {
		const line = "+\tif err := step%04d(ctx, \"a/b.txt\"); err != nil {\n" // 50 bytes
		code, size := testkit.Numbered(line, 2000*scale), fmt.Sprint(100*scale, " KB")
		patch := "*** Begin Patch\n" + testkit.Numbered("*** Add File: src/f%d.go\n"+strings.Repeat(strings.Replace(line, "%04d", "Five", 1), 100), 20*scale) + "*** End Patch\n"
		run("write "+size, "Write", jsonf(`{"file_path":%q,"content":%q}`, h.path("a.go"), code))
		run("patch "+size, "apply_patch", jsonf(`{"command":%q}`, patch))
		run("heredoc "+size, "Bash", jsonf(`{"command":%q}`, "cat > a.go <<'EOF'\n"+code+"EOF"))
		run(fmt.Sprint(20*scale, " commands"), "Bash", jsonf(`{"command":%q}`, testkit.Numbered("grep -n TODO src/f%d.go && ", 20*scale)+"true"))

		files := 100 * scale
		for i := range files {
			h.write(fmt.Sprintf("all%d/f%d.go", files, i), "")
		}
		run(fmt.Sprint("glob of ", files), "Bash", jsonf(`{"command":"wc -l all%d/*.go"}`, files))
	}
}

// fillLog adds n calls and their outcomes to a state directory's log, in sessions of 20.
func fillLog(b *testing.B, state string, n int) {
	ring, err := keys.Open(state)
	testkit.NoError(b, err)
	log, err := audit.Open(filepath.Join(state, "audit"), ring.Audit(), audit.Options{})
	testkit.NoError(b, err)
	for i := range n {
		r := &audit.Record{
			ID: audit.NewID(), Time: time.Now(), Door: "gateway", Method: "tools/call", Principal: fmt.Sprint("user", i/20%10), Chain: []string{"bot"},
			Session: fmt.Sprint("session", i/20), Tool: fmt.Sprint("tool", i%100), Decision: audit.Allow,
			Arguments: testkit.Must(rawjson.Parse(fmt.Appendf(nil, `{"to":"payee%d","amount":%d.70,"currency":"EUR","subject":"Refund for dinner number %d"}`, i%7, i%97, i))),
		}
		testkit.NoError(b, log.Record(r))
		testkit.NoError(b, log.Finish(r.ID, audit.Outcome{Status: audit.StatusOK, Duration: time.Millisecond}))
	}
	testkit.NoError(b, log.Close())
}
