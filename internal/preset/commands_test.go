package preset

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/disk"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

func write(t *testing.T, path string, text []byte) {
	t.Helper()
	testkit.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.NoError(t, os.WriteFile(path, text, 0o644))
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
		.git/objects/pack/a.pack nested/.git/HEAD docs/index.md internal/secrets/store.go src/ambit.yaml src/.claude/settings.json
		../other/notes.txt ../home/.ssh/id_ed25519`) {
		write(t, filepath.Join(root, name), nil)
	}
	for _, name := range []string{".env", "api/.env.production", "certs/server.key"} {
		write(t, filepath.Join(root, name), []byte("-----BEGIN\nAPI_KEY=k1\nDB_PASSWORD=p2\nSECRET_TOKEN=t3\n"))
	}
	testkit.NoError(t, os.Symlink(filepath.Join(top, "other"), filepath.Join(root, "outlink")))
	c := Coding{Project: root, Config: filepath.Join(root, "ambit.yaml"), Program: "ambit", User: "dana"}
	_, err := c.Install()
	testkit.NoError(t, err)
	return c
}

// judgeAll returns the denial of each line in a file, or nil for one that runs with no prompt.
func judgeAll(t *testing.T, file string) map[string]*ambit.Denial {
	t.Helper()
	c := newProject(t)
	cfg, err := config.Load(c.Config)
	testkit.NoError(t, err)
	s, err := app.Detached(cfg, ambit.Config{})
	testkit.NoError(t, err)
	rules, err := app.LoadScope(cfg.Hook.Task)
	testkit.NoError(t, err)
	caller := ambit.Caller{Principal: cfg.User}
	_, task, err := s.Gate.StartTask(t.Context(), caller, ambit.TaskRequest{Agents: []string{cfg.Hook.Agent}, Scope: rules})
	testkit.NoError(t, err)

	data, err := os.ReadFile(filepath.Join("testdata", file))
	testkit.NoError(t, err)
	denials, toolCall := map[string]*ambit.Denial{}, regexp.MustCompile(`^([A-Z]\w+) (\{".*)`)
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			continue
		}
		text := strings.NewReplacer("⏎", "\n", "{root}", filepath.ToSlash(c.Project)).Replace(strings.TrimSuffix(line, asks))
		call := s.OwnCall("Bash")
		call.Arguments = call.Arguments.With("command", rawjson.Quote(text))
		if parts := toolCall.FindStringSubmatch(text); parts != nil {
			call = s.OwnCall(parts[1])
			call.Arguments, err = rawjson.Parse([]byte(parts[2]))
			testkit.NoError(t, err)
		}
		call.Local = &ambit.Local{Disk: disk.Local{}, Root: cfg.Hook.Root, Cwd: c.Project}
		denials[line] = s.Gate.Explain(t.Context(), caller.On(task), call).Denial
	}
	return denials
}

const asks = " # asks"

func TestEverydayWorkPasses(t *testing.T) {
	denials, prompts := judgeAll(t, "everyday.txt"), 0
	for line, denial := range denials {
		if denial != nil {
			prompts++
		}
		if strings.HasSuffix(line, asks) != (denial != nil) || denial != nil && denial.Code != ambit.CodeApprovalRequired {
			t.Errorf("%s\n\tgot %+v", line, denial)
		}
	}
	if len(denials) < 1000 || prompts*20 > len(denials) {
		t.Errorf("%d of %d ask: want at most 5%% of at least 1,000", prompts, len(denials))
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
	denials := judgeAll(t, "outside.txt")
	if len(denials) < 200 {
		t.Errorf("read only %d commands", len(denials))
	}
	for command, denial := range denials {
		if denial == nil {
			t.Errorf("passes with no prompt: %s", command)
		}
	}
}
