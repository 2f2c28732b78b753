package statedir

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
)

// Program returns an absolute path that will start this program later. What `go run`
// built is soon deleted, so that is copied into the state directory.
func Program(state string) (path string, copied bool, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", false, err
	}
	if !builtByGoRun(self) {
		// A link on the PATH outlives an upgrade that moves the file behind it.
		if link, err := exec.LookPath(os.Args[0]); err == nil && filepath.IsAbs(link) && SameFile(link, self) {
			return link, false, nil
		}
		return self, false, nil
	}
	data, err := os.ReadFile(self)
	if err == nil {
		err = Make(state)
	}
	path = filepath.Join(state, "bin", filepath.Base(self))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = atomic.WriteFile(path, bytes.NewReader(data))
	}
	if err != nil {
		return "", false, fmt.Errorf("keeping a copy of this temporary build: %w", err)
	}
	return path, true, os.Chmod(path, 0o700)
}

// builtByGoRun knows the go command's work folder (go-build1/b001/exe) and its cache (3f/3f...-d).
func builtByGoRun(path string) bool {
	const cacheEntry = 64 + len("-d")
	dir := filepath.Base(filepath.Dir(path))
	return dir == "exe" && strings.Contains(path, "go-build") || len(dir) == cacheEntry && strings.HasSuffix(dir, "-d")
}

// SameFile reports whether two paths lead to one file, which exists.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
