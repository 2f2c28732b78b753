package e2e

import (
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// operateAddress is where the config's `metrics` listens.
func (s *served) operateAddress() string {
	return regexp.MustCompile(`(http://[^\s"]+)/metrics`).FindStringSubmatch(s.log())[1]
}

func TestOperateProbes(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("an open log cannot be moved, nor a process interrupted")
	}
	up, down := newMock(t, mockScript{Tools: []string{"echo", "wait"}}), newMock(t, mockScript{Down: true})
	s := relayProject(t, up.upstream("up", relayTools), down.upstream("down", relayTools, "prefix: down_"),
		"state: ./state\nmetrics: 127.0.0.1:0\nhosts: [ambit.test]\n").serve(relayWho...)
	c, own := s.connect(clientOptions{}), s.operateAddress()
	c.call("down_echo", "{}")
	for _, url := range []string{s.base + "/livez", s.base + "/readyz", s.base + "/healthz", own + "/livez", own + "/readyz"} {
		if got := fetch(t, url, "", "", nil); got.status != http.StatusOK {
			t.Errorf("%s, with one upstream down: %v", url, got)
		}
	}
	unready := func(why string) {
		t.Helper()
		testkit.Eventually(t, "it is not ready: "+why, func() bool {
			got := fetch(t, own+"/readyz", "", "", nil)
			return got.status == http.StatusServiceUnavailable && strings.TrimSpace(string(got.body)) == "not ready: "+why
		})
		if got := fetch(t, own+"/livez", "", "", nil); got.status != http.StatusOK {
			t.Errorf("/livez while %s: %v", why, got)
		}
	}

	testkit.NoError(t, os.Rename(s.path("state/audit"), s.path("state/aside")))
	s.write("state/audit", "a file, where the directory should be")
	unready("the audit log")
	if got := c.call("echo", "{}").verdict(); got != "task-gate/state-unavailable" {
		t.Errorf("a call while unready: %s", got)
	}
	wantContains(t, string(fetch(t, own+"/metrics", "", "", nil).body), "ambit_audit_write_failures_total 1\n",
		`{code="state-unavailable",decision="deny",door="gateway",layer="task-gate",upstream="up"} 1`, `ambit_upstream_up{upstream="down"} 0`)
	testkit.NoError(t, os.Remove(s.path("state/audit")))
	testkit.NoError(t, os.Rename(s.path("state/aside"), s.path("state/audit")))
	testkit.Eventually(t, "it is ready again, with no call to prompt it", func() bool { return fetch(t, own+"/readyz", "", "", nil).status == http.StatusOK })

	waiting := c.start(c.message("tools/call", `{"name":"wait"}`))
	up.await("tools/call", 1)
	wantContains(t, string(fetch(t, own+"/metrics", "", "", nil).body), "ambit_requests_in_flight 1\n")
	testkit.NoError(t, s.cmd.Process.Signal(os.Interrupt))
	unready("shutting down")
	up.edit(func(script *mockScript) { script.Released = true })
	if got := waiting.wait().verdict(); got != "ok" {
		t.Errorf("the call in flight at shutdown: %s", got)
	}
}

