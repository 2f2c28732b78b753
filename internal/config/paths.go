package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/go-json-experiment/json/jsontext"
)

// DefaultState returns the state directory of a config that names none.
func DefaultState() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "ambit"), nil
	}
	base, within := os.UserHomeDir, ".local/state/ambit"
	switch runtime.GOOS {
	case "darwin":
		base, within = os.UserConfigDir, "ambit"
	case "windows":
		base, within = os.UserCacheDir, "ambit" // %LocalAppData%, which does not roam
	}
	dir, err := base()
	if err != nil {
		return "", fmt.Errorf("there is no default state directory (%w); set state", err)
	}
	return filepath.Join(dir, within), nil
}

// withHome replaces a leading ~ with the user's home directory.
func (l *loader) withHome(p jsontext.Pointer, path string) string {
	if path == "" || path[0] != '~' || len(path) > 1 && !os.IsPathSeparator(path[1]) {
		return path
	}
	home, err := os.UserHomeDir()
	l.add(p, err)
	return home + path[1:]
}

// resolve makes a path absolute, starting at the config's directory.
func (l *loader) resolve(p jsontext.Pointer, path string) string {
	if path = l.withHome(p, path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(l.Path), path)
}

// existing resolves the path of a file that another package reads. "" stays "".
func (l *loader) existing(p jsontext.Pointer, path string) string {
	if path == "" {
		return ""
	}
	path = l.resolve(p, path)
	_, err := os.Stat(path)
	l.add(p, err)
	return path
}
