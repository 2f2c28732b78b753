package store

import (
	"context"
	"errors"
	"fmt"
	"os"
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
	used atomic.Bool

	mu sync.Mutex
	// lines wait for the next delivery, and spare is the last one's memory.
	lines, spare []byte
	next         *delivery
}

// A delivery is one write, which concurrent calls share. The first of them makes it.
type delivery struct {
	err  error
	done chan struct{}
}

func (b *sqlite) note(ctx context.Context, owner string, facts []string, expires int64) error {
	d, first := b.inbox.add(owner, facts, expires)
	if first {
		coalesce.Stage(0)
		if err := b.lock(ctx); err == nil || ctx.Err() == nil {
			b.deliver(err)
			return d.err
		}
		// One caller's hanging up must not fail the others.
		go func() { b.deliver(b.lock(b.store.life)) }()
	}
	select {
	case <-d.done:
		return d.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (in *inbox) add(owner string, facts []string, expires int64) (d *delivery, first bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if first = in.next == nil; first {
		in.next = &delivery{errUnwritten, make(chan struct{})}
	}
	for _, fact := range facts {
		in.lines = mark{owner, fact, expires}.appendLine(in.lines)
	}
	return in.next, first
}

func (in *inbox) take() (d *delivery, lines []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	d, lines = in.next, in.lines
	in.next, in.lines, in.spare = nil, in.spare[:0], nil
	return d, lines
}

func (in *inbox) giveBack(lines []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if cap(lines) <= inboxRoom {
		in.spare = lines
	}
}

// deliver ends the waiting delivery, given how the wait for the write lock ended.
func (b *sqlite) deliver(lockErr error) {
	d, lines := b.inbox.take()
	defer close(d.done)
	if lockErr != nil {
		d.err = lockErr
		return
	}
	defer b.unlock()
	b.inbox.used.Store(true)
	d.err = b.appendToInbox(lines)
	b.inbox.giveBack(lines)
}

func (b *sqlite) appendToInbox(lines []byte) error {
	size, err := b.inboxSize()
	if err != nil {
		return err
	}
	if size+int64(len(lines)) > inboxRoom {
		return b.emptyInbox(size, lines)
	}
	_, err = b.file.WriteAt(lines, size)
	return err
}

// inboxSize refuses to go on with a file that other processes would not find.
func (b *sqlite) inboxSize() (int64, error) {
	info, err := os.Stat(b.file.Name())
	if err != nil || !os.SameFile(info, b.fileInfo) {
		return 0, errors.Join(fmt.Errorf("%s was removed or replaced while in use: restart Ambit", b.file.Name()), err)
	}
	return info.Size(), nil
}

// catchUp puts what waits in the inbox into the table.
func (b *sqlite) catchUp() error {
	size, err := b.inboxSize()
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
