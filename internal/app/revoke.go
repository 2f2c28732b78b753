package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/user"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/state"
)

// Revoke records a revocation and puts it in force. It fills in At, By and, for a known task, Expires.
func (s *Snapshot) Revoke(ctx context.Context, by ambit.Caller, r state.Revocation) error {
	if err := r.Check(); err != nil {
		return err
	}
	r.At, r.By = time.Now(), by.Principal
	// A session's ttl can be lengthened, so its revocation is kept for good.
	if r.Subject == state.SubjectTask && !strings.HasPrefix(r.ID, sessionPrefix) {
		t, err := s.app.Store.Task(ctx, r.ID)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		r.Expires = t.Expires
	}
	details := rawjson.Object{{Name: string(r.Subject), Value: rawjson.Quote(r.ID)}}
	if r.Reason != "" {
		details = details.With("reason", rawjson.Quote(r.Reason))
	}
	return s.recorded(by, "revoke", details, func() error { return s.app.Store.Revoke(ctx, r) })
}

// Unrevoke records the lifting of a revocation and lifts it, or returns [store.ErrNotFound].
func (s *Snapshot) Unrevoke(ctx context.Context, by ambit.Caller, subject state.Subject, id string) error {
	details := rawjson.Object{{Name: string(subject), Value: rawjson.Quote(id)}}
	return s.recorded(by, "revoke/undo", details, func() error { return s.app.Store.Unrevoke(ctx, subject, id) })
}

// recorded carries out an administrative act once it is in the audit log.
func (s *Snapshot) recorded(by ambit.Caller, action string, details rawjson.Object, act func() error) error {
	finish, err := s.Gate.RecordAction(by, action, details)
	if err != nil {
		return err
	}
	err = act()
	finish(err)
	return err
}

// CheckKnown looks for signs that a revocation's id is mistyped. The error is
// [store.ErrNotFound] for a task that is not listed. A person or agent that
// the config does not name gets only a warning, as it may come from an issuer.
func (s *Snapshot) CheckKnown(ctx context.Context, r state.Revocation) (warning string, err error) {
	known, key := slices.Collect(maps.Keys(s.Config.Principals)), "principals"
	switch r.Subject {
	case state.SubjectTask:
		_, err := s.app.Store.Task(ctx, r.ID)
		return "", err
	case state.SubjectAgent:
		known, key = slices.Collect(maps.Keys(s.Config.Agents)), "agents"
	}
	if slices.Contains(known, r.ID) {
		return "", nil
	}
	return fmt.Sprintf("%s %q is not in `%s`%s: it must be spelled as in the audit log", r.Subject, r.ID, key, source.Suggest(r.ID, known)), nil
}

// Operator is who runs an administrative command, for the record.
func (s *Snapshot) Operator() ambit.Caller {
	name := s.Config.User
	if account, err := user.Current(); name == "" && err == nil {
		name = account.Username
	}
	return ambit.Caller{Principal: cmp.Or(name, "operator")}
}
