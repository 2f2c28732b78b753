package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/pressly/goose/v3"

	"github.com/ambit-gate/ambit/internal/coalesce"
	"github.com/ambit-gate/ambit/internal/statedir"
)

// FileName is the SQLite database's name in the state directory.
const FileName = "state.db"

const sqliteConnections = 5 // one writes

type sqlite struct {
	store *Store
	path  string
	pool  *sql.DB

	// SQLite makes a writer poll for its lock, so a busy process can starve
	// another. Writers queue here instead: for a turn, and then for the file.
	turn   turn
	file   *flock.Flock
	writer *preparedConn

	// group is the transaction that updates may join, if there is one. It is guarded by joining.
	joining turn
	group   *group
	// batch is the one that is still gathering, if any.
	batching sync.Mutex
	batch    *batch

	revoked atomic.Pointer[signalledSet]
	looks   coalesce.Work[signal]

	// users is locked for as long as the database is open: by this process alone, if it is moving it.
	users  *flock.Flock
	moving bool
}

func newSQLite(store *Store, stateDir, fileName string) (*sqlite, error) {
	if stateDir == "" {
		return nil, errors.New("the store needs a state directory or a database URL")
	}
	path, err := filepath.Abs(filepath.Join(stateDir, fileName))
	return &sqlite{store: store, path: path, turn: newTurn(), joining: newTurn(), file: flock.New(path + ".lock"), users: flock.New(path + useSuffix)}, err
}

func (b *sqlite) connect(ctx context.Context) error {
	if err := statedir.Make(filepath.Dir(b.path)); err != nil {
		return err
	}
	if err := b.lock(ctx); err != nil {
		return err
	}
	defer b.unlock()
	if err := b.use(); err != nil {
		return errors.Join(err, b.users.Unlock())
	}
	if err := b.open(context.WithoutCancel(ctx)); err != nil {
		return errors.Join(fmt.Errorf("database %s: %w", b.path, err), b.users.Unlock())
	}
	return nil
}

func (b *sqlite) open(ctx context.Context) error {
	// The database is made here to be owner-only, which its journal then copies.
	// The signal file is made with it, so that a first revoke under sudo does not own it.
	for _, path := range []string{b.path, b.path + signalSuffix} {
		if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			_ = f.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	// With a write-ahead log, "normal" loses nothing when a process is killed, and needs no flush per commit.
	// Savepoints, and statements that write many rows, would otherwise keep their undo logs in files.
	uri := url.URL{
		Scheme: "file", OmitHost: true, Path: filepath.ToSlash(b.path),
		RawQuery: fmt.Sprintf("modeof=%s&_pragma=busy_timeout(%d)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)&_pragma=temp_store(memory)",
			strings.ReplaceAll(url.QueryEscape(b.path), "+", "%20"), patience.Milliseconds()),
	}
	if filepath.Base(b.path) == FileName {
		// Calls touch few pages, so each connection's cache can be small.
		uri.RawQuery += "&_pragma=cache_size(-512)"
	}
	pool, err := driver.Open(uri.String())
	if err != nil {
		return err
	}
	pool.SetMaxOpenConns(sqliteConnections)
	if err = checkSchema(session{ctx, pool}); err != nil && !errors.Is(err, errNewerSchema) {
		err = migrate(ctx, pool, goose.DialectSQLite3)
	}
	if err != nil {
		_ = pool.Close()
		return err
	}
	_ = os.Chmod(b.path+"-shm", 0o600) // the driver leaves this one to the umask; it holds no data
	b.pool, b.writer = pool, &preparedConn{pool: pool, statements: map[string]*sql.Stmt{}}
	return nil
}

func (b *sqlite) lock(ctx context.Context) error {
	if err := b.turn.take(ctx); err != nil {
		return err
	}
	if locked, err := b.file.TryLock(); err != nil {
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
		case result <- b.file.Lock():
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

func (b *sqlite) unlock() {
	_ = b.file.Unlock() // if this fails the lock is still ours, and the next writer tries again
	b.turn.end()
}

func (b *sqlite) transact(ctx context.Context, _ string, fn func(session) error) error {
	if err := b.lock(ctx); err != nil {
		return err
	}
	defer b.unlock()
	// Nothing waits from here on, and watching a context would cost a goroutine for each query.
	q := session{context.Background(), b.writer}
	if _, err := q.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_, _ = q.exec(`ROLLBACK`) // fails only if SQLite has already rolled back
		}
	}()
	if err := fn(q); err != nil {
		return err
	}
	_, err := q.exec(`COMMIT`)
	committed = err == nil
	return err
}

func (b *sqlite) read(ctx context.Context, fn func(session) error) error {
	return fn(session{ctx, sqlitePool{b.pool}})
}

func (b *sqlite) close() error {
	if err := b.turn.take(context.Background()); err != nil {
		return err
	}
	defer b.turn.end()
	return errors.Join(b.writer.close(), b.pool.Close(), b.users.Unlock())
}
