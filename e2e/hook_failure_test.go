package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestHookDeniesOnEveryError(t *testing.T) {
	t.Parallel()
	const event = `{"session_id":"s","tool_name":"Read","tool_input":{}}`
	for _, host := range []string{"claude", "codex", "gemini", "cursor"} {
		h := newHooked(t, map[string]string{"ambit.yaml": hookConfig, "bad.yaml": "denny: 1", "nostate.yaml": strings.Replace(hookConfig, "state: state", "state: bad.yaml/x", 1)})
		for _, c := range []struct{ stdin, args, want string }{
			{"\uFEFF" + event + "\r\n", "", "silent"},
			{event, "-c missing.yaml", "error ambit init"},
			{event, "-c bad.yaml", "error bad.yaml:1"},
			{event, "-c nostate.yaml", "error bad.yaml"},
			{event, "--task missing.yaml", "error missing.yaml"},
			{event, "--task bad.yaml", "error bad.yaml:1"},
			{event, "--agnet coder", "error unknown flag"},
			{event, "extra", "error one host"},
			{"", "", "error not one of"},
			{event[:30], "", "error not one of"},
			{event + event, "", "error not one of"},
			{`{"tool_name":"Bash","Tool_Name":"Read","tool_input":{}}`, "", "error not one of"},
			{`{"tool_name":"Read","tool_input":{},"agent_id":7}`, "", "error agent_id"},
		} {
			h.args = strings.Fields(c.args)
			wantHookAnswer(t, host+" "+c.args+" "+c.stdin, h.answer(host, c.stdin), c.want)
		}
	}
	h := newHooked(t, map[string]string{"ambit.yaml": hookConfig})
	wantHookAnswer(t, "a huge event", h.answer("claude", event+strings.Repeat(" ", 32<<20)), "error 32 MiB")
	h.want("silent", "Write", `{"file_path":"a","content":"`+strings.Repeat("a line\\n", 600_000)+`"}`)
	if out := h.run(event, "hook", "clod"); out.status != 2 || !strings.Contains(out.stderr, "claude") {
		t.Errorf("an unknown host: %+v", out)
	}
	if out := h.run(event, "hook", "claude-code", "--deadline", "1m"); out != (output{}) {
		t.Errorf("the host's other name: %+v", out)
	}
}

func TestHookDeniesWhenInputNeverEnds(t *testing.T) {
	t.Parallel()
	h := newHooked(t, map[string]string{"ambit.yaml": hookConfig})
	run := func(deadline string, meanwhile func(*os.Process)) string {
		var stdout, stderr strings.Builder
		cmd := h.command("hook", "claude", "--deadline", deadline)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		stdin, _ := cmd.StdinPipe()
		testkit.NoError(t, cmd.Start())
		// More than a pipe holds, so the hook is reading once this returns.
		_, _ = stdin.Write([]byte(h.event("Read", "{}") + strings.Repeat(" ", 2<<20)))
		meanwhile(cmd.Process)
		_ = cmd.Wait()
		return hookAnswer(t, "claude", output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()})
	}
	wantHookAnswer(t, "left open", run("200ms", func(*os.Process) {}), "error within 200ms")
	if runtime.GOOS == "windows" {
		return
	}
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP, os.Interrupt} {
		wantHookAnswer(t, signal.String(), run("1m", func(p *os.Process) { _ = p.Signal(signal) }), "error told to stop")
	}
}

func TestHookDeniesWhenASupplierStalls(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	supplier := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer supplier.Close()
	defer close(release)
	h := newHooked(t, map[string]string{"ambit.yaml": hookConfig + "suppliers: {roles: {url: " + supplier.URL + ", timeout: 10m}}"}, "--deadline", "1s")
	// On a busy machine the deadline itself may come before the gate's answer.
	if got := h.answer("claude", h.event("Read", "{}")); !strings.Contains(got, "-unavailable") && !strings.Contains(got, "within 1s") {
		t.Errorf("got %s", got)
	}
}
