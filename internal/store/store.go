// Package store keeps Ambit's state in SQLite or PostgreSQL, with one body of SQL.
//
// To add a table, put a numbered file in migrations/, write its methods on
// [Store] with s.write and s.read, and list it in expiring if its rows expire.
// Write parameters as $1, $2, and use no other dollar sign.
package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ambit-gate/ambit/state"
)

// patience is how long a call waits for a lock or a database server before it is denied.
const patience = 5 * time.Second

var (
	// ErrNotFound reports that no task, approval or revocation has the given id.
	ErrNotFound = errors.New("not found")

	errClosed = errors.New("the database is closed")
)

// A Store is a [state.Store], and also what the CLI, API and console read.
type Store struct {
	backend backend

	connecting turn
	connected  atomic.Bool
	firstWrite sync.Once

	// Background work ends with life.
	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

var _ state.Store = (*Store)(nil)

// A backend is what differs between the two databases: locking, and how news
// of a revocation travels.
type backend interface {
	// connect opens the database and brings its schema up to date. It may be tried again.
	connect(ctx context.Context) error
	// transact commits what fn does if it returns nil. Transactions with one lock name never overlap.
	transact(ctx context.Context, lock string, fn func(session) error) error
	// update is transact for a call's short transaction, which may share its commit with others.
	update(ctx context.Context, lock string, fn func(session) error) error
	// apply commits what fn does, with no lock and no promise to take any of it back.
	// Each of its statements must make sense alone, and be safe to run again.
	apply(ctx context.Context, fn func(session) error) error
	// note stores facts so that every later transaction sees them.
	note(ctx context.Context, owner string, facts []string, expires int64) error
	// read may not see the latest notes.
	read(ctx context.Context, fn func(session) error) error
	// revocations returns the current set, connecting first if it has to.
	revocations(ctx context.Context) (state.RevocationSet, error)
	// changeRevocations is transact for fn that writes revocations, and tells every process.
	changeRevocations(ctx context.Context, fn func(session) error) error
	close() error
}

// Open returns the store at databaseURL, or, if that is empty, the SQLite file
// in stateDir. Nothing is opened until it is needed: [Store.Ping] does it at once.
func Open(ctx context.Context, stateDir, databaseURL string) (*Store, error) {
	return open(ctx, stateDir, FileName, databaseURL)
}

func open(ctx context.Context, stateDir, fileName, databaseURL string) (*Store, error) {
	s := &Store{connecting: newTurn()}
	var err error
	if databaseURL == "" {
		s.backend, err = newSQLite(s, stateDir, fileName)
	} else {
		s.backend, err = newPostgres(s, databaseURL, fileName == FileName)
	}
	if err != nil {
		return nil, err
	}
	s.life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}

// Ping reports whether the store can serve a call.
func (s *Store) Ping(ctx context.Context) error {
	if err := s.read(ctx, checkSchema); err != nil {
		return err
	}
	_, err := s.backend.revocations(ctx)
	return err
}

// Close ends background work and closes the database.
func (s *Store) Close() error {
	s.stop()
	s.connecting <- struct{}{}
	defer s.connecting.end()
	s.workers.Wait()
	if !s.connected.Swap(false) {
		return nil
	}
	return s.backend.close()
}

// Update implements [state.Store].
func (s *Store) Update(ctx context.Context, principal string, fn func(state.Tx) error) error {
	if err := s.readyToWrite(ctx); err != nil {
		return err
	}
	return s.backend.update(ctx, principalLock(principal), func(q session) error { return fn(&tx{session: q}) })
}

func principalLock(principal string) string { return "principal " + principal }

// write runs fn in a transaction. Transactions with one lock name never overlap, in any process.
func (s *Store) write(ctx context.Context, lock string, fn func(session) error) error {
	if err := s.readyToWrite(ctx); err != nil {
		return err
	}
	return s.backend.transact(ctx, lock, fn)
}

func (s *Store) readyToWrite(ctx context.Context) error {
	if err := s.Connect(ctx); err != nil {
		return err
	}
	// A hook process is gone long before the background sweep would run. A
	// failure here is left for that sweep, or the write itself, to report.
	s.firstWrite.Do(func() { _, _ = s.sweep(ctx, time.Now()) })
	return nil
}

// read runs fn outside any transaction, without waiting for writers.
func (s *Store) read(ctx context.Context, fn func(session) error) error {
	if err := s.Connect(ctx); err != nil {
		return err
	}
	return s.backend.read(ctx, fn)
}

// readAll is [all] for a read of one query.
func readAll[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) (list []T, err error) {
	err = s.read(ctx, func(q session) error {
		list, err = all(q, scan, query, args...)
		return err
	})
	return list, err
}

// readOne is [one] for a read of one query.
func readOne[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) (T, error) {
	return only(readAll(ctx, s, scan, query, args...))
}

// Connect opens the database, which its first use otherwise does.
func (s *Store) Connect(ctx context.Context) error {
	if s.connected.Load() {
		return nil
	}
	if err := s.connecting.take(ctx); err != nil {
		return err
	}
	defer s.connecting.end()
	if s.life.Err() != nil {
		return errClosed
	}
	if s.connected.Load() {
		return nil
	}
	if err := s.backend.connect(ctx); err != nil {
		return err
	}
	s.every(sweepEvery, s.sweepAll)
	s.connected.Store(true)
	return nil
}

// every runs fn in the background until the store is closed.
func (s *Store) every(interval time.Duration, fn func(context.Context)) {
	s.workers.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-s.life.Done():
				return
			case <-ticker.C:
				fn(s.life)
			}
		}
	})
}
