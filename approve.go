package ambit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/state"
)

// Approve records a person's answer to a request for approval, such as a
// [Denial.Pending], and stores it. A yes lets that same call through once, within
// ten minutes. Of many who answer at once, all but one get [state.ErrNotPending].
func (g *Gate) Approve(ctx context.Context, approver Caller, a *state.Approval, allow bool) error {
	action, status := "approvals/deny", state.Denied
	if allow {
		action, status = "approvals/allow", state.Allowed
	}
	details := rawjson.Object{
		{Name: "approval", Value: rawjson.Quote(a.ID)}, {Name: "tool", Value: rawjson.Quote(a.Tool)}, {Name: "for", Value: rawjson.Quote(a.Principal)},
	}
	if err := g.MayApprove(ctx, approver, a); err != nil {
		f := deny(ToolGate, CodeCeiling, "%s", sentence(err.Error())).by("approvers")
		f.Approval = a.ID
		g.recordDenial(approver, Call{Door: audit.AdminDoor, Method: action, Arguments: details}, f)
		return err
	}
	finish, err := g.RecordAction(approver, action, details)
	if err != nil {
		return err
	}
	err = g.cfg.State.Update(ctx, a.Principal, func(tx state.Tx) error {
		stored, err := tx.Approval(a.Binding)
		now := g.cfg.Now()
		switch {
		case err != nil:
			return err
		case stored == nil || stored.ID != a.ID:
			return fmt.Errorf("approval %s is %w: it was used, or has expired", a.ID, state.ErrNotPending)
		case stored.Status != state.Pending:
			return fmt.Errorf("approval %s is %w: it was %s", a.ID, state.ErrNotPending, stored.Status)
		case !now.Before(stored.Expires):
			return fmt.Errorf("approval %s is %w: it has expired", a.ID, state.ErrNotPending)
		}
		stored.Status, stored.DecidedBy, stored.Decided, stored.Expires = status, approver.Principal, now, now.Add(approvalLife)
		return tx.PutApproval(stored)
	})
	finish(err)
	return err
}

// MayApprove returns why the caller may not decide an approval, or nil. With no
// approvers named, only the principal may. Otherwise it takes someone else, who
// holds one of those roles now.
func (g *Gate) MayApprove(ctx context.Context, approver Caller, a *state.Approval) error {
	if !approver.IsPerson() {
		return errors.New("only a person can approve: not an agent, and not a task token")
	}
	if f := g.admit(ctx, &approver); f != nil {
		return errors.New(f.reason())
	}
	if len(a.Approvers) == 0 {
		if approver.Principal != a.Principal {
			return fmt.Errorf("only %s can approve this call", a.Principal)
		}
		return nil
	}
	if approver.Principal == a.Principal {
		return errors.New("this call needs someone else's approval: you cannot approve your own")
	}
	roles, err := g.RolesOf(ctx, approver)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(a.Approvers, func(role string) bool { return slices.Contains(roles, role) }) {
		return fmt.Errorf("approving this call takes one of these roles: %s", strings.Join(a.Approvers, ", "))
	}
	return nil
}
