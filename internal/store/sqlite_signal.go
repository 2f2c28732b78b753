package store

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/ambit-gate/ambit/state"
)

// Each process keeps the revocations in memory, and checks a signal file's size
// and time on every call. A revoker changes that file before it commits, while
// it holds the write lock, and a process that sees a change reloads under the
// same lock. So a finished revocation is never missed, and a revoker that dies
// half-way causes only a needless reload.

const signalSuffix = ".revoked"

type signal struct{ size, modified int64 }

type signalledSet struct {
	signal signal
	set    state.RevocationSet
}

func (b *sqlite) signal() (signal, error) {
	stat, err := os.Stat(b.path + signalSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return signal{}, nil
	} else if err != nil {
		return signal{}, err
	}
	return signal{stat.Size(), stat.ModTime().UnixNano()}, nil
}

func (b *sqlite) revocations(ctx context.Context) (state.RevocationSet, error) {
	now, err := b.looks.Do(b.signal)
	if err != nil {
		return nil, err
	}
	known := b.revoked.Load()
	if known != nil && known.signal == now {
		return known.set, nil
	}
	if known == nil && now == (signal{}) {
		// With no database there is nothing to load, and no need to create one.
		if _, err := os.Lstat(b.path); errors.Is(err, fs.ErrNotExist) {
			b.revoked.CompareAndSwap(nil, &signalledSet{})
			return nil, nil
		}
	}
	if err := b.store.Connect(ctx); err != nil {
		return nil, err
	}
	if err := b.transact(ctx, revocationsLock, b.reload); err != nil {
		return nil, err
	}
	return b.revoked.Load().set, nil
}

func (b *sqlite) reload(q session) error {
	now, err := b.signal()
	if err != nil {
		return err
	}
	if known := b.revoked.Load(); known != nil && known.signal == now {
		return nil // a call ahead in the queue has done it
	}
	set, err := loadRevocations(q)
	if err == nil {
		b.revoked.Store(&signalledSet{now, set})
	}
	return err
}

func (b *sqlite) changeRevocations(ctx context.Context, fn func(session) error) error {
	err := b.transact(ctx, revocationsLock, func(q session) error {
		if err := fn(q); err != nil {
			return err
		}
		return b.raiseSignal()
	})
	if err != nil {
		return err
	}
	// A checkpoint flushes the log, so that a power cut does not undo the change.
	return b.read(context.WithoutCancel(ctx), func(q session) error {
		_, err := q.exec(`PRAGMA wal_checkpoint(PASSIVE)`)
		return err
	})
}

// raiseSignal grows the file by a byte: its time alone is too coarse to show two quick changes.
func (b *sqlite) raiseSignal() error {
	f, err := os.OpenFile(b.path+signalSuffix, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(".")
	return errors.Join(err, f.Close())
}
