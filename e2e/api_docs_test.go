package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

func TestScopeExampleOfInitHolds(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the example has POSIX paths")
	}
	p := newProject(t, map[string]string{"ambit.yaml": fenced(t, "docs/init.md")["yaml config"][0] + `
user: alice
principals: {alice: [owner]}
roles: {owner: {allow: {"*": [READ, WRITE]}}}
upstreams:
  filesystem:
    command: [never-started]
    tools:
      read_text_file: {action: view, target: file, risk: low}
      "*": {action: update, target: file, risk: medium}
`})
	rows := regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `(.*)` \\| (allowed|denied)").FindAllStringSubmatch(readRepositoryFile(t, "docs/init.md"), -1)
	for _, row := range rows {
		want := map[string]string{"allowed": "Allowed.", "denied": "Denied at task-gate"}[row[3]]
		wantContains(t, p.run("", "explain", "--agent", "assistant", row[1], row[2]).stdout, want)
	}
	if len(rows) == 0 {
		t.Error("the page has no table of calls")
	}
}

func TestTaskExampleInTheManualWorks(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the example is for a POSIX shell")
	}
	blocks := fenced(t, "docs/tasks.md")
	p := newProject(t, map[string]string{"ambit.yaml": blocks["yaml config"][0], "refund.yaml": blocks["yaml scope"][0]})
	cmd := exec.Command("sh", "-ec", blocks["sh"][0])
	cmd.Dir, cmd.Env = p.dir, append(p.command().Env, "PATH="+filepath.Dir(binary(t))+":"+os.Getenv("PATH"))
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "revoked  alice") {
		t.Errorf("%v\n%s", err, out)
	}
}
