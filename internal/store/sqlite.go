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
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/pressly/goose/v3"

	"github.com/ambit-gate/ambit/internal/coalesce"
	"github.com/ambit-gate/ambit/internal/filelock"
	"github.com/ambit-gate/ambit/internal/statedir"
)

// FileName is the SQLite database's name in the state directory.
const FileName = "state.db"

const sqliteConnections = 5 // one writes

type sqlite struct {
	store *Store
	path  string
	pool  *sql.DB

	turn turn
	// file is the inbox, and also what processes lock. It and writer are used in turn.
	file     *os.File
	fileInfo fs.FileInfo
	writer   *preparedConn

	// group is the transaction that updates may join, if there is one. It is guarded by joining.
	joining turn
	group   *group
	inbox   inbox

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
	return &sqlite{store: store, path: path, turn: newTurn(), joining: newTurn(), users: flock.New(path + useSuffix)}, err
}

func (b *sqlite) connect(ctx context.Context) error {
	if err := statedir.Make(filepath.Dir(b.path)); err != nil {
		return err
	}
	if err := b.lock(ctx); err != nil {
		return err
	}
	err := b.use()
	if err == nil {
		if err = b.open(context.WithoutCancel(ctx)); err == nil {
			b.unlock()
			return nil
		}
		err = fmt.Errorf("database %s: %w", b.path, err)
	}
	// By the next try, someone may have replaced the files.
	defer b.turn.end()
	filelock.Release(b.file)
	err = errors.Join(err, b.users.Unlock(), b.file.Close())
	b.file = nil
	return err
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

func (b *sqlite) transact(ctx context.Context, _ string, fn func(session) error) error {
	if err := b.lock(ctx); err != nil {
		return err
	}
	defer b.unlock()
	if err := b.catchUp(); err != nil {
		return err
	}
	return b.commit(fn)
}

// commit needs the write lock.
func (b *sqlite) commit(fn func(session) error) error {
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
	if b.inbox.used.Load() {
		// After a clean stop the database alone holds everything. If it is busy, or this fails, the inbox still does.
		if locked, _ := filelock.Try(b.file); locked {
			_ = b.catchUp()
			filelock.Release(b.file)
		}
	}
	return errors.Join(b.writer.close(), b.pool.Close(), b.file.Close(), b.users.Unlock())
}
