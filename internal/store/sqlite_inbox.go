package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ambit-gate/ambit/internal/coalesce"
)

// Every task notes what it calls, and few ever ask. A commit for each note would be a
// fifth of such a call, so notes are appended to a file beside the database. Whoever
// starts a transaction first moves them into the table, under the same lock, so each
// transaction sees them all. The schema's version covers the file's format.

const (
	inboxSuffix = ".inbox"
	// inboxRoom, in bytes, keeps the wait for a move to a millisecond or two.
	inboxRoom = 32 << 10
)

var errUnwritten = errors.New("the shared write did not finish")

type inbox struct {
	writing coalesce.Work[struct{}]
	used    atomic.Bool
	// spare is the last write's memory.
	spare []byte

	// lines wait for the next delivery.
	mu    sync.Mutex
	lines []byte
	next  *delivery
}

// A delivery is one write, which concurrent calls share.
type delivery struct{ err error }

func (b *sqlite) note(_ context.Context, owner string, facts []string, expires int64) error {
	d := b.inbox.add(owner, facts, expires)
	_, _ = b.inbox.writing.Do(b.deliver) // a later run's result is not this delivery's
	return d.err
}

func (in *inbox) add(owner string, facts []string, expires int64) *delivery {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.next == nil {
		in.next = &delivery{errUnwritten}
	}
	for _, fact := range facts {
		in.lines = mark{owner, fact, expires}.appendLine(in.lines)
	}
	return in.next
}

func (in *inbox) take() (d *delivery, lines []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	d, lines = in.next, in.lines
	if in.next, in.lines, in.spare = nil, in.spare[:0], nil; cap(lines) <= inboxRoom {
		in.spare = lines
	}
	return d, lines
}

func (b *sqlite) deliver() (none struct{}, _ error) {
	if d, lines := b.inbox.take(); d != nil {
		b.inbox.used.Store(true)
		d.err = b.appendToInbox(lines)
	}
	return none, nil
}

func (b *sqlite) appendToInbox(lines []byte) error {
	// It is under no caller's context, as one's hanging up must not fail the others.
	if err := b.lock(b.store.life); err != nil {
		return err
	}
	defer b.unlock()
	size, err := b.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if size+int64(len(lines)) > inboxRoom {
		return b.emptyInbox(size, lines)
	}
	_, err = b.file.Write(lines)
	return err
}

// catchUp puts what waits in the inbox into the table.
func (b *sqlite) catchUp() error {
	size, err := b.file.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return err
	}
	return b.emptyInbox(size, nil)
}

// emptyInbox stores the file's lines and more. If it is cut short, the next one stores them again, which changes nothing.
func (b *sqlite) emptyInbox(size int64, more []byte) error {
	lines := make([]byte, size, int(size)+len(more))
	if _, err := b.file.ReadAt(lines, 0); err != nil {
		return fmt.Errorf("reading %s: %w", b.file.Name(), err)
	}
	if err := b.commit(func(q session) error { return putMarks(q, parseMarks(string(append(lines, more...)))) }); err != nil {
		return err
	}
	return b.file.Truncate(0)
}

// appendLine starts with the line break, so that what a failed write left cannot swallow this line.
func (m mark) appendLine(dst []byte) []byte {
	dst = strconv.AppendInt(append(dst, '\n'), m.expires, 10)
	dst = strconv.AppendQuote(append(dst, ' '), m.owner)
	return strconv.AppendQuote(append(dst, ' '), m.fact)
}

// parseMarks passes over a line that is not whole. Its writer was told of the failure.
func parseMarks(lines string) []mark {
	marks := make([]mark, 0, strings.Count(lines, "\n"))
	for line := range strings.SplitSeq(lines, "\n") {
		digits, rest, _ := strings.Cut(line, " ")
		expires, timeErr := strconv.ParseInt(digits, 10, 64)
		owner, rest, ownerErr := cutQuoted(rest)
		fact, _, factErr := cutQuoted(strings.TrimPrefix(rest, " "))
		if timeErr == nil && ownerErr == nil && factErr == nil {
			marks = append(marks, mark{owner, fact, expires})
		}
	}
	return marks
}

func cutQuoted(s string) (text, rest string, err error) {
	quoted, err := strconv.QuotedPrefix(s)
	if err == nil {
		text, err = strconv.Unquote(quoted)
	}
	return text, s[len(quoted):], err
}
