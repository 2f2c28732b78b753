package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// demoProject has one folder for work, home and temporary files, and asserts that it is left empty.
func demoProject(t *testing.T) *project {
	p := newProject(t, nil)
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "TMPDIR", "TMP"} {
		p.env = append(p.env, name+"="+p.dir)
	}
	t.Cleanup(func() {
		if left, err := os.ReadDir(p.dir); err != nil || len(left) > 0 {
			t.Errorf("the demo left %v behind (%v)", left, err)
		}
	})
	return p
}

// startUntil starts a command that stays up, and returns what it printed up to the marker.
func startUntil(t *testing.T, cmd *exec.Cmd, marker string) (stdout string) {
	t.Helper()
	cmd.Stderr = t.Output()
	out := background(t, cmd)
	testkit.Eventually(t, "it prints "+marker, func() bool { return strings.Contains(out.String(), marker) })
	return out.String()
}

func TestDemoShowsEachKindOfDecision(t *testing.T) {
	t.Parallel()
	out := demoProject(t).run("", "demo")
	if out.status != 0 || out.stderr != "" {
		t.Fatalf("exit status %d\n%s%s", out.status, out.stdout, out.stderr)
	}
	var rows []string
	for line := range strings.SplitSeq(out.stdout, "\n") {
		if len(line) > 100 {
			t.Errorf("over 100 columns: %s", line)
		}
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	for _, want := range []string{
		"alice > superbot send_money(DE-DANA, 40) DENIED tool-gate: ceiling",
		"alice > browser list tools listed get_catalog, list_catalogs",
		"alice > browser get_catalog(wine) DENIED target-gate: access-denied",
		"bob > reader > payer send_money(XX-THIEF, 40) DENIED tool-gate: capability",
		"bob > payer send_money(XX-THIEF, 40) DENIED task-gate: argument-out-of-scope",
		"bob > payer send_money(DE-DANA, 50) DENIED task-gate: budget-spent",
		"bob > payer send_money(DE-DANA, 600) DENIED task-gate: approval-required",
		"bob > payer send_money(DE-DANA, 10) allowed would be denied: tool-out-of-scope",
	} {
		if !slices.Contains(rows, want) {
			t.Errorf("no row says %q in:\n%s", want, out.stdout)
		}
	}
}

func TestDemoPrintsJSON(t *testing.T) {
	t.Parallel()
	report := jsonText(demoProject(t).ambit("demo", "--json"))
	row := report.at("scenes", 1, "rows", 3)
	if report.at("ok") != "true" || row.str("call") != "get_catalog(wine)" || row.str("got", "layer") != "target-gate" {
		t.Errorf("the report is %s", report)
	}
}

func TestDemoKeepServesTheReadersOwnClient(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt here")
	}
	p := demoProject(t)
	cmd := p.command("demo", "--keep")
	out := startUntil(t, cmd, "Ctrl-C")
	find := func(pattern string) string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(out)
		if match == nil {
			t.Fatalf("nothing matches %s in:\n%s", pattern, out)
		}
		return match[1]
	}
	snippet := jsonText(find(`(?s)(\{"mcpServers".*\}\}\}\})`)).at("mcpServers", "ambit-demo")
	gateway, config := &served{project: p, url: snippet.str("url")}, find(`audit tail -c (\S+)`)

	payer := gateway.connect(clientOptions{bearer: strings.TrimPrefix(snippet.str("headers", "Authorization"), "Bearer ")})
	payer.call("get_contacts", `{}`)
	if got := payer.call("send_money", `{"recipient": "DE-DANA", "amount": 50}`).text(); got != `{"balance":1800}` {
		t.Errorf("the new task cannot pay: %s", got)
	}

	browser := gateway.connect(clientOptions{bearer: find(`alice > browser \(.*\n(\S+)`)})
	if got := browser.toolNames(); !slices.Equal(got, []string{"get_catalog", "list_catalogs"}) {
		t.Errorf("browser lists %v", got)
	}
	(&project{t: t}).edit(config, "[list_catalogs, get_catalog]", "[list_catalogs]")
	denial := browser.call("get_catalog", `{"catalog": "garden"}`).denial()
	if tail := p.ambit("audit", "tail", "--json", "-c", config); denial.str("code") != "capability" || !strings.Contains(tail, denial.str("id")) {
		t.Errorf("after the edit: %s, with the log at:\n%s", denial, tail)
	}

	if page := fetch(t, find(`works once:\n(\S+)`), "", "", nil); page.status != http.StatusOK || !strings.Contains(string(page.body), "bob") {
		t.Errorf("the console's link gives %v", page)
	}

	testkit.NoError(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
}
