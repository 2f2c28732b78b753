package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAPIExamplesInTheManualWork(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	posted := 0
	for mark, bodies := range fenced(t, "docs/api.md") {
		path, isRequest := strings.CutPrefix(mark, "json POST ")
		for i := 0; isRequest && i < len(bodies); i, posted = i+1, posted+1 {
			if reply := d.api(path, d.login("alice", "web"), jsonText(bodies[i])); reply.status != 200 || strings.Contains(string(reply.body), `"decision":false`) {
				t.Errorf("%s: %d %s", bodies[i], reply.status, reply.body)
			}
		}
	}
	if posted == 0 {
		t.Error("the page has no example")
	}
}

func TestTaskExampleInTheManualWorks(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the example is for a POSIX shell")
	}
	p := newProject(t, map[string]string{"ambit.yaml": deskPolicy, "refund.yaml": fenced(t, "docs/tasks.md")["yaml scope"][0]})
	cmd := exec.Command("sh", "-ec", fenced(t, "docs/tasks.md")["sh"][0])
	cmd.Dir, cmd.Env = p.dir, append(p.command().Env, "PATH="+filepath.Dir(binary(t))+":"+os.Getenv("PATH"))
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "revoked  alice") {
		t.Errorf("%v\n%s", err, out)
	}
}
