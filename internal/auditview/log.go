// Package auditview finds, reads and prints the audit log for the commands that work on it.
package auditview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/internal/trail"
)

// stdin is the path that stands for standard input.
const stdin = "-"

// maxWarnings is how many lines that cannot be read are named.
const maxWarnings = 10

type entries = iter.Seq2[*audit.Entry, error]

// A Log is recorded attempts: a config's own, or those at some paths.
type Log struct {
	// Skipped counts the lines that could not be read.
	Skipped int

	cfg      *config.Config
	warnings io.Writer
	dir      string
	// shared is the trail of all replicas, and paths are other logs. Either is read in place of dir.
	shared *trail.Index
	paths  []string
}

// Open returns a config's log. With a database that is the trail of all replicas, unless local is set.
func Open(ctx context.Context, cfg *config.Config, local bool, warnings io.Writer) (_ *Log, err error) {
	l := &Log{cfg: cfg, warnings: warnings, dir: app.AuditDir(cfg)}
	if cfg.Database != "" && !local {
		l.shared, err = app.OpenShared(ctx, cfg, slog.Default())
	}
	return l, err
}

// OpenPaths returns the attempts at each path: a state directory, its audit directory, or a
// file that `audit export` wrote. With no path it is the config's log, which must be there.
func OpenPaths(ctx context.Context, cfg *config.Config, paths []string, warnings io.Writer) (*Log, error) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && path != stdin {
			return nil, app.ConfigError(err)
		}
	}
	l, err := Open(ctx, cfg, len(paths) > 0, warnings)
	if l.paths = paths; err == nil && len(paths) == 0 && l.isMissing() {
		err = fmt.Errorf("nothing has been recorded in %s; name another log with --log", l.dir)
	}
	return l, err
}

// Close lets go of the database, which was only read.
func (l *Log) Close() {
	if l.shared != nil {
		_ = l.shared.Close()
	}
}

func (l *Log) isMissing() bool {
	_, err := os.Stat(l.dir)
	return l.shared == nil && errors.Is(err, fs.ErrNotExist)
}

// Parts returns the attempts at each path apart. An error ends a sequence.
func (l *Log) Parts(ctx context.Context) (parts []iter.Seq2[*audit.Entry, error]) {
	if len(l.paths) == 0 {
		return append(parts, l.readable(until(ctx, l.own(ctx))))
	}
	for _, path := range l.paths {
		parts = append(parts, l.readable(until(ctx, entriesAt(path))))
	}
	return parts
}

// All is [Log.Parts] as one sequence.
func (l *Log) All(ctx context.Context) iter.Seq2[*audit.Entry, error] {
	return func(yield func(*audit.Entry, error) bool) {
		for _, part := range l.Parts(ctx) {
			for e, err := range part {
				if !yield(e, err) || err != nil {
					return
				}
			}
		}
	}
}

func (l *Log) own(ctx context.Context) entries {
	if l.shared != nil {
		return l.shared.Entries(ctx)
	}
	return audit.Entries(l.dir, audit.Position{})
}

// readable counts the lines that cannot be read, and goes on past them.
func (l *Log) readable(all entries) entries {
	return func(yield func(*audit.Entry, error) bool) {
		for e, err := range all {
			if audit.IsLineError(err) {
				if l.Skipped++; l.Skipped <= maxWarnings {
					fmt.Fprintln(l.warnings, "ambit: skipped", terminal.Safe(err.Error()))
				}
			} else if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

func until(ctx context.Context, all entries) entries {
	return func(yield func(*audit.Entry, error) bool) {
		all(func(e *audit.Entry, err error) bool { return yield(e, cmp.Or(ctx.Err(), err)) })
	}
}

func entriesAt(path string) entries {
	if path == stdin {
		return audit.Exported("standard input", os.Stdin)
	}
	for _, dir := range []string{filepath.Join(path, "audit"), path} {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return audit.Entries(dir, audit.Position{})
		}
	}
	return func(yield func(*audit.Entry, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		audit.Exported(path, f)(yield)
	}
}
