package console

import (
	"net/http"
	"slices"

	"github.com/ambit-gate/ambit/state"
)

// revocation reads the form of a revocation or of its undoing. Anyone but an administrator may name only their own task.
func (v *visit) revocation() (state.Revocation, error) {
	r := state.Revocation{Subject: state.Subject(v.Field("subject")), ID: v.Field("id"), Reason: v.Field("reason")}
	if err := r.Check(); err != nil {
		return r, problem{http.StatusBadRequest, "Say which task, agent or person."}
	}
	if v.Admin {
		return r, nil
	}
	if r.Subject != state.SubjectTask {
		return r, problem{http.StatusForbidden, "Only an administrator can revoke or restore an agent or a person."}
	}
	_, err := v.ownTask(r.ID)
	return r, err
}

func revoke(v *visit) error {
	r, err := v.revocation()
	if err != nil {
		return err
	}
	if r.Subject == state.SubjectUser && r.ID == v.Person.Principal {
		return problem{http.StatusBadRequest, "Revoking yourself would shut you out of the console. If you mean it, run `ambit revoke --user`."}
	}
	if err := v.Revoke(v.ctx, v.Person, r); err != nil {
		return err
	}
	return v.back()
}

// mayRestore keeps a person from undoing what an administrator, or on_deny, did to their task.
func (v *visit) mayRestore(r *state.Revocation) bool {
	return v.Admin || r.Subject == state.SubjectTask && r.By == v.Person.Principal
}

func restore(v *visit) error {
	r, err := v.revocation()
	if err != nil {
		return err
	}
	revocations, err := v.app.Store.Revocations(v.ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(revocations, func(stored state.Revocation) bool { return stored.Subject == r.Subject && stored.ID == r.ID })
	if i < 0 {
		return v.back()
	}
	if !v.mayRestore(&revocations[i]) {
		return problem{http.StatusForbidden, "You did not revoke this task, so only an administrator can restore it."}
	}
	if err := v.Unrevoke(v.ctx, v.Person, r.Subject, r.ID); err != nil {
		return err
	}
	return v.back()
}

// back returns to the page that had the form.
func (v *visit) back() error {
	if from := v.r.Referer(); from != "" {
		return v.redirect(ownPage(from))
	}
	return v.redirect(Path + "/tasks")
}
