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

	"github.com/ambit-gate/ambit/internal/terminal"
)

// Scalar writes text as YAML on one line. It leaves bare only what no version of YAML takes for anything but text.
func Scalar(text string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	reserved := []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf"}
	switch {
	case strings.IndexAny(text, letters) == 0 && strings.Trim(text, letters+"0123456789_-./@") == "" && !slices.Contains(reserved, strings.ToLower(text)):
		return text
	case strings.Contains(text, `\`) && !strings.ContainsFunc(text, func(r rune) bool { return r == '\'' || r < ' ' || r > '~' }):
		return "'" + text + "'"
	case terminal.Safe(text) != text:
		return strconv.QuoteToASCII(text)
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
