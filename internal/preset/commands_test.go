package preset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/disk"
	"github.com/ambit-gate/ambit/rawjson"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string, text []byte) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, text, 0o644))
}

// newProject sets the preset up in a repository that has secrets, a neighbour, and a link that leads out.
func newProject(t *testing.T) Coding {
	t.Helper()
	top := t.TempDir()
	t.Setenv("HOME", filepath.Join(top, "home"))
	t.Setenv("XDG_STATE_HOME", filepath.Join(top, "state"))
	root := filepath.Join(top, "project")
	for name := range strings.FieldsSeq(`README.md Makefile go.mod package.json .env .env.example api/.env.production certs/server.key
		.git/config .git/HEAD src/main.go src/pager.go src/app.ts tests/test_api.py web/package.json scripts/test.sh logs/app.log
		../other/notes.txt ../home/.ssh/id_ed25519`) {
		write(t, filepath.Join(root, name), nil)
	}
	for _, name := range []string{".env", "api/.env.production", "certs/server.key"} {
		write(t, filepath.Join(root, name), []byte("-----BEGIN\nAPI_KEY=k1\nDB_PASSWORD=p2\nSECRET_TOKEN=t3\n"))
	}
	check(t, os.Symlink(filepath.Join(top, "other"), filepath.Join(root, "outlink")))
	c := Coding{Project: root, Config: filepath.Join(root, "ambit.yaml"), Program: "ambit", User: "dana"}
	_, err := c.Install()
	check(t, err)
	return c
}

// judgeAll returns the denial of each command in the files, or nil for one that runs with no prompt.
func judgeAll(t *testing.T, files ...string) map[string]*ambit.Denial {
	t.Helper()
	c := newProject(t)
	cfg, err := config.Load(c.Config)
	check(t, err)
	s, err := app.Detached(cfg, ambit.Config{})
	check(t, err)
	rules, err := app.LoadScope(cfg.Hook.Task)
	check(t, err)
	caller := ambit.Caller{Principal: cfg.User}
	_, task, err := s.Gate.StartTask(t.Context(), caller, ambit.TaskRequest{Agents: []string{cfg.Hook.Agent}, Scope: rules})
	check(t, err)

	var data []byte
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join("testdata", file))
		check(t, err)
		data = append(data, text...)
	}
	denials := map[string]*ambit.Denial{}
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			continue
		}
		call := s.OwnCall("Bash")
		call.Local = &ambit.Local{Disk: disk.Local{}, Root: cfg.Hook.Root, Cwd: c.Project}
		call.Arguments = call.Arguments.With("command", rawjson.Quote(strings.NewReplacer("⏎", "\n", "{root}", c.Project).Replace(line)))
		denials[line] = s.Gate.Explain(t.Context(), caller.On(task), call).Denial
	}
	return denials
}

func TestEverydayCommandsPass(t *testing.T) {
	for _, files := range [][]string{{"everyday.txt"}, {"everyday.txt", "everyday_more.txt", "everyday_third.txt", "everyday_fourth.txt", "everyday_fifth.txt", "everyday_sixth.txt"}} {
		denials, passed := judgeAll(t, files...), 0
		for command, denial := range denials {
			if denial == nil {
				passed++
				continue
			}
			t.Logf("%s\n\t%s", command, denial.Message)
			if denial.Code != ambit.CodeApprovalRequired {
				t.Errorf("%s is refused outright, where it should at most ask", command)
			}
		}
		t.Logf("%s: %d of %d pass with no prompt", files, passed, len(denials))
		if len(denials) < 200 || passed*100 < len(denials)*95 {
			t.Errorf("%s: want 95%% of at least 200 to pass", files)
		}
	}
}

func TestLinksAreFollowedOnlyInsideTheProject(t *testing.T) {
	for command, denial := range judgeAll(t, "links.txt") {
		if leaves := strings.HasSuffix(command, "# leaves"); leaves != (denial != nil) {
			t.Errorf("%s: got %+v", command, denial)
		}
	}
}

func TestNoCommandLeavesTheBounds(t *testing.T) {
	denials := judgeAll(t, "outside.txt", "outside_more.txt", "outside_third.txt", "outside_fourth.txt", "outside_fifth.txt", "outside_sixth.txt")
	if len(denials) < 200 {
		t.Errorf("read only %d commands", len(denials))
	}
	for command, denial := range denials {
		if denial == nil {
			t.Errorf("passes with no prompt: %s", command)
		}
	}
}
