package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
)

// forSQLite turns $2 into ?2. SQLite would take $2 as a name, and bind it by order of appearance.
func forSQLite(query string) string { return strings.ReplaceAll(query, "$", "?") }

type sqlitePool struct{ db *sql.DB }

func (p sqlitePool) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return p.db.ExecContext(ctx, forSQLite(query), args...)
}

func (p sqlitePool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return p.db.QueryContext(ctx, forSQLite(query), args...)
}

// A preparedConn compiles each statement once. Transactions use only constant SQL, which bounds it.
type preparedConn struct {
	pool *sql.DB
	// conn is taken at the first write, so that a short run can read and then write on one connection.
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

func (c *preparedConn) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	if c.conn == nil {
		conn, err := c.pool.Conn(ctx)
		if err != nil {
			return nil, err
		}
		c.conn = conn
	}
	statement, err := c.conn.PrepareContext(ctx, forSQLite(query))
	if err == nil {
		c.statements[query] = statement
	}
	return statement, err
}

func (c *preparedConn) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args...)
}

func (c *preparedConn) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

func (c *preparedConn) close() (err error) {
	if c.conn == nil {
		return nil
	}
	for _, statement := range c.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, c.conn.Close())
}
