package hook

import (
	"strings"
	"testing"
)

func mustFind(t testing.TB, name string) *Host {
	t.Helper()
	host, err := FindHost(name)
	if err != nil {
		t.Fatal(err)
	}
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
						"command": "ambit hook codex",
						"timeout": 30
					}
				]
			}`), 1)
	got, err := mustFind(t, "codex").Install([]byte(before), "ambit hook codex")
	if err != nil || string(got) != want {
		t.Fatalf("got %v\n%s", err, got)
	}
	moved, err := mustFind(t, "codex").Install(got, "ambit hook codex -c 'a b'")
	if err != nil || string(moved) != strings.Replace(want, "hook codex", "hook codex -c 'a b'", 1) {
		t.Errorf("a changed command: got %v\n%s", err, moved)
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
