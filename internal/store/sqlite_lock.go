package store

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/ambit-gate/ambit/internal/filelock"
)

// lock takes the write lock. SQLite makes a writer poll for its own, so a busy process
// can starve another. Writers queue here instead: for a turn, and then for the file.
func (b *sqlite) lock(ctx context.Context) error {
	if err := b.turn.take(ctx); err != nil {
		return err
	}
	if locked, err := b.tryLockFile(); err != nil {
		b.turn.end()
		return err
	} else if locked {
		return nil
	}
	// Waiting for a file lock cannot be interrupted. If we give up, the
	// goroutine keeps our turn until it has the lock, and then lets both go.
	result, gaveUp := make(chan error), make(chan struct{})
	defer close(gaveUp)
	go func() {
		select {
		case result <- filelock.Wait(b.file):
		case <-gaveUp:
			b.unlock()
		}
	}()
	select {
	case err := <-result:
		if err != nil {
			b.turn.end()
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(patience):
		return errBusy
	}
}

func (b *sqlite) tryLockFile() (locked bool, err error) {
	if b.file == nil {
		f, err := os.OpenFile(b.path+inboxSuffix, os.O_CREATE|os.O_RDWR, 0o600)
		if err != nil {
			return false, err
		}
		if b.fileInfo, err = f.Stat(); err != nil {
			return false, errors.Join(err, f.Close())
		}
		b.file = f
	}
	return filelock.Try(b.file)
}

func (b *sqlite) unlock() {
	filelock.Release(b.file)
	b.turn.end()
}
