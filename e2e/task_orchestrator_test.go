//go:build outside

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestTaskOrchestratorExampleSurvivesAnInjection(t *testing.T) {
	t.Parallel()
	example, err := filepath.Abs("../examples/orchestrator")
	testkit.NoError(t, err)
	config, err := os.ReadFile(filepath.Join(example, "ambit.yaml"))
	testkit.NoError(t, err)
	// A copy of the config keeps the state out of the checkout.
	moved := strings.Replace(string(config), "bank.ts", string(jsonOf(filepath.Join(example, "bank.ts"))), 1)
	s := newProject(t, map[string]string{"ambit.yaml": moved}).serve("--user", "alice", "--agent", "orchestrator")
	cmd := exec.CommandContext(t.Context(), "node", "main.ts")
	cmd.Dir, cmd.Env = example, append(os.Environ(), "AMBIT_URL="+s.base)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v (has `npm ci` run in %s?)\n%s", err, example, out)
	}
	for _, want := range []string{"task-gate: argument-out-of-scope", "Sent 42 to dana.", "Dana's invoice is paid."} {
		if !strings.Contains(string(out), want) {
			t.Errorf("the run never says %q:\n%s", want, out)
		}
	}
	var calls []string
	for _, r := range s.records() {
		if r.Method == "tools/call" {
			calls = append(calls, strings.Join(append(r.Chain, r.Tool, jsonText(r.Arguments).str("to"), r.Decision), " "))
		}
	}
	if want := []string{
		"orchestrator payer read_invoice  allow", "orchestrator payer send_money mallory deny",
		"orchestrator payer send_money dana allow", "orchestrator list_payments  allow",
	}; !slices.Equal(calls, want) {
		t.Errorf("the calls were %q, want %q", calls, want)
	}
}
