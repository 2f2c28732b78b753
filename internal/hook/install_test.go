package hook

import (
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func mustFind(t testing.TB, name string) *Host {
	t.Helper()
	host, err := FindHost(name)
	testkit.NoError(t, err)
	return host
}

func TestInstallKeepsWhatIsThere(t *testing.T) {
	asSaved := strings.NewReplacer("\n", "\r\n", "BOM", "\uFEFF").Replace
	before := asSaved(`BOM{
	"zeta": 1.50, // first
	"hooks": {
		"PreToolUse": [
			{"matcher": "Bash", "hooks": [{"command": "lint"}]} // ours
		]
	}
}`)
	want := strings.Replace(before, "} // ours", asSaved(`}, // ours
			{
				"matcher": "*",
				"hooks": [
					{
						"type": "command",
						"command": "ambit hook codex -c /old/a.yaml",
						"timeout": 30
					}
				]
			}`), 1)
	got, err := mustFind(t, "codex").Install([]byte(before), "ambit hook codex -c /old/a.yaml")
	if err != nil || string(got) != want {
		t.Fatalf("got %v\n%s", err, got)
	}
	moved, err := mustFind(t, "codex").Install(got, "ambit hook codex -c '/n ew/a.yaml'")
	if err != nil || string(moved) != strings.Replace(want, "/old/a.yaml", "'/n ew/a.yaml'", 1) {
		t.Errorf("a moved project: got %v\n%s", err, moved)
	}
	both, err := mustFind(t, "codex").Install(got, "ambit hook codex -c /old/b.yaml")
	if err != nil || strings.Count(string(both), "ambit hook codex") != 2 {
		t.Errorf("a hook on another config was not kept: got %v\n%s", err, both)
	}
}

func TestInstallRefusesSettingsThatItCannotExtend(t *testing.T) {
	for _, settings := range []string{
		`[]`, `{"hooks": []}`, `{"hooks": {"PreToolUse": {}}}`, `{"hooks": {}, "hooks": {}}`, `{"a":`, `{"disableAllHooks": true}`,
	} {
		if _, err := mustFind(t, "claude").Install([]byte(settings), "ambit hook claude"); err == nil {
			t.Errorf("%s was accepted", settings)
		}
	}
}

func FuzzInstall(f *testing.F) {
	for _, seed := range []string{"", "{}", `{"a":1,}`, "{ // a\n}", `{"hooks":{"preToolUse":[{"command":"x"},]}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, settings []byte) {
		for _, host := range Hosts() {
			command := "ambit hook " + host.Name
			once, err := host.Install(settings, command)
			if err != nil {
				continue
			}
			if twice, err := host.Install(once, command); err != nil || string(twice) != string(once) {
				t.Errorf("%s: a second run changed\n%s\nto\n%s (%v)", host.Name, once, twice, err)
			}
		}
	})
}
