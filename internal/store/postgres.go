package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	postgresConnections = 16
	trailConnections    = 4

	serializationFailure = "40001"
)

type postgres struct {
	store  *Store
	config *pgx.ConnConfig
	pool   *sql.DB
	// forCalls is false for the trail, which needs few connections and no news of revocations.
	forCalls bool
	// Transactions that want one lock queue here first, so that one busy
	// principal holds one connection and not the whole pool.
	turns [256]turn

	// The watcher has a connection of its own, so that load cannot delay news of a revocation.
	watcher  *sql.DB
	watching turn
	revoked  atomic.Pointer[polledSet]
}

func newPostgres(store *Store, databaseURL string, forCalls bool) (*postgres, error) {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		// The driver's error quotes the URL, and cannot always find the password in a broken one.
		return nil, errors.New("the database URL is not valid, or names a file that cannot be read: " +
			"write postgres://USER:PASSWORD@HOST:PORT/NAME, with special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = patience
	}
	b := &postgres{store: store, config: config, forCalls: forCalls, watching: newTurn()}
	for i := range b.turns {
		b.turns[i] = newTurn()
	}
	return b, nil
}

func (b *postgres) connect(ctx context.Context) error {
	size := trailConnections
	if b.forCalls {
		size = postgresConnections
	}
	b.pool, b.watcher = b.newPool(size), b.newPool(1)
	err := b.read(ctx, func(q session) error { return b.pool.PingContext(q.ctx) })
	if err == nil {
		if err = b.read(ctx, checkSchema); err != nil && !errors.Is(err, errNewerSchema) {
			err = b.migrate(ctx)
		}
	}
	if err == nil && b.forCalls {
		err = b.poll(ctx)
	}
	if err != nil {
		_ = b.close()
		return fmt.Errorf("PostgreSQL: %w", err)
	}
	if b.forCalls {
		// A failed poll is reported by the calls that it makes fail.
		b.store.every(pollEvery, func(ctx context.Context) { _ = b.poll(ctx) })
	}
	return nil
}

func (b *postgres) newPool(size int) *sql.DB {
	pool := stdlib.OpenDB(*b.config)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool
}

func (b *postgres) migrate(ctx context.Context) error {
	// This transaction only holds the lock. goose's own locker would poll for it every five seconds.
	holder, err := b.watcher.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer holder.Rollback()
	if _, err := holder.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, lockID(versionTable)); err != nil {
		return err
	}
	return migrate(ctx, b.pool, goose.DialectPostgres)
}

func lockID(name string) int64 {
	digest := sha256.Sum256([]byte(name))
	return int64(binary.BigEndian.Uint64(digest[:]) >> 1)
}

func (b *postgres) transact(ctx context.Context, lock string, fn func(session) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	id := lockID(lock)
	turn := b.turns[id%int64(len(b.turns))]
	if err := turn.take(ctx); err != nil {
		return err
	}
	defer turn.end()
	conn, err := b.pool.Conn(ctx)
	if err != nil {
		return err
	}
	p := &pipeline{conn: conn}
	defer p.close(ctx)
	// At this level, whatever the server's default, each statement sees what the lock's last holder wrote.
	p.queued.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	// The timeout frees the lock if this replica freezes or is cut off while it holds it.
	p.queued.Queue(`SELECT set_config('idle_in_transaction_session_timeout', $1, true), pg_advisory_xact_lock($2)`,
		strconv.FormatInt(patience.Milliseconds(), 10), id)
	if err := p.flush(ctx); err != nil {
		return err
	}
	if err := fn(session{ctx, p}); err != nil {
		return err
	}
	return p.commit(ctx)
}

// update leaves it to the server to flush concurrent commits together.
func (b *postgres) update(ctx context.Context, lock string, fn func(session) error) error {
	return b.transact(ctx, lock, fn)
}

// apply takes one round trip for each statement, where a transaction adds three.
func (b *postgres) apply(ctx context.Context, fn func(session) error) error {
	err := b.read(ctx, fn)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == serializationFailure {
		// The server's default isolation is stricter than ours, and two statements met.
		return b.transact(ctx, "apply", fn)
	}
	return err
}

func (b *postgres) note(ctx context.Context, owner string, facts []string, expires int64) error {
	marks := make([]mark, len(facts))
	for i, fact := range facts {
		marks[i] = mark{owner, fact, expires}
	}
	return b.apply(ctx, func(q session) error { return putMarks(q, marks) })
}

func (b *postgres) read(ctx context.Context, fn func(session) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return fn(session{ctx, b.pool})
}

func (b *postgres) close() error { return errors.Join(b.pool.Close(), b.watcher.Close()) }
