package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

// sessionYears is how long a session's state is kept. A host can resume a
// session at any time, and it must not find its budgets reset.
const sessionYears = 100

// sessionPrefix starts the id of a session's task.
const sessionPrefix = "hook-"

// SessionTask returns the one task of the caller's session, and starts it if
// this is its first call. It has no token: each call brings the scope as it is
// now, and a ttl counts from the first call.
func (s *Snapshot) SessionTask(ctx context.Context, caller ambit.Caller, rules *scope.Scope) (*task.Task, error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.Config.Path, caller.Principal, caller.Session))
	t := &task.Task{ID: fmt.Sprintf("%s%x", sessionPrefix, digest[:12]), Principal: caller.Principal, Chain: caller.Agents()}

	listed, err := s.app.Store.Task(ctx, t.ID)
	first := false
	if t.Issued = listed.Issued; errors.Is(err, store.ErrNotFound) {
		t.Issued, first, err = s.sessionStart(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	// The first block's expiry is how long state is kept, so the ttl gets a block of its own.
	t.Blocks = []task.Block{{Scope: rules, Key: task.FirstKey(t.ID), Expires: t.Issued.AddDate(sessionYears, 0, 0)}}
	if ttl := rules.TTL(); ttl > 0 {
		t.Blocks = append(t.Blocks, task.Block{Key: "ttl", Expires: t.Issued.Add(ttl)})
	}

	written, err := rules.MarshalJSON()
	if err != nil {
		return nil, err
	}
	if first {
		finish, err := s.Gate.RecordAction(caller.On(t), "task/new", rawjson.Object{{Name: "scope", Value: written}})
		if err != nil {
			return nil, err
		}
		finish(nil)
	}
	if version := fmt.Sprintf("%x", sha256.Sum256(written)); listed.Request != version || !slices.Equal(listed.Chain, t.Chain) {
		err = s.app.Store.PutTask(ctx, store.Task{
			ID: t.ID, Principal: t.Principal, Chain: t.Chain, Description: rules.Description(),
			Scope: written, Issued: t.Issued, Expires: t.Expires(), Request: version,
		})
	}
	return t, err
}

// sessionStart returns when a session made its first call. That outlives the
// listed task, which is cleared once its ttl has passed and must not start again.
func (s *Snapshot) sessionStart(ctx context.Context, t *task.Task) (start time.Time, first bool, err error) {
	const fact = "started:"
	err = s.app.Store.Update(ctx, t.Principal, func(tx state.Tx) error {
		marks, err := tx.Marks("session/"+t.ID, fact)
		if err != nil {
			return err
		}
		if first = len(marks) == 0; !first {
			start, err = time.Parse(time.RFC3339Nano, strings.TrimPrefix(marks[0], fact))
			return err
		}
		start = time.Now().UTC()
		_, err = tx.Mark("session/"+t.ID, fact+start.Format(time.RFC3339Nano), start.AddDate(sessionYears, 0, 0))
		return err
	})
	return start, first, err
}
