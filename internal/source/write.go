package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/natefinch/atomic"
)

// Key returns text as a YAML scalar on one line, in quotes unless it is plainly a word.
func Key(text string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	reserved := slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(text))
	if text != "" && !reserved && strings.Contains(letters, text[:1]) && strings.Trim(text, letters+"0123456789-./") == "" {
		return text
	}
	return strconv.Quote(text) // Each of Go's escapes means the same in YAML.
}

// Save puts text in place of a file that still holds old, in one step, keeping
// its mode and any link to it. With a nil old, it creates a file that is not there.
func Save(path string, old, text []byte) error {
	if old == nil {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = f.Write(text)
		return errors.Join(err, f.Close())
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if now, err := os.ReadFile(target); err != nil || !bytes.Equal(now, old) {
		return errors.Join(err, fmt.Errorf("%s changed meanwhile, and was left alone; run the command again", path))
	}
	if info, err := os.Stat(target); err == nil && info.Mode()&0o200 == 0 {
		return &fs.PathError{Op: "write", Path: path, Err: fs.ErrPermission}
	}
	return atomic.WriteFile(target, bytes.NewReader(text))
}
