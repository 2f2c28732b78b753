package auditview

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/internal/trail"
)

// The paths that stand for standard input, and for [Reader.Shared].
const (
	Stdin       = "-"
	SharedTrail = ""
)

// A Reader reads attempts from logs and exports.
type Reader struct {
	// Warnings gets a line for each of the first few lines that cannot be read.
	Warnings io.Writer
	// Skipped counts those lines.
	Skipped int
	// Shared is the trail of all replicas, if there is one.
	Shared *trail.Index
}

const maxWarnings = 10

// Read returns the attempts at each path in turn: a state directory, its audit
// directory, or a file that `audit export` wrote. An error ends the sequence.
func (r *Reader) Read(ctx context.Context, paths ...string) iter.Seq2[*audit.Entry, error] {
	return func(yield func(*audit.Entry, error) bool) {
		for _, path := range paths {
			for e, err := range r.entriesAt(ctx, path) {
				if _, skipped := errors.AsType[*audit.LineError](err); skipped {
					if r.Skipped++; r.Skipped <= maxWarnings {
						fmt.Fprintln(r.Warnings, "ambit: skipped", terminal.Safe(err.Error()))
					}
					continue
				}
				if err == nil {
					err = ctx.Err()
				}
				if !yield(e, err) || err != nil {
					return
				}
			}
		}
	}
}

func (r *Reader) entriesAt(ctx context.Context, path string) iter.Seq2[*audit.Entry, error] {
	if path == SharedTrail && r.Shared != nil {
		return r.Shared.Entries(ctx)
	}
	if path == Stdin {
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
