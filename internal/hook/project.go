package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/disk"
)

// Here returns where a coding agent's paths would start if it ran in the working directory.
func Here(cfg *config.Config) (*ambit.Local, error) { return locate(cfg, &event{host: Hosts()[0]}) }

// locate returns where the event's relative rules and values start.
func locate(cfg *config.Config, e *event) (*ambit.Local, error) {
	root := cmp.Or(cfg.Hook.Root, e.statedRoot())
	cwd := cmp.Or(e.cwd, root)
	if cwd == "" {
		var err error
		if cwd, err = os.Getwd(); err != nil {
			return nil, err
		}
	}
	if root == "" {
		root = findRoot(cfg, e.host, cwd)
	}
	return &ambit.Local{Disk: disk.Local{}, Root: filepath.Clean(root), Cwd: cwd}, nil
}

// statedRoot is the project's folder as the host gives it, or "".
func (e *event) statedRoot() string {
	roots := slices.Concat(e.workspaces, []string{os.Getenv(e.host.rootVariable)})
	roots = slices.DeleteFunc(roots, func(root string) bool { return !filepath.IsAbs(root) })
	if len(roots) == 0 {
		return ""
	}
	return roots[max(0, slices.IndexFunc(roots, func(root string) bool { return holds(root, e.cwd) }))]
}

// findRoot prefers the config's folder, which no call can move, to what is found
// from the cwd. A home folder is never taken for a project.
func findRoot(cfg *config.Config, host *Host, cwd string) string {
	home, _ := os.UserHomeDir()
	has := func(dir, name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && dir != home
	}
	beside := filepath.Dir(cfg.Path)
	if has(beside, host.Settings) || has(beside, ".git") && holds(beside, cwd) {
		return beside
	}
	for dir := filepath.Clean(cwd); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if has(dir, ".git") || has(dir, filepath.Base(cfg.Path)) && dir == beside {
			return dir
		}
	}
	return cwd
}

func holds(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}
