// Package taskview says what a task is and what it has spent, for a person at a terminal.
package taskview

import (
	"context"
	"errors"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

// What a task's status can be.
const (
	Live       = "live"
	Expired    = "expired"
	Revoked    = "revoked"
	Invalid    = "invalid"
	Unverified = "unverified"
)

// A Report describes one task or token. It never holds a signature.
type Report struct {
	ID        string    `json:"id"`
	Principal string    `json:"principal"`
	Roles     []string  `json:"roles,omitempty"`
	Chain     []string  `json:"chain"`
	Issued    time.Time `json:"issued"`
	Expires   time.Time `json:"expires"`
	Key       string    `json:"key,omitempty"`
	Status    string    `json:"status"`
	// Detail says why the status is not live, where that is not plain.
	Detail string `json:"detail,omitempty"`
	// Verified is nil for a task that was looked up by its id.
	Verified *bool        `json:"verified,omitzero"`
	Blocks   []task.Block `json:"blocks"`
	Budgets  []Budget     `json:"budgets,omitempty"`
}

// A Budget is one max_calls or total. Its amounts are exact decimals.
type Budget struct {
	Of       string `json:"of"`
	Tool     string `json:"tool,omitempty"`
	Argument string `json:"argument,omitempty"`
	Per      string `json:"per,omitempty"`
	Spent    string `json:"spent"`
	Limit    string `json:"limit"`
}

func reportOf(t *task.Task) *Report {
	return &Report{
		ID: t.ID, Principal: t.Principal, Roles: t.Roles, Chain: t.Agents(),
		Issued: t.Issued, Expires: t.Expires(), Key: t.KeyID, Blocks: t.Blocks,
	}
}

// OfToken reads a token, and verifies it if a is not nil.
func OfToken(ctx context.Context, a *app.App, token string) (*Report, error) {
	t, err := task.Inspect(token)
	if err != nil {
		return nil, err
	}
	r := reportOf(t)
	r.Verified, r.Status = new(false), Unverified
	switch {
	case task.IsSigned(token):
		r.Detail = "a signed call can be checked only with its request"
	case a == nil:
		r.Detail = "there is no config here, and so no key: name one with -c"
	default:
		if err := verify(a, token); err != nil {
			r.Status, r.Detail = Invalid, err.Error()
			return r, nil
		}
		r.Verified = new(true)
		return r, r.addState(ctx, a, t)
	}
	return r, nil
}

// verify goes by way of a signed call, which a token that requires proof can also make.
func verify(a *app.App, token string) error {
	request, now := task.Request{Method: "task/show"}, time.Now()
	call, err := task.Sign(token, request, now)
	if err == nil {
		_, _, err = task.NewVerifier(a.Keys).Verify(call, request, now)
	}
	if errors.Is(err, task.ErrExpired) {
		return nil
	}
	return err
}

// OfID describes a task as it was started. Blocks that holders added are known only to them.
func OfID(ctx context.Context, a *app.App, id string) (*Report, error) {
	stored, err := a.Store.Task(ctx, id)
	if err != nil {
		return nil, err
	}
	rules, err := scope.Parse(stored.Scope)
	if err != nil {
		return nil, err
	}
	t := AsIssued(stored, rules.WithoutTTL())
	r := reportOf(t)
	return r, r.addState(ctx, a, t)
}

// AsIssued is a task as its first token had it, for asking the gate about. It has no signature, and can make no call.
func AsIssued(t store.Task, rules *scope.Scope) *task.Task {
	return &task.Task{
		ID: t.ID, Principal: t.Principal, Chain: t.Chain, Issued: t.Issued,
		Blocks: []task.Block{{Key: task.FirstKey(t.ID), Scope: rules, Expires: t.Expires}},
	}
}

func (r *Report) addState(ctx context.Context, a *app.App, t *task.Task) (err error) {
	if r.Status, r.Detail, err = status(ctx, a, &store.Task{ID: r.ID, Principal: r.Principal, Chain: r.Chain, Expires: r.Expires}); err != nil {
		return err
	}
	budgets, err := a.Current().Gate.Budgets(ctx, ambit.Caller{}.On(t))
	for _, b := range budgets {
		budget := Budget{Of: b.Of, Tool: b.Tool, Argument: b.Argument, Spent: phrase.Decimal(b.Spent), Limit: phrase.Decimal(b.Most)}
		if b.Per > 0 {
			budget.Per = b.Per.String()
		}
		r.Budgets = append(r.Budgets, budget)
	}
	return err
}

func status(ctx context.Context, a *app.App, t *store.Task) (status, detail string, err error) {
	r, err := a.Store.Revoked(ctx, state.Caller{Principal: t.Principal, Agents: t.Chain, Tasks: []string{t.ID}})
	switch {
	case r != nil:
		return Revoked, r.String(), nil
	case !time.Now().Before(t.Expires):
		return Expired, "", err
	}
	return Live, "", err
}

// A Row is one task in a list.
type Row struct {
	store.Task
	Status string `json:"status"`
}

// List returns the stored tasks, newest first.
func List(ctx context.Context, a *app.App, f store.TaskFilter) ([]Row, error) {
	tasks, err := a.Store.Tasks(ctx, f)
	if err != nil {
		return nil, err
	}
	rows := make([]Row, len(tasks))
	for i, t := range tasks {
		rows[i].Task = t
		if rows[i].Status, _, err = status(ctx, a, &t); err != nil {
			return nil, err
		}
	}
	return rows, nil
}
