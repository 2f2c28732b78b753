package app

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/task"
)

// ErrOtherRequest reports a task's id that another request already has.
var ErrOtherRequest = errors.New("this task was started by a different request")

// StartTask starts a task and lists it in the store. If request, a digest of what
// was asked, is not empty, a repeat with the same r.ID gets the same token, in any process.
func (s *Snapshot) StartTask(ctx context.Context, caller ambit.Caller, r ambit.TaskRequest, request string) (string, *task.Task, error) {
	if err := s.Config.CheckScope(r.Scope); err != nil {
		return "", nil, ConfigError(fmt.Errorf("scope: %w", err))
	}
	if request != "" {
		first, err := s.app.Store.Task(ctx, r.ID)
		if err == nil {
			return s.startAgain(ctx, caller, r, request, first)
		} else if !errors.Is(err, store.ErrNotFound) {
			return "", nil, err
		}
	}
	token, t, err := s.Gate.StartTask(ctx, caller, r)
	if errors.Is(err, ambit.ErrTTL) || errors.Is(err, task.ErrInvalid) {
		return "", nil, ConfigError(err)
	}
	if err != nil || s.app == nil { // A detached snapshot lists nothing.
		return token, t, err
	}
	rules, err := r.Scope.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	first, err := s.app.Store.AddTask(ctx, store.Task{
		ID: t.ID, Principal: t.Principal, Chain: t.Agents(), Description: r.Scope.Description(),
		Scope: rules, Issued: t.Issued, Expires: t.Ends(), Request: request,
	})
	if err != nil {
		return "", nil, err
	}
	if request != "" && (first.Request != request || !first.Issued.Equal(t.Issued)) {
		// Another request got there first, and this token is never handed out.
		return s.startAgain(ctx, caller, r, request, first)
	}
	return token, t, nil
}

func (s *Snapshot) startAgain(ctx context.Context, caller ambit.Caller, r ambit.TaskRequest, request string, first store.Task) (string, *task.Task, error) {
	if first.Request != request {
		return "", nil, ErrOtherRequest
	}
	r.Issued = first.Issued
	token, t, err := s.Gate.StartTask(ctx, caller, r)
	if err == nil && t.Ends().After(first.Expires) {
		// It would outlive its own revocation and counters.
		return "", nil, fmt.Errorf("%w: tasks.max_ttl has changed since", ErrOtherRequest)
	}
	return token, t, err
}

// TaskIDFor is the id of the task that a caller starts under a key of their own choice.
// No other person or chain can arrive at it.
func (a *App) TaskIDFor(caller *ambit.Caller, key string) string {
	mac := hmac.New(sha256.New, a.Keys.Derive("idempotency"))
	fmt.Fprintf(mac, "%q %q", doorway.Identity(caller), key)
	return strings.ToLower(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(mac.Sum(nil)[:16]))
}

// An Issued is a token as it is handed out.
type Issued struct {
	ID      string    `json:"id"`
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// Describe adds a token's id and expiry to it.
func Describe(token string) (*Issued, error) {
	t, err := task.Inspect(token)
	if err != nil {
		return nil, err
	}
	return &Issued{t.ID, token, t.Expires()}, nil
}
