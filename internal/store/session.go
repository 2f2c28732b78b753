package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A session runs SQL for one transaction or one read.
type session struct {
	ctx context.Context
	db  querier
}

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// exec runs a statement, and returns how many rows it changed.
func (q session) exec(query string, args ...any) (int64, error) {
	result, err := q.db.ExecContext(q.ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// send runs a statement before the next one, or the commit. Its error may come from either.
func (q session) send(query string, args ...any) error {
	if p, ok := q.db.(*pipeline); ok {
		p.queued.Queue(query, args...)
		return nil
	}
	_, err := q.exec(query, args...)
	return err
}

// all returns a query's rows.
func all[T any](q session, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.db.QueryContext(q.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var list []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, rows.Err()
}

// one returns a query's only row, or ErrNotFound.
func one[T any](q session, scan func(*sql.Rows) (T, error), query string, args ...any) (T, error) {
	return only(all(q, scan, query, args...))
}

func only[T any](list []T, err error) (T, error) {
	if err != nil || len(list) == 0 {
		var none T
		return none, cmp.Or(err, ErrNotFound)
	}
	return list[0], nil
}

// byID returns the row that a query finds for an id, or an error that names the kind and the id.
func byID[T any](q session, scan func(*sql.Rows) (T, error), kind, query, id string) (item T, err error) {
	// PostgreSQL refuses to look for text that it could not have stored.
	if err = ErrNotFound; utf8.ValidString(id) && !strings.Contains(id, "\x00") {
		item, err = one(q, scan, query, id)
	}
	if err != nil {
		err = fmt.Errorf("%s %q: %w", kind, id, err)
	}
	return item, err
}

// column scans a row of one column.
func column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// toRecord returns v as JSON. Unlike a text column, that can hold whatever a
// caller sent, such as a NUL or half a character.
func toRecord(v any) (string, error) {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	return string(data), err
}

// scanRecord scans a row whose first column is a record.
func scanRecord(rows *sql.Rows, record any, others ...any) error {
	var data []byte
	if err := rows.Scan(append([]any{&data}, others...)...); err != nil {
		return err
	}
	return json.Unmarshal(data, record, jsontext.AllowInvalidUTF8(true))
}

// fromRecord scans a row that is a record alone.
func fromRecord[T any](rows *sql.Rows) (value T, err error) {
	err = scanRecord(rows, &value)
	return value, err
}

// never is the expiry of what does not expire.
const never int64 = math.MaxInt64

// after is the bound for "later than since", where the zero time means ever.
func after(since time.Time) int64 {
	if since.IsZero() {
		return math.MinInt64
	}
	return since.UnixMicro()
}

// liveAfter is the bound on expiry for a list of what is live, or of everything.
func liveAfter(live bool) int64 {
	if live {
		return time.Now().UnixMicro()
	}
	return math.MinInt64
}

// defaultLimit is the most rows that a list returns unless its filter says otherwise.
const defaultLimit = 1000

// keptInKey is how much of a name an index holds. PostgreSQL refuses entries of a few kilobytes.
const keptInKey = 512

// key returns a name of any length and content as an index key. A long one keeps
// its start, so that a search by prefix still finds it, and ends in a digest.
func key(name string) []byte {
	if len(name) <= keptInKey {
		return []byte(name)
	}
	digest := sha256.Sum256([]byte(name))
	return hex.AppendEncode([]byte(name[:keptInKey]), digest[:])
}

// keyRange bounds the keys of the names that start with prefix: from <= key < to.
func keyRange(prefix string) (from, to []byte) {
	from = []byte(prefix[:min(len(prefix), keptInKey)])
	for i := len(from) - 1; i >= 0; i-- {
		if from[i] < 0xff {
			return from, append(from[:i:i], from[i]+1)
		}
	}
	return from, bytes.Repeat([]byte{0xff}, 2*keptInKey) // past every key
}

// steps runs each in turn, until one fails.
func steps(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
