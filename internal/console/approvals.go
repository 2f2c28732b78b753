package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/state"
)

// A request is an approval as a page shows it.
type request struct{ state.Approval }

// Waiting reports whether it can still be decided.
func (r request) Waiting() bool { return r.Status == state.Pending && time.Now().Before(r.Expires) }

// Standing is how it stands now.
func (r request) Standing() verdictName {
	expired := !time.Now().Before(r.Expires)
	switch {
	case r.Status == state.Denied:
		return verdictName{"denied", "Refused"}
	case r.Status == state.Used:
		return verdictName{"allowed", "Approved and used"}
	case r.Status == state.Allowed && expired:
		return verdictName{"admin", "Approved, never used"}
	case r.Status == state.Allowed:
		return verdictName{"allowed", "Approved"}
	case expired:
		return verdictName{"admin", "Expired"}
	}
	return verdictName{"asked", "Waiting"}
}

// mayApprove asks the gate once for each set of approvers, as each time it reads the person's roles.
func (v *visit) mayApprove(a *state.Approval) bool {
	key := fmt.Sprintf("%t %q", a.Principal == v.Person.Principal, a.Approvers)
	may, known := v.approvable[key]
	if !known {
		if v.approvable == nil {
			v.approvable = map[string]bool{}
		}
		may = v.Gate.MayApprove(v.ctx, v.Person, a) == nil
		v.approvable[key] = may
	}
	return may
}

// waiting returns the requests that wait for this person, and those in their sight that wait for others.
func (v *visit) waiting() (mine, others []request, err error) {
	pending, err := v.app.Store.Approvals(v.ctx, store.ApprovalFilter{Status: state.Pending, Live: true})
	for _, a := range pending {
		if v.mayApprove(&a) {
			mine = append(mine, request{a})
		} else if v.sees(a.Principal) {
			others = append(others, request{a})
		}
	}
	return mine, others, err
}

type approvalsPage struct{ Mine, Others, Past []request }

func showApprovals(v *visit) (err error) {
	var p approvalsPage
	if p.Mine, p.Others, err = v.waiting(); err != nil {
		return err
	}
	// The oldest is the first to expire, and a newcomer moves nothing under the reader's finger.
	slices.Reverse(p.Mine)
	recent, err := v.app.Store.Approvals(v.ctx, store.ApprovalFilter{Principal: v.whose(), Limit: pageSize + len(p.Mine) + len(p.Others)})
	if err != nil {
		return err
	}
	for _, a := range recent {
		if r := (request{a}); !r.Waiting() {
			p.Past = append(p.Past, r)
		}
	}
	return v.show("approvals", "Approvals", p)
}

func (v *visit) request() (request, error) {
	a, err := v.app.Store.ApprovalByID(v.ctx, v.r.PathValue("id"))
	if err == nil && !v.sees(a.Principal) && !v.mayApprove(&a) {
		err = errNotFound
	}
	return request{a}, err
}

type approvalPage struct {
	request
	// Barred is why this person cannot decide.
	Barred string
	// Purpose is the description of the call's task.
	Purpose string
	// Own is set if the person may open the principal's tasks.
	Own bool
}

func showApproval(v *visit) error {
	r, err := v.request()
	if err != nil {
		return err
	}
	p := approvalPage{request: r, Own: v.sees(r.Principal)}
	if err := v.Gate.MayApprove(v.ctx, v.Person, &r.Approval); err != nil {
		p.Barred = err.Error()
	}
	if t, err := v.app.Store.Task(v.ctx, r.Task); err == nil {
		p.Purpose = t.Description
	}
	return v.show("approval", "Approval of "+phrase.Clip(60, r.Tool), p)
}

func decideApproval(v *visit) error {
	r, err := v.request()
	if err != nil {
		return err
	}
	answer := v.Field("answer")
	if answer != "allow" && answer != "deny" {
		return problem{http.StatusBadRequest, "The answer must be allow or deny."}
	}
	switch err := v.DecideApproval(v.ctx, v.Person, r.ID, answer == "allow"); {
	case errors.Is(err, state.ErrNotPending):
		return problem{http.StatusConflict, "Your answer was not taken: this request has expired, or was already decided."}
	case err != nil && !v.mayApprove(&r.Approval):
		return problem{http.StatusForbidden, "You may not decide this request."}
	case err != nil:
		return err
	}
	return v.redirect(Path + "/approvals/" + url.PathEscape(r.ID))
}