func TestOperateMetrics(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Tools: []string{"echo", "delete_all"}})
	config := relayConfig(m.upstream("files", relayTools))
	s := newProject(t, map[string]string{"ambit.yaml": config}).serve(relayWho...)
	c := s.connect(clientOptions{})
	c.call("echo", "{}")
	s.write("ambit.yaml", config+"nonsense: 1\n")
	c.call("echo", "{}")
	s.write("ambit.yaml", config+"max_chain: 4\n")
	c.call("delete_all", "{}")
	c.request("made/up", "{}")

	page := string(fetch(t, s.base+"/metrics", "", "", nil).body)
	wantContains(t, page,
		`ambit_decisions_total{code="",decision="allow",door="gateway",layer="",upstream="files"} 2`,
		`ambit_decisions_total{code="capability",decision="deny",door="gateway",layer="tool-gate",upstream="files"} 1`,
		`ambit_decisions_total{code="malformed",decision="deny",door="gateway",layer="tool-gate",upstream=""} 1`,
		`ambit_outcomes_total{outcome="ok",upstream="files"} 2`, `ambit_call_duration_seconds_count{upstream="files"} 2`,
		`ambit_config_reloads_total{result="failed"} 1`, `ambit_config_reloads_total{result="ok"} 1`,
		`ambit_upstream_up{upstream="files"} 1`, "ambit_sessions 1\n", "ambit_requests_in_flight 0\n", "go_goroutines ")
	if name := regexp.MustCompile(`alice|"bot"|echo|delete_all|made/up`).FindString(page); name != "" {
		t.Errorf("the metrics name %s", name)
	}
	manual := readRepositoryFile(t, "docs/operations.md")
	for _, metric := range regexp.MustCompile(`# TYPE (ambit_\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(manual, "`"+metric[1]+"`") {
			t.Errorf("the manual lacks %s", metric[1])
		}
	}

	if got := fetch(t, s.base+"/metrics", "", "", http.Header{"X-Forwarded-For": {"192.0.2.1"}}); got.status != http.StatusNotFound {
		t.Errorf("metrics through a proxy: %d", got.status)
	}
	for _, public := range []string{"url: https://ambit.example.com/mcp\n", "hosts: [ambit.example.com]\n"} {
		s.write("ambit.yaml", config+public)
		c.call("echo", "{}")
		if got := fetch(t, s.base+"/metrics", "", "", nil); got.status != http.StatusNotFound {
			t.Errorf("metrics with %s: %d", public, got.status)
		}
	}
}

func TestOperateLogs(t *testing.T) {
	t.Parallel()
	p := relayProject(t, newMock(t, mockScript{}).upstream("files", relayTools))
	who := []string{"stdio", "--user", "nobody", "--agent", "bot"}
	s := p.serve("--user", "nobody", "--agent", "bot", "--log-format", "json")
	s.stop()
	for line := range strings.Lines(s.log()) {
		if entry := jsonText(line); entry.str("time") == "" || entry.str("level") == "" || entry.str("msg") == "" {
			t.Errorf("not a JSON entry: %s", line)
		}
	}
	wantContains(t, p.run("", append(who, "--log-level", "WARN")...).stderr, "level=WARN")
	if got := p.run("", append(who, "--log-level", "error")...); got.status != 0 || got.stderr != "" {
		t.Errorf("at level error: %+v", got)
	}
	for _, flag := range []string{"--log-level", "--log-format"} {
		if got := p.run("", append(who, flag, "loud")...); got.status != 2 || !strings.Contains(got.stderr, flag) {
			t.Errorf("%s loud: %+v", flag, got)
		}
	}
}

func TestOperateRetentionOnAnIdleLog(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{})
	s := relayProject(t, m.upstream("files", relayTools), "state: ./state\naudit: {retain: 1s}\n").serve(relayWho...)
	c := s.connect(clientOptions{})
	c.call("echo", `{"when":"old"}`)
	s.write("kept", s.ambit("audit", "checkpoint")+"\n")
	first := s.path("state/audit/00000001.jsonl")
	testkit.Eventually(t, "the segment has been closed and removed", func() bool {
		// As if a day had passed. A late outcome may set the time again.
		return os.IsNotExist(os.Chtimes(first, time.Time{}, time.Now().AddDate(0, 0, -1)))
	})
	if got := c.call("echo", `{"when":"new"}`).verdict(); got != "ok" {
		t.Fatal(got)
	}
	s.stop()
	if records := s.records(); len(records) != 1 || string(records[0].Arguments) != `{"when":"new"}` {
		t.Errorf("kept: %+v", records)
	}
	wantContains(t, s.ambit("audit", "verify", "--checkpoint", "kept"), "retention removed")

	// Cutting the tail off is damage all the same.
	s.write("kept", s.ambit("audit", "checkpoint")+"\n")
	s.write("state/audit/00000002.jsonl", strings.SplitAfter(s.read("state/audit/00000002.jsonl"), "\n")[0])
	if got := s.run("", "audit", "verify", "--checkpoint", "kept"); got.status != 1 || !strings.Contains(got.stdout, "cut-off") {
		t.Errorf("a cut-off tail: %+v", got)
	}

	// Once the damaged log is set aside, a new one verifies.
	testkit.NoError(t, os.Rename(s.path("state/audit"), s.path("damaged")))
	s.serve(relayWho...).connect(clientOptions{}).call("echo", "{}")
	s.ambit("audit", "verify")
}
