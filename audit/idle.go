package audit

import (
	"errors"
	"log/slog"
	"time"
)

// retainLater keeps retention going while nothing is recorded, until the log is closed.
func (l *Log) retainLater() {
	time.AfterFunc(min(l.writer.options.Retain, time.Minute), func() {
		err := l.withFiles(l.writer.retain)
		if errors.Is(err, errClosed) {
			return
		} else if err != nil {
			slog.Error("audit log: cannot apply retention", "error", err)
		}
		l.queueMu.Lock()
		l.arm(syncDelay) // the head follows any notice
		l.queueMu.Unlock()
		l.retainLater()
	})
}

func (w *writer) retain() error {
	if w.size == 0 || !w.rotationDue() {
		return w.expire(time.Now().Add(-w.options.Retain))
	}
	// Other processes look for a new segment only when the old one has grown.
	if err := w.announce(notice{Event: eventClosed, Detail: "the segment was closed while the log was idle"}); err != nil {
		return err
	}
	return w.rotate()
}
