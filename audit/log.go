package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/coalesce"
)

const (
	// syncDelay leaves half of the promised 100 ms for the sync itself.
	syncDelay = 50 * time.Millisecond
	// outcomeDelay lets an outcome share the next record's write, and is still
	// over before a command started after the call can read the log.
	outcomeDelay = 3 * time.Millisecond
	// retryDelay paces attempts on a failing disk while no call arrives.
	retryDelay = time.Second
	// maxQueued bounds the outcomes that wait for a write, in bytes.
	maxQueued     = 8 << 20
	maxKeptBuffer = 256 << 10
	minKeySize    = 16
)

// Options are a log's settings. The zero value keeps every record.
type Options struct {
	// SegmentSize is the size in bytes past which a new file is started. The default is 64 MiB.
	SegmentSize int64
	// Retain, if set, removes a segment once all of it is older than this.
	Retain time.Duration
}

// A Log is the [Sink] that keeps records in a directory, which any number of
// processes may share. It redacts whatever it is given.
type Log struct {
	redactor *redactor
	flushing coalesce.Work[struct{}]

	// syncMu admits one sync at a time. The locks are taken in the order given here.
	syncMu sync.Mutex

	writeMu sync.Mutex
	writer  writer
	spare   []*item
	// refused counts the records that failed since the last that was written.
	refused int

	queueMu sync.Mutex
	queue   []*item
	queued  int // bytes
	timer   *time.Timer
	armed   bool
	closed  bool
	// outcomesDue is set while a write of the queued outcomes is scheduled.
	outcomesDue bool
}

// An item is the body of a line on its way to the file.
type item struct {
	kind string
	body []byte
	// end and link are the line's place in the write and in the chain.
	end  int
	link link
	// err answers the caller who waits for a decision.
	err error
}

var items = sync.Pool{New: func() any { return new(item) }}

func newItem(kind string) *item {
	it := items.Get().(*item)
	*it = item{kind: kind, body: it.body[:0]}
	return it
}

func (it *item) release() {
	if cap(it.body) <= maxKeptBuffer {
		items.Put(it)
	}
}

var errClosed = errors.New("audit log: closed")

// Open opens the log in dir, and creates it if need be. It takes the same short
// time however long the log is.
func Open(dir string, key []byte, options Options) (*Log, error) {
	if len(key) < minKeySize {
		return nil, fmt.Errorf("audit log: the key has %d bytes, and needs at least %d", len(key), minKeySize)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, failure(err)
	}
	if options.SegmentSize <= 0 {
		options.SegmentSize = 64 << 20
	}
	l := &Log{
		redactor: newRedactor(key),
		writer:   writer{dir: dir, options: options, signer: newSigner(key), sync: (*os.File).Sync},
	}
	if err := l.writer.locked(func() error { return nil }); err != nil {
		return nil, failure(errors.Join(err, l.writer.close()))
	}
	l.writer.current = false
	if options.Retain > 0 {
		l.retainLater()
	}
	return l, nil
}

func failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("audit log: %w", err)
}

// Record writes a decision. Once it returns nil the record outlives the process,
// and it reaches the disk within 100 ms. After a failed write or sync it returns
// an error until the disk works again.
func (l *Log) Record(r *Record) error {
	coalesce.Stage(r.Arguments.Size())
	clean, it := l.redactor.record(r), newItem(typeDecision)
	defer it.release()
	it.body = appendRecord(it.body, &clean)
	if _, err := l.enqueue(it); err != nil {
		return err
	}
	if _, err := l.flushing.Do(l.flushForAll); err != nil {
		return failure(err)
	}
	return failure(it.err)
}

// flushForAll leaves each record's share of any failure in its item.
func (l *Log) flushForAll() (struct{}, error) {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	_ = l.flush()
	return struct{}{}, nil
}

// Finish adds a call's outcome. It is written with the next record, or in a few milliseconds.
func (l *Log) Finish(id string, o Outcome) error {
	o, it := l.redactor.outcome(o), newItem(typeOutcome)
	it.body = appendOutcome(it.body, id, time.Now(), &o)
	queued, err := l.enqueue(it)
	if err != nil || queued < maxKeptBuffer {
		return err
	}
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	return failure(l.flush())
}

func (l *Log) enqueue(it *item) (queued int, err error) {
	l.queueMu.Lock()
	defer l.queueMu.Unlock()
	if l.closed {
		return 0, errClosed
	}
	l.queue, l.queued = append(l.queue, it), l.queued+len(it.body)
	l.arm(syncDelay)
	if it.kind == typeOutcome && !l.outcomesDue {
		l.outcomesDue = true
		time.AfterFunc(outcomeDelay, l.writeOutcomes)
	}
	return l.queued, nil
}

// Close brings everything to the disk and releases the files.
func (l *Log) Close() error {
	l.syncMu.Lock()
	defer l.syncMu.Unlock()
	l.queueMu.Lock()
	closed := l.closed
	if l.closed = true; l.timer != nil {
		l.timer.Stop()
	}
	l.queueMu.Unlock()
	if closed {
		return nil
	}
	err := l.sync()
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	return failure(errors.Join(err, l.writer.close()))
}
