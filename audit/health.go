package audit

import "errors"

// Check returns an error from the first failed write or sync until the disk
// works again, and while the files cannot be opened or locked. It adds no record.
func (l *Log) Check() error {
	return l.withFiles(func() error {
		if l.refused > 0 {
			return errors.New("the last write failed")
		}
		return nil
	})
}

// withFiles runs work while no other goroutine or process writes.
func (l *Log) withFiles(work func() error) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.queueMu.Lock()
	closed := l.closed
	l.queueMu.Unlock()
	if closed {
		return errClosed
	}
	err := l.writer.locked(work)
	// The next write may come much later, when the size alone proves too little.
	l.writer.current = false
	return failure(err)
}
