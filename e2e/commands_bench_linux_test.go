package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// BenchmarkCommands times whole processes, and reports their peak memory. Each scale has
// that many times 100,000 records, or 1,000 tools, 10,000 principals and 10 agents.
func BenchmarkCommands(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint("log x", scale), func(b *testing.B) {
			p := newProject(b, map[string]string{"ambit.yaml": configOf(100, 10, 1)})
			fillLog(b, p.path("state"), 100_000*scale)
			// Learning takes a tenth of the calls, which at the larger scale is its limit.
			benchmarkCommands(b, p, "audit verify", "audit export", "audit tail", "audit tail --denied", "replay", "learn --offline --user user1")
		})
		b.Run(fmt.Sprint("config x", scale), func(b *testing.B) {
			p := newProject(b, map[string]string{"ambit.yaml": configOf(1000*scale, 10_000*scale, 10*scale)})
			benchmarkCommands(b, p, "check --offline", "explain --user user1 --agent bot tool1")
		})
	}
}

func configOf(tools, principals, agents int) string {
	return "state: ./state\nroles: {reader: {allow: {file: [READ]}}}\n" +
		"tools:\n" + testkit.Numbered("  tool%d: {action: view, target: file, risk: low}\n", tools) +
		"principals:\n" + testkit.Numbered("  user%d: [reader]\n", principals) +
		"agents:\n  bot: {tools: ['*'], max_risk: low}\n" + testkit.Numbered("  agent%d: {tools: ['tool%[1]d*'], max_risk: low}\n", agents-1)
}

func benchmarkCommands(b *testing.B, p *project, commands ...string) {
	binary(b)
	for _, command := range commands {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				var complaints strings.Builder
				cmd := p.command(strings.Fields(command)...)
				cmd.Stderr = &complaints
				if err := cmd.Run(); err != nil {
					b.Fatal(err, &complaints)
				}
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1000, "peak-MB")
			}
		})
	}
}
