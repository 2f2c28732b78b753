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

// examplesIn returns the first line and the text of each block that a page fences as language.
func examplesIn(t *testing.T, page, language string) [][]string {
	text, err := os.ReadFile(filepath.Join("..", "docs", page))
	blocks := regexp.MustCompile("(?s)```"+language+"([^\n]*)\n(.*?)```").FindAllStringSubmatch(string(text), -1)
	if len(blocks) == 0 {
		t.Fatalf("%s has no example in %s: %v", page, language, err)
	}
	return blocks
}

func TestAPIExamplesInTheManualWork(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, example := range examplesIn(t, "api.md", "json POST ") {
		if reply := d.api(example[1], d.login("alice", "web"), jsonText(example[2])); reply.status != 200 || strings.Contains(string(reply.body), `"decision":false`) {
			t.Errorf("%s: %d %s", example[2], reply.status, reply.body)
		}
	}
}

func TestTaskExampleInTheManualWorks(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the example is for a POSIX shell")
	}
	p := newProject(t, map[string]string{"ambit.yaml": deskPolicy, "refund.yaml": examplesIn(t, "tasks.md", "yaml scope")[0][2]})
	cmd := exec.Command("sh", "-ec", examplesIn(t, "tasks.md", "sh")[0][2])
	cmd.Dir, cmd.Env = p.dir, append(p.command().Env, "PATH="+filepath.Dir(binary(t))+":"+os.Getenv("PATH"))
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "revoked  alice") {
		t.Errorf("%v\n%s", err, out)
	}
}
