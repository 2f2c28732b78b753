package audit

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ambit-gate/ambit/internal/filelock"
)

// lockPatience is how long a writer waits for another process before it gives up.
const lockPatience = 3 * time.Second

// A writer appends to the files, in turn with other processes. It is not safe for concurrent use.
type writer struct {
	dir     string
	options Options
	signer  *signer
	// sync is (*os.File).Sync, except in tests of a failing disk.
	sync func(*os.File) error

	head     *os.File
	headInfo fs.FileInfo
	// headSeq is how far the head reached when it was last read.
	headSeq uint64

	segment     *os.File
	segmentInfo fs.FileInfo
	path        string
	lookedUp    time.Time
	size        int64
	// durable is how much of the segment needs no sync from this process.
	durable int64
	end     checkpoint

	// current is false when the files must be read again before the next write.
	current    bool
	dirty      bool
	syncFailed bool
	buf        []byte
}

// locked runs work while this process alone may write, and knows where the chain ends.
func (w *writer) locked(work func() error) error {
	err := w.lock()
	if err == nil && (!w.current || !w.segmentUnchanged()) {
		err = w.reload()
	}
	if err == nil && w.syncFailed {
		err = w.rewriteUnsynced()
	}
	if err == nil {
		err = work()
	}
	if w.head != nil {
		filelock.Release(w.head)
	}
	w.current = err == nil
	return err
}

func (w *writer) lock() error {
	if w.head == nil {
		if err := os.MkdirAll(w.dir, 0o700); err != nil {
			return err
		}
		head, info, err := openFile(filepath.Join(w.dir, headName), 0)
		if err != nil {
			return err
		}
		w.head, w.headInfo = head, info
	}
	var deadline time.Time
	for pause := 20 * time.Microsecond; ; pause = min(2*pause, time.Millisecond) {
		if locked, err := filelock.Try(w.head); locked || err != nil {
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(lockPatience)
		} else if time.Now().After(deadline) {
			return fmt.Errorf("another process has held %s for more than %v", w.head.Name(), lockPatience)
		}
		time.Sleep(pause)
	}
}

func openFile(path string, flags int) (*os.File, fs.FileInfo, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|flags, 0o600)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// segmentUnchanged is false if another process has written, or the file was
// deleted, moved or replaced. Only a move needs a look-up by name, which is slow.
// It can wait a moment, since what goes to a moved file is not lost.
func (w *writer) segmentUnchanged() bool {
	if time.Since(w.lookedUp) < time.Millisecond && surelyExistsWithSize(w.segment, w.size) {
		return true
	}
	w.lookedUp = time.Now()
	info, err := os.Stat(w.path)
	if err != nil || !os.SameFile(info, w.segmentInfo) {
		return false
	}
	w.segmentInfo = info
	return info.Size() == w.size
}

// append writes the items in one system call, and returns how many are whole in the file.
func (w *writer) append(items ...*item) (written int, err error) {
	buf, at := w.buf[:0], w.end.link
	for _, it := range items {
		buf, at = w.signer.appendLine(buf, at, it.kind, it.body)
		it.end, it.link = len(buf), at
	}
	if cap(buf) <= maxKeptBuffer {
		w.buf = buf
	}
	n, err := w.segment.Write(buf)
	w.size, w.dirty = w.size+int64(n), w.dirty || n > 0
	for ; written < len(items) && items[written].end <= n; written++ {
		w.end.link = items[written].link
	}
	return written, err
}

// announce writes a notice and waits for the disk.
func (w *writer) announce(n notice) error {
	if _, err := w.append(&item{kind: typeNotice, body: n.body()}); err != nil {
		return err
	}
	return w.syncSegment()
}

func (w *writer) syncSegment() error {
	err := w.sync(w.segment)
	if w.syncFailed = err != nil; err == nil {
		w.durable = w.size
	}
	return err
}

// rewriteUnsynced recovers from a failed sync. The kernel may have marked the
// pages clean, so a second sync alone could succeed with nothing written.
func (w *writer) rewriteUnsynced() error {
	return w.inPlace(func(f *os.File) error {
		_, err := io.Copy(io.NewOffsetWriter(f, w.durable), io.NewSectionReader(f, w.durable, w.size-w.durable))
		return err
	})
}

// inPlace lets edit overwrite the segment, which the writer's own handle only appends to.
func (w *writer) inPlace(edit func(*os.File) error) error {
	f, err := os.OpenFile(w.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(edit(f), f.Close()); err != nil {
		return err
	}
	return w.syncSegment()
}

// advanceHead moves the head up to a line that is known to be on the disk.
func (w *writer) advanceHead(durable link) error {
	w.current = false
	err := w.locked(func() error {
		if durable.log != w.end.log || durable.seq <= w.headSeq {
			return nil
		}
		return writeHead(w.head, checkpoint{link: durable, segment: w.end.segment}, w.signer)
	})
	// The next write may come much later, when the size alone proves too little.
	w.current = false
	return err
}

func (w *writer) close() error {
	var err error
	for _, f := range []*os.File{w.segment, w.head} {
		if f != nil {
			err = errors.Join(err, f.Close())
		}
	}
	return err
}
