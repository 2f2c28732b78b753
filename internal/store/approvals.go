package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/ambit-gate/ambit/state"
)

// An ApprovalFilter picks approvals. Its zero value picks the newest 1,000.
type ApprovalFilter struct {
	Principal string
	Task      string
	Status    state.Status
	// Live leaves out those that have expired, which keep their last status.
	Live  bool
	Limit int
}

// Approvals lists approvals, newest first.
func (s *Store) Approvals(ctx context.Context, f ApprovalFilter) (list []state.Approval, err error) {
	return readAll(ctx, s, scanApproval, `SELECT record, binding FROM approvals
		WHERE ($1 = '' OR principal = $1) AND ($2 = '' OR task = $2) AND ($3 = '' OR status = $3) AND expires > $4
		ORDER BY requested DESC, place DESC, id LIMIT $5`,
		f.Principal, f.Task, string(f.Status), liveAfter(f.Live), cmp.Or(max(f.Limit, 0), defaultLimit))
}

// ApprovalByID returns an approval, or [ErrNotFound].
func (s *Store) ApprovalByID(ctx context.Context, id string) (a state.Approval, err error) {
	err = s.read(ctx, func(q session) error {
		a, err = approvalByID(q, id)
		return err
	})
	return a, err
}

func approvalByID(q session, id string) (state.Approval, error) {
	return byID(q, scanApproval, "approval", `SELECT record, binding FROM approvals WHERE id = $1`, id)
}

func scanApproval(rows *sql.Rows) (a state.Approval, err error) {
	err = scanRecord(rows, &a, &a.Binding)
	return a, err
}

func (t *tx) Approval(binding string) (*state.Approval, error) {
	found, err := all(t.session, scanApproval, `SELECT record, binding FROM approvals WHERE binding = $1 ORDER BY place DESC LIMIT 1`, []byte(binding))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

func (t *tx) Requested(principal string, since time.Time) (int, error) {
	return one(t.session, column[int], `SELECT count(*) FROM approvals WHERE principal = $1 AND requested > $2 AND status IN ($3, $4)`,
		principal, after(since), string(state.Pending), string(state.Denied))
}

func (t *tx) PutApproval(a *state.Approval) error {
	record, err := toRecord(a)
	if err != nil {
		return err
	}
	_, err = t.exec(`INSERT INTO approvals (id, binding, place, principal, task, status, requested, expires, record)
		VALUES ($1, $2, (SELECT coalesce(max(place), 0) + 1 FROM approvals WHERE binding = $2), $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET binding = excluded.binding, principal = excluded.principal, task = excluded.task,
			status = excluded.status, requested = excluded.requested, expires = excluded.expires, record = excluded.record`,
		a.ID, []byte(a.Binding), a.Principal, a.Task, string(a.Status), a.Requested.UnixMicro(), a.Expires.UnixMicro(), record)
	return err
}
