package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A Task is the note that a task was started. It holds no token, and no decision reads it.
type Task struct {
	ID          string         `json:"id"`
	Principal   string         `json:"principal"`
	Chain       []string       `json:"chain"`
	Description string         `json:"description,omitempty"`
	Scope       jsontext.Value `json:"scope,omitzero"`
	Issued      time.Time      `json:"issued"`
	Expires     time.Time      `json:"expires"`
	// Request is a digest of the request that started the task. It shows when
	// an Idempotency-Key comes again with another body.
	Request string `json:"-"`
}

// A TaskFilter picks tasks. Its zero value picks the newest 1,000.
type TaskFilter struct {
	Principal string
	// Live leaves out those that have expired.
	Live  bool
	Limit int
}

const insertTask = `INSERT INTO tasks (id, principal, issued, expires, request, record) VALUES ($1, $2, $3, $4, $5, $6)`

// AddTask stores a task and returns it. If its ID is taken, it returns the task that has it.
func (s *Store) AddTask(ctx context.Context, t Task) (stored Task, err error) {
	record, err := toRecord(t)
	if err != nil {
		return Task{}, err
	}
	err = s.write(ctx, "task "+t.ID, func(q session) error {
		_, err := q.exec(insertTask+` ON CONFLICT DO NOTHING`,
			t.ID, t.Principal, t.Issued.UnixMicro(), t.Expires.UnixMicro(), []byte(t.Request), record)
		if err == nil {
			stored, err = taskByID(q, t.ID)
		}
		return err
	})
	return stored, err
}

// PutTask stores a task, in place of any that has its ID.
func (s *Store) PutTask(ctx context.Context, t Task) error {
	record, err := toRecord(t)
	if err != nil {
		return err
	}
	return s.write(ctx, "task "+t.ID, func(q session) error {
		_, err := q.exec(insertTask+` ON CONFLICT (id) DO UPDATE SET expires = excluded.expires, request = excluded.request, record = excluded.record`,
			t.ID, t.Principal, t.Issued.UnixMicro(), t.Expires.UnixMicro(), []byte(t.Request), record)
		return err
	})
}

// Task returns a task, or [ErrNotFound].
func (s *Store) Task(ctx context.Context, id string) (t Task, err error) {
	err = s.read(ctx, func(q session) error {
		t, err = taskByID(q, id)
		return err
	})
	return t, err
}

// Tasks lists tasks, newest first.
func (s *Store) Tasks(ctx context.Context, f TaskFilter) (list []Task, err error) {
	return readAll(ctx, s, scanTask, `SELECT record, request FROM tasks WHERE ($1 = '' OR principal = $1) AND expires > $2 ORDER BY issued DESC, id LIMIT $3`,
		f.Principal, liveAfter(f.Live), cmp.Or(max(f.Limit, 0), defaultLimit))
}

// LastExpiry is when the last of the stored tasks ends. It is long past if there is none.
func (s *Store) LastExpiry(ctx context.Context) (time.Time, error) {
	last, err := readOne(ctx, s, column[int64], `SELECT coalesce(max(expires), 0) FROM tasks`)
	return time.UnixMicro(last), err
}

func taskByID(q session, id string) (Task, error) {
	return byID(q, scanTask, "task", `SELECT record, request FROM tasks WHERE id = $1`, id)
}

func scanTask(rows *sql.Rows) (t Task, err error) {
	err = scanRecord(rows, &t, &t.Request)
	return t, err
}
