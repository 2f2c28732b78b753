package app

import (
	"context"

	"github.com/ambit-gate/ambit"
)

// DecideApproval records a person's answer and stores it, if the gate lets them give one.
func (s *Snapshot) DecideApproval(ctx context.Context, by ambit.Caller, id string, allow bool) error {
	approval, err := s.app.Store.ApprovalByID(ctx, id)
	if err != nil {
		return err
	}
	return s.Gate.Approve(ctx, by, &approval, allow)
}
