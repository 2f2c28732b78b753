package statedir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestOnlyANewDirectoryIsHiddenFromGit(t *testing.T) {
	existing := t.TempDir()
	for dir, want := range map[string]string{existing: "", filepath.Join(existing, "a", "state"): "*\n"} {
		testkit.NoError(t, Make(dir))
		if got, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); string(got) != want {
			t.Errorf("%s: .gitignore holds %q, want %q", dir, got, want)
		}
	}
}
