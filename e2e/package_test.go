package e2e

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestPackagedConfigsLoad(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"keys.json": ""})
	p.env = append(p.env, "DATABASE_URL=postgres://127.0.0.1/ambit", "KEY_FILE="+p.path("keys.json"))
	for _, kind := range []string{"debian", "kubernetes"} {
		path, err := filepath.Abs(filepath.Join("../packaging", kind, "ambit.yaml"))
		testkit.NoError(t, err)
		// Completion loads the config, and opens neither state nor upstream.
		if got := p.ambit("__complete", "serve", "-c", path, "--agent", ""); !strings.HasPrefix(got, "assistant\n") {
			t.Errorf("%s: agents complete as %q", kind, got)
		}
	}
}

func TestPackageVersionAndCompletions(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"other.yaml": relayPolicy})
	build := jsonText(p.ambit("version", "--json"))
	if build.str("version") == "" || build.str("platform") != runtime.GOOS+"/"+runtime.GOARCH {
		t.Errorf("version --json: %s", build)
	}
	wantContains(t, p.ambit("version"), "ambit "+build.str("version")+" (go1.")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		wantContains(t, p.ambit("completion", shell), "__complete")
	}
	wantContains(t, p.ambit("__complete", "explain", "-c", "other.yaml", "--user", ""), "alice\nbob\n")
}
