package ambit

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/state"
)

// Limits on approvals.
const (
	approvalLife = 10 * time.Minute
	// maxUnanswered is how many requests a principal's agents may put to people
	// within approvalLife without getting a yes.
	maxUnanswered = 10
	// maxApprovalSize bounds the arguments, which the approver must be able to read whole.
	maxApprovalSize = 1 << 20
)

func needsApproval(r *ruling, format string, args ...any) *finding {
	f := deny(TaskGate, CodeApprovalRequired, format, args...).by(r.Ask.Rule)
	f.Agent, f.detail = r.agent, r.Ask.Reason
	return f
}

// approve uses up the approvals that the rulings ask for, if every one has been
// given. Otherwise it requests what is missing, and returns what the call waits for.
func (d *Decision) approve(tx state.Tx, rulings []ruling) (waiting *finding, err error) {
	var given []*state.Approval
	var forHost *finding
	for _, r := range rulings {
		if !r.asks() {
			continue
		}
		if d.call.HostAsks && len(r.Ask.Approvers) == 0 {
			forHost = needsApproval(&r, "%s", sentence(r.Ask.Reason))
			continue
		}
		approval, f, err := d.approvalFor(tx, &r)
		if err != nil {
			return nil, err
		}
		if f == nil {
			given = append(given, approval)
		} else if waiting == nil {
			waiting = f
		}
	}
	if waiting != nil {
		return waiting, nil
	}
	for _, approval := range given {
		approval.Status = state.Used
		if err := tx.PutApproval(approval); err != nil {
			return nil, err
		}
		d.approval = approval.ID
	}
	d.Ask = forHost != nil
	return forHost, nil
}

// approvalFor returns the given approval for a ruling, or else why the call cannot run yet.
func (d *Decision) approvalFor(tx state.Tx, r *ruling) (*state.Approval, *finding, error) {
	if d.call.Arguments.Size() > maxApprovalSize {
		return nil, needsApproval(r, "This call needs approval, but its arguments are over %d bytes, too long to review. %s", maxApprovalSize, carryOn), nil
	}
	binding := d.bind(r)
	approval, err := tx.Approval(binding)
	if err != nil {
		return nil, nil, err
	}
	if approval == nil || approval.Status == state.Used || !d.started.Before(approval.Expires) {
		if d.dry() {
			return nil, needsApproval(r, "This call needs a person's approval: %s", sentence(r.Ask.Reason)), nil
		}
		if approval, err = d.request(tx, r, binding); approval == nil {
			return nil, needsApproval(r, "This call needs approval, but too many requests are unanswered or refused. Stop asking, and tell the user."), err
		}
	}
	f := needsApproval(r, "This call needs a person's approval, which was requested as %s. Tell the user, and once it is given repeat the call unchanged.", approval.ID)
	switch approval.Status {
	case state.Pending:
		f.Pending = approval
	case state.Allowed:
		return approval, nil, nil
	case state.Denied:
		f = needsApproval(r, "A person refused this call. Do not repeat it: tell the user.")
	}
	f.Approval = approval.ID
	return nil, f, nil
}

// request stores a pending approval. It returns nil if the principal's agents have asked too often.
func (d *Decision) request(tx state.Tx, r *ruling, binding string) (*state.Approval, error) {
	unanswered, err := tx.Requested(d.caller.Principal, d.started.Add(-approvalLife))
	if err != nil || unanswered >= maxUnanswered {
		return nil, err
	}
	approval := &state.Approval{
		ID: audit.NewID(), Binding: binding, Status: state.Pending,
		Principal: d.caller.Principal, Task: d.caller.TaskID(), Chain: d.caller.Agents(),
		Tool: d.call.Name, Arguments: d.call.Arguments.JSON(),
		Reason: r.Ask.Reason, Approvers: r.Ask.Approvers,
		Requested: d.started, Expires: d.started.Add(approvalLife),
	}
	if err := tx.PutApproval(approval); err != nil {
		return nil, err
	}
	return approval, nil
}

// bind digests everything that an approval is for.
func (d *Decision) bind(r *ruling) string {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %q %q %q %q %q %q %q\n", d.caller.Principal, d.caller.TaskID(), d.caller.Agents(),
		r.kind, r.name, r.Ask.Entry, r.Ask.Approvers, d.call.Upstream, d.call.Name)
	if d.call.Local != nil {
		fmt.Fprintf(h, "%q\n", d.call.Local.Cwd)
	}
	h.Write(d.call.Arguments.Canonical())
	return hex.EncodeToString(h.Sum(nil))
}
