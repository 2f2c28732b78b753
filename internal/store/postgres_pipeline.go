package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

var errRolledBack = errors.New("the server rolled the transaction back")

// A pipeline is one connection, on which statements whose answers nobody waits
// for share a round trip. A round trip costs far more than any of them.
type pipeline struct {
	conn   *sql.Conn
	queued pgx.Batch
}

func (p *pipeline) raw(fn func(*pgx.Conn) error) error {
	return p.conn.Raw(func(conn any) error { return fn(conn.(*stdlib.Conn).Conn()) })
}

func (p *pipeline) flush(ctx context.Context) error {
	if p.queued.Len() == 0 {
		return nil
	}
	batch := p.queued
	p.queued = pgx.Batch{}
	return p.raw(func(conn *pgx.Conn) error { return conn.SendBatch(ctx, &batch).Close() })
}

func (p *pipeline) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if err := p.flush(ctx); err != nil {
		return nil, err
	}
	return p.conn.ExecContext(ctx, query, args...)
}

func (p *pipeline) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := p.flush(ctx); err != nil {
		return nil, err
	}
	return p.conn.QueryContext(ctx, query, args...)
}

func (p *pipeline) commit(ctx context.Context) error {
	p.queued.Queue(`COMMIT`).Exec(func(tag pgconn.CommandTag) error {
		if tag.String() != "COMMIT" {
			return errRolledBack
		}
		return nil
	})
	return p.flush(ctx)
}

// close rolls back what was not committed, or else drops the connection, which does the same.
func (p *pipeline) close(ctx context.Context) {
	_ = p.raw(func(conn *pgx.Conn) error {
		const idle = 'I'
		if !conn.IsClosed() && conn.PgConn().TxStatus() == idle {
			return nil
		}
		if _, err := conn.Exec(ctx, `ROLLBACK`); err != nil {
			return driver.ErrBadConn
		}
		return nil
	})
	_ = p.conn.Close()
}
