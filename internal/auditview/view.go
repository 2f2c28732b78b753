package auditview

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/internal/trail"
)

// A View is the attempts of one log that pass a filter.
type View struct {
	Dir string
	// Shared, if set, is read in place of Dir.
	Shared *trail.Index
	Filter audit.Filter
	// Out gets the attempts, and Warnings a line for each line of the log that cannot be read.
	Out, Warnings io.Writer
}

var errUnreadable = errors.New("parts of the audit log could not be read; run `ambit audit verify`")

// Export prints every attempt as JSON Lines.
func (v *View) Export(ctx context.Context) error {
	out := bufio.NewWriterSize(v.Out, 64<<10)
	entries := audit.Entries(v.Dir, audit.Position{})
	if v.Shared != nil {
		entries = v.Shared.Entries(ctx)
	}
	err := v.print(func(yield func(*audit.Entry, error) bool) {
		for e, err := range entries {
			if !yield(e, cmp.Or(ctx.Err(), err)) {
				return
			}
		}
	}, jsonLines(out))
	return cmp.Or(out.Flush(), err)
}

// Tail prints the last n attempts. With follow it goes on until ctx ends.
func (v *View) Tail(ctx context.Context, n int, follow, asJSON bool) error {
	entries, later, err := v.last(ctx, n)
	show := jsonLines(v.Out)
	if !asJSON {
		show = newTable(v.Out, entries)
	}
	return v.print(func(yield func(*audit.Entry, error) bool) {
		if err != nil && !yield(nil, err) {
			return
		}
		for _, e := range entries {
			if !yield(e, nil) {
				return
			}
		}
		if follow {
			later(yield)
		}
	}, show)
}

func (v *View) last(ctx context.Context, n int) ([]*audit.Entry, iter.Seq2[*audit.Entry, error], error) {
	if v.Shared != nil {
		return v.Shared.Tail(ctx, n, v.Filter.Keeps)
	}
	entries, end, err := audit.Last(v.Dir, n, v.Filter.Keeps)
	return entries, audit.Follow(ctx, v.Dir, end), err
}

func (v *View) print(entries iter.Seq2[*audit.Entry, error], show printer) (result error) {
	for e, err := range entries {
		if _, skipped := errors.AsType[*audit.LineError](err); skipped {
			_, err = fmt.Fprintln(v.Warnings, "skipped", terminal.Safe(err.Error()))
			result = errUnreadable
		} else if err == nil && v.Filter.Keeps(e) {
			err = show(e)
		}
		if err != nil {
			return err
		}
	}
	return result
}

// ParseSince reads a time, a local date, or how long before now.
func ParseSince(s string, now time.Time) (time.Time, error) {
	if ago, err := source.ParseDuration(s); err == nil {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(layout, s, now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a duration such as 2h or 7d, a date such as 2026-03-01, or an RFC 3339 time", s)
}

// ReadCheckpoints reads a file that holds one checkpoint a line.
func ReadCheckpoints(path string) ([][]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = source.Text(path, data); err != nil {
		return nil, err
	}
	checkpoints := bytes.Fields(data) // a checkpoint has no space in it
	if len(checkpoints) == 0 {
		return nil, fmt.Errorf("%s holds no checkpoint", path)
	}
	return checkpoints, nil
}

// Summary puts a verification's findings in words, one a line, and its verdict last.
func Summary(r *audit.Report) string {
	var out strings.Builder
	for _, note := range r.Notes {
		fmt.Fprintln(&out, "note:", terminal.Safe(note.String()))
	}
	for _, problem := range r.Problems {
		fmt.Fprintln(&out, terminal.Safe(problem.String()))
	}
	if r.Unlisted > 0 {
		fmt.Fprintf(&out, "and %d more\n", r.Unlisted)
	}
	if r.Intact() && r.Logs != nil {
		fmt.Fprintf(&out, "ok: %s in %s, every chain intact (%s)\n", phrase.Count(r.Attempts, "attempt"), phrase.Count(r.Records, "record"), phrase.Count(len(r.Logs), "log"))
	} else if r.Intact() {
		fmt.Fprintf(&out, "ok: %s in %s, chain intact (log %s)\n", phrase.Count(r.Attempts, "attempt"), phrase.Count(r.Records, "record"), r.Log)
	} else {
		fmt.Fprintf(&out, "DAMAGED: %s; %s could be verified\n", phrase.Count(len(r.Problems)+r.Unlisted, "problem"), phrase.Count(r.Records, "record"))
	}
	return out.String()
}
