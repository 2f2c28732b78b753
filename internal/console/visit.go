package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/store"
)

// A visit is one request. Its exported fields and methods are what every template can read.
type visit struct {
	*Console
	*app.Snapshot
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	// Person is zero until the session has been checked.
	Person ambit.Caller
	Admin  bool
	// Notices are shown above the page.
	Notices []string

	approvable map[string]bool
}

// signedIn lets a page be seen by a person with a session. Revocations and roles are read anew each time.
func signedIn(serve page) page {
	return func(v *visit) error {
		ticket, err := v.app.Store.Ticket(v.ctx, store.SessionTicket, v.cookie(sessionCookie))
		if errors.Is(err, store.ErrNotFound) {
			return v.toSignIn()
		} else if err != nil {
			return err
		}
		person := personOf(ticket)
		if err := v.admit(person); err != nil {
			return err
		}
		roles, err := v.Gate.RolesOf(v.ctx, person)
		if err != nil {
			v.app.Log.Warn("the console cannot read a person's roles", "error", err)
			v.Notices = append(v.Notices, "Your roles cannot be read just now, so nothing that needs one is shown.")
		}
		// An issuer's user may happen to have the local user's name.
		local := ticket.Issuer == "" && person.Principal == v.Config.User
		v.Person = person
		v.Admin = local || slices.ContainsFunc(roles, func(role string) bool { return slices.Contains(v.Config.Console.Admins, role) })
		return serve(v)
	}
}

func personOf(t store.Ticket) ambit.Caller {
	return ambit.Caller{Principal: t.Principal, Roles: t.Roles, Claims: t.Claims}
}

func (v *visit) admit(person ambit.Caller) error {
	switch denial := v.Gate.Admit(v.ctx, person); {
	case denial == nil:
		return nil
	case denial.Code == ambit.CodeRevoked:
		return problem{http.StatusForbidden, "Your access was revoked. An administrator can restore it."}
	default:
		return denial
	}
}

func adminOnly(serve page) page {
	return func(v *visit) error {
		if !v.Admin {
			return problem{http.StatusForbidden, "This page is for administrators: people with a role in console.admins."}
		}
		return serve(v)
	}
}

// sees reports whether the person may see what belongs to a principal.
func (v *visit) sees(principal string) bool { return v.Admin || principal == v.Person.Principal }

// whose is the principal that a list is limited to. For an administrator it may be empty, meaning everyone.
func (v *visit) whose() string {
	if v.Admin {
		return v.Field("person")
	}
	return v.Person.Principal
}

// Field returns a value from the query or the form.
func (v *visit) Field(name string) string { return strings.TrimSpace(v.r.Form.Get(name)) }

// With returns this page's address with some fields changed, given as names
// and values. It goes back to the first page unless told otherwise.
func (v *visit) With(pairs ...string) string {
	query := v.r.URL.Query()
	query.Del("before")
	query.Del("page")
	return link(v.r.URL.EscapedPath(), query, pairs...)
}

func link(path string, query url.Values, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// A problem is an error that the person is told in full.
type problem struct {
	Status  int
	Message string
}

func (p problem) Error() string { return p.Message }

// errNotFound is also the answer for what belongs to someone else.
var errNotFound = problem{http.StatusNotFound, "There is nothing here that you can see. It may have been cleared."}

func (v *visit) fail(err error) {
	p, ok := errors.AsType[problem](err)
	switch {
	case ok:
	case errors.Is(err, store.ErrNotFound):
		p = errNotFound
	case v.ctx.Err() != nil:
		return
	default:
		v.app.Log.Error("a console page failed", "page", v.r.Pattern, "error", err)
		p = problem{http.StatusServiceUnavailable, "The console cannot do this just now. The gateway's log says why."}
	}
	if err := v.render(p.Status, "problem", http.StatusText(p.Status), p); err != nil {
		http.Error(v.w, p.Message, p.Status)
	}
}
