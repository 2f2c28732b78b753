package audit

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"
)

func (l *Log) writeOutcomes() {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.queueMu.Lock()
	closed := l.closed
	l.outcomesDue = false
	l.queueMu.Unlock()
	if !closed {
		_ = l.flush() // the next sync tries again
	}
}

// arm schedules a sync, unless one is due sooner. The caller holds queueMu.
func (l *Log) arm(delay time.Duration) {
	switch {
	case l.armed || l.closed:
		return
	case l.timer == nil:
		l.timer = time.AfterFunc(delay, l.tick)
	default:
		l.timer.Reset(delay)
	}
	l.armed = delay == syncDelay
}

// flush writes all that is queued. The caller holds writeMu.
func (l *Log) flush() error {
	l.queueMu.Lock()
	batch := l.queue
	l.queue, l.queued = l.spare[:0], 0
	l.queueMu.Unlock()
	l.spare = batch
	defer clear(batch)
	if len(batch) == 0 && l.refused == 0 && !l.writer.syncFailed {
		return nil
	}
	written := 0
	err := l.writer.locked(func() (err error) {
		written, err = l.write(batch)
		return err
	})
	for _, it := range batch[:written] {
		if it.kind == typeOutcome {
			it.release()
		}
	}
	if err != nil {
		l.fail(batch[written:], err)
	}
	return err
}

func (l *Log) write(batch []*item) (int, error) {
	w := &l.writer
	if l.refused > 0 {
		detail := fmt.Sprintf("%d records could not be written; a call without its record is denied", l.refused)
		if err := w.announce(notice{Event: eventOutage, Detail: detail}); err != nil {
			return 0, err
		}
		l.refused = 0
	}
	written, err := w.append(batch...)
	if err == nil && written > 0 && w.rotationDue() {
		// The records are written, so their calls may run.
		if err := w.rotate(); err != nil {
			slog.Error("audit log: cannot rotate", "error", err)
		}
	}
	return written, err
}

// fail answers the decisions that were not written, and keeps the outcomes for later.
func (l *Log) fail(unwritten []*item, err error) {
	l.queueMu.Lock()
	defer l.queueMu.Unlock()
	for _, it := range unwritten {
		if it.kind == typeOutcome && l.queued+len(it.body) <= maxQueued {
			l.queue, l.queued = append(l.queue, it), l.queued+len(it.body)
		} else {
			it.err = err
			l.refused++
		}
	}
}

func (l *Log) tick() {
	l.syncMu.Lock()
	defer l.syncMu.Unlock()
	l.queueMu.Lock()
	closed := l.closed
	l.armed = false
	l.queueMu.Unlock()
	if !closed && l.sync() != nil {
		l.queueMu.Lock()
		l.arm(retryDelay)
		l.queueMu.Unlock()
	}
}

// sync brings all that is queued or written to the disk. The caller holds syncMu.
func (l *Log) sync() error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	w := &l.writer
	flushErr := l.flush()
	if !w.dirty || w.syncFailed {
		return flushErr
	}
	segment, size, end := w.segment, w.size, w.end.link
	w.dirty = false

	l.writeMu.Unlock() // calls go on while the disk works
	err := w.sync(segment)
	l.writeMu.Lock()

	switch {
	case errors.Is(err, os.ErrClosed): // it was synced before it was closed
	case err != nil:
		w.syncFailed, w.dirty = true, true
		return errors.Join(flushErr, err)
	case segment == w.segment && !w.syncFailed:
		w.durable = min(size, w.size)
	}
	if err := w.advanceHead(end); err != nil {
		w.dirty = true
		return errors.Join(flushErr, err)
	}
	return flushErr
}
