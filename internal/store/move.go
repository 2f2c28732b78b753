package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/natefinch/atomic"
)

// Files beside the SQLite database. Whoever has it open holds a shared lock on
// the first. The others say that it may have been moved, and that it has.
const (
	useSuffix    = ".use"
	movingSuffix = ".moving"
	movedSuffix  = ".moved"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// CheckMoved refuses to leave a state directory's budgets and revocations behind for a database that lacks them.
func CheckMoved(stateDir string) error {
	if path := filepath.Join(stateDir, FileName); exists(path) && !exists(path+movedSuffix) {
		return fmt.Errorf("%s holds tasks and revocations that the database does not: run `ambit move`, or name another `state` to start afresh", path)
	}
	return nil
}

// use keeps a move from starting while this process has the database open, and refuses one that was moved.
func (b *sqlite) use() error {
	if b.moving {
		locked, err := b.users.TryLock()
		if err == nil && !locked {
			err = fmt.Errorf("a running Ambit has %s open, and what it spent from now on would be lost: stop it first", b.path)
		}
		return err
	}
	if locked, err := b.users.TryRLock(); err != nil {
		return err
	} else if !locked || exists(b.path+movingSuffix) {
		return fmt.Errorf("%s is being moved to PostgreSQL; if `ambit move` was interrupted, run it again", b.path)
	}
	if exists(b.path + movedSuffix) {
		return fmt.Errorf("%s was moved to PostgreSQL: name that with `database` in the config", b.path)
	}
	return nil
}

// Move copies a state directory's database to an empty PostgreSQL one, and closes the first to
// further use. What addTrail adds is part of the same transaction. It returns each table's rows.
func Move(ctx context.Context, stateDir, databaseURL string, auditKey []byte, addTrail func(*Trail) error) (rows map[string]int64, err error) {
	from, err := Open(ctx, stateDir, "")
	if err != nil {
		return nil, err
	}
	defer from.Close()
	to, err := open(ctx, stateDir, TrailFileName, databaseURL)
	if err != nil {
		return nil, err
	}
	defer to.Close()
	source := from.backend.(*sqlite)
	if source.moving = true; exists(source.path + movedSuffix) {
		return nil, fmt.Errorf("%s has been moved already", source.path)
	}
	if err := steps(func() error { return from.catchUp(ctx) }, func() error { return to.Connect(ctx) }); err != nil {
		return nil, err
	}
	transaction, err := to.backend.(*postgres).pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	defer transaction.Rollback()
	m := mover{from: session{ctx, source.pool}, to: session{ctx, transaction}, marker: source.path + movingSuffix}
	if m.tables, err = all(m.from, column[string], `SELECT name FROM sqlite_master
		WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT IN ('upkeep', '`+versionTable+`') ORDER BY name`); err != nil {
		return nil, err
	}
	if _, err := m.to.exec(`LOCK TABLE ` + strings.Join(m.tables, ", ") + ` IN EXCLUSIVE MODE`); err != nil {
		return nil, err
	}
	if !m.committedBefore() {
		err = steps(m.checkEmpty, func() error { return claimKeys(m.to, auditKey) }, m.copyTables,
			func() error { return addTrail(trailWithin(m.to)) }, m.mark)
	}
	if err == nil {
		rows, err = m.count()
	}
	if err != nil {
		return nil, err
	}
	if err := transaction.Commit(); err != nil {
		return nil, fmt.Errorf("%w: run the command again, which finds out whether the move was made", err)
	}
	return rows, os.Rename(m.marker, source.path+movedSuffix)
}

type mover struct {
	from, to session
	tables   []string
	marker   string
}

// mark leaves one number on both sides, which shows after a crash whether the commit was made.
// As the stamp of the revocations, it also has any waiting replica load them.
func (m *mover) mark() error {
	number := rand.Int64() //nolint:gosec // no secret
	if _, err := m.to.exec(`INSERT INTO upkeep (name, value) VALUES ('moved', $1), ('revocations', $1)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, number); err != nil {
		return err
	}
	return atomic.WriteFile(m.marker, strings.NewReader(strconv.FormatInt(number, 10)))
}

func (m *mover) committedBefore() bool {
	marked, _ := os.ReadFile(m.marker)
	number, err := one(m.to, column[string], `SELECT value FROM upkeep WHERE name = 'moved'`)
	return err == nil && number == string(marked)
}

func (m *mover) count() (rows map[string]int64, err error) {
	rows = map[string]int64{}
	for _, table := range m.tables {
		if rows[table], err = one(m.to, column[int64], `SELECT count(*) FROM `+table); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (m *mover) checkEmpty() error {
	rows, err := m.count()
	for _, table := range m.tables {
		if rows[table] > 0 {
			return fmt.Errorf("the PostgreSQL database is not empty: its table %s has rows. Name a new database", table)
		}
	}
	return err
}

func (m *mover) copyTables() error {
	for _, table := range m.tables {
		if err := m.copyTable(table); err != nil {
			return fmt.Errorf("moving the table %s: %w", table, err)
		}
	}
	return nil
}

func (m *mover) copyTable(table string) error {
	rows, err := m.from.db.QueryContext(m.from.ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	var names []string
	for _, c := range columns {
		names = append(names, c.Name())
	}
	into := table + ` (` + strings.Join(names, ", ") + `)`
	var values []any
	for rows.Next() {
		row, err := scanAsDeclared(rows, columns)
		if err != nil {
			return err
		}
		if values = append(values, row...); len(values) == insertRows*len(columns) {
			if err := insert(m.to, into, values, ``); err != nil {
				return err
			}
			values = values[:0]
		}
	}
	return steps(rows.Err, func() error { return insert(m.to, into, values, ``) })
}

// scanAsDeclared keeps the driver from guessing, such as that some text is a time.
func scanAsDeclared(rows *sql.Rows, columns []*sql.ColumnType) ([]any, error) {
	row := make([]any, len(columns))
	for i := range row {
		row[i] = new(string)
	}
	if err := rows.Scan(row...); err != nil {
		return nil, err
	}
	for i, c := range columns {
		text := *row[i].(*string)
		if row[i] = text; c.DatabaseTypeName() == "BYTEA" {
			row[i] = []byte(text)
		}
	}
	return row, nil
}

// within is a backend that does all its work in one open transaction.
type within struct {
	backend
	q session
}

func (w within) transact(_ context.Context, _ string, fn func(session) error) error { return fn(w.q) }
func (w within) read(_ context.Context, fn func(session) error) error               { return fn(w.q) }

func trailWithin(q session) *Trail {
	s := &Store{backend: within{q: q}}
	s.connected.Store(true)
	s.firstWrite.Do(func() {})
	return &Trail{store: s, Shared: true}
}
