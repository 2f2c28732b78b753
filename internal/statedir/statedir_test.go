package statedir

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyANewDirectoryIsHiddenFromGit(t *testing.T) {
	existing := t.TempDir()
	for dir, want := range map[string]string{existing: "", filepath.Join(existing, "a", "state"): "*\n"} {
		if err := Make(dir); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); string(got) != want {
			t.Errorf("%s: .gitignore holds %q, want %q", dir, got, want)
		}
	}
}
