package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/internal/devissuer"
)

const audience = "bench"

// A lab is a folder, an issuer and the processes that were started there.
type lab struct {
	dir string
	// self is this program, and binary is Ambit.
	self, binary string
	issuer       *devissuer.Issuer
	started      []*contender
}

func newLab(ctx context.Context) (_ *lab, err error) {
	l := new(lab)
	if l.issuer, err = devissuer.Start(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	if l.dir, err = os.MkdirTemp("", "ambit-bench"); err != nil {
		return nil, err
	}
	if l.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if *ambitPath != "" {
		l.binary, err = filepath.Abs(*ambitPath)
	} else {
		l.binary = filepath.Join(l.dir, "ambit")
		_, err = goCommand(ctx, nil, "build", "-o", l.binary, "github.com/ambit-gate/ambit/cmd/ambit")
	}
	return l, err
}

func (l *lab) stopAll() {
	for _, c := range slices.Backward(l.started) {
		c.stop()
	}
	l.started = nil
}

func (l *lab) close() {
	l.stopAll()
	l.issuer.Close()
	_ = os.RemoveAll(l.dir)
}

// write dates the file an hour back. Ambit looks harder at a config that was
// written a moment ago, as a running gateway's seldom is.
func (l *lab) write(name, text string) error {
	path := filepath.Join(l.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))
}

func goCommand(ctx context.Context, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}
