package app

import (
	"context"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/state"
)

// DecideApproval records a person's answer and stores it, if the gate lets them give one.
func (s *Snapshot) DecideApproval(ctx context.Context, by ambit.Caller, id string, allow bool) error {
	approval, err := s.app.Store.ApprovalByID(ctx, id)
	if err != nil {
		return err
	}
	if err := s.Gate.MayApprove(ctx, by, &approval); err != nil {
		return err
	}
	action, status := "approvals/deny", state.Denied
	if allow {
		action, status = "approvals/allow", state.Allowed
	}
	return s.recorded(by, action, rawjson.Object{{Name: "approval", Value: rawjson.Quote(id)}}, func() error {
		_, err := s.app.Store.DecideApproval(ctx, id, status, by.Principal, time.Now())
		return err
	})
}
