package auditview

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/source"
)

var errUnreadable = errors.New("parts of the audit log could not be read; run `ambit audit verify`")

// Export prints every attempt that passes the filter, as JSON Lines.
func (l *Log) Export(ctx context.Context, w io.Writer, filter audit.Filter) error {
	out := bufio.NewWriterSize(w, 64<<10)
	err := l.print(until(ctx, l.own(ctx)), filter, jsonLines(out))
	return cmp.Or(out.Flush(), err)
}

// Tail prints the last n attempts that pass the filter. With follow it goes on until ctx ends.
func (l *Log) Tail(ctx context.Context, w io.Writer, filter audit.Filter, n int, follow, asJSON bool) error {
	last, later, err := l.last(ctx, n, filter)
	show := jsonLines(w)
	if !asJSON {
		show = newTable(w, last)
	}
	return l.print(func(yield func(*audit.Entry, error) bool) {
		if err != nil && !yield(nil, err) {
			return
		}
		for _, e := range last {
			if !yield(e, nil) {
				return
			}
		}
		if follow {
			later(yield)
		}
	}, filter, show)
}

func (l *Log) last(ctx context.Context, n int, filter audit.Filter) ([]*audit.Entry, entries, error) {
	if l.shared != nil {
		return l.shared.Tail(ctx, n, filter.Keeps)
	}
	last, end, err := audit.Last(l.dir, n, filter.Keeps)
	return last, audit.Follow(ctx, l.dir, end), err
}

func (l *Log) print(all entries, filter audit.Filter, show printer) error {
	if l.isMissing() {
		fmt.Fprintln(l.warnings, "ambit: nothing has been recorded in", l.dir)
	}
	for e, err := range l.readable(all) {
		if err == nil && filter.Keeps(e) {
			err = show(e)
		}
		if err != nil {
			return err
		}
	}
	if l.Skipped > 0 {
		return errUnreadable
	}
	return nil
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
