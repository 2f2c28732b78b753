package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/task"
)

// An asker is who sent an evaluation: an enforcement point, or else a caller who asks about itself.
type asker struct {
	*request
	point string
	self  *app.Credential
}

func askerOf(r *request) (_ *asker, err error) {
	r.limit = int64(r.Config.Limits.MessageSize)
	a := &asker{request: r, point: enforcementPoint(r.Config, r.http.Header)}
	if a.point == "" {
		a.self, err = r.authenticate()
	} else {
		// An enforcement point asks for everyone, so only the whole limit holds it.
		err = r.enter("", r.Config.Limits.Requests)
	}
	return a, err
}

// enforcementPoint names the one whose secret is the bearer, if any.
func enforcementPoint(cfg *config.Config, h http.Header) (name string) {
	bearer, err := doorway.Bearer(h)
	if err != nil {
		return ""
	}
	// Digests are compared, so that the time taken does not tell a secret's length.
	given := sha256.Sum256([]byte(bearer))
	for candidate, secret := range cfg.API.EnforcementPoints {
		if want := sha256.Sum256([]byte(secret)); subtle.ConstantTimeCompare(given[:], want[:]) == 1 {
			name = candidate
		}
	}
	return name
}

// mayAsk refuses a question about someone else, unless an enforcement point put it.
func (a *asker) mayAsk(q *question) error {
	if a.point != "" || q.principal == a.self.Caller.Principal {
		return nil
	}
	err := fail(http.StatusForbidden, "subject.id must be %q: asking about anyone else takes a credential from api.enforcement_points", a.self.Caller.Principal)
	a.Gate.Refuse(a.self.Caller, ambit.Call{Door: door, Method: q.method, Name: q.name}, err)
	return err
}

// caller returns who a question is about. A caller's own hops and task always stay.
func (a *asker) caller(q *question) ambit.Caller {
	covered := func() task.Request {
		return task.Request{Method: q.method, Name: q.signedName(), Arguments: q.arguments.JSON()}
	}
	var caller ambit.Caller
	if agents := agentsFor(a.Config, q); a.point == "" {
		caller = a.Narrow(a.context(), withCaller(a.self, a.self.Caller.Asserting(agents...)), nil, q.beside, covered)
	} else {
		caller = ambit.Caller{Principal: q.principal, Roles: q.roles, Session: "via " + a.point}.Through(agents...)
		caller = a.Narrow(a.context(), &app.Credential{Caller: caller}, a.http.Header, q.beside, covered)
		if t := caller.Task; t != nil {
			// The enforcement point may know nothing of the person but this token.
			caller.Roles, caller.Claims = slices.Concat(q.roles, t.Roles), t.Claims
		}
		if len(q.claims) > 0 {
			caller.Claims = q.claims.JSON()
		}
	}
	if q.subjectType != "identity" && q.subjectType != "user" {
		return caller.Unreadable(fmt.Errorf("subject.type is %.64q, and not identity or user", q.subjectType))
	}
	return caller
}

// signedName is the name that a signed call covers, which for a list or a handshake is none.
func (q *question) signedName() string {
	if q.resourceType == "mcp_server" || q.method == "completion/complete" {
		return ""
	}
	return q.name
}

// agentsFor reads context.agent, which the MCP profile fills with the token's
// client. It is looked up as the gateway would, unless it is an agent's own name.
func agentsFor(cfg *config.Config, q *question) []string {
	agent := q.agent
	if agent == "" {
		return nil
	}
	_, isAgent := cfg.Agents[agent]
	for _, issuer := range cfg.Issuers {
		if len(cfg.Issuers) > 1 && !strings.HasPrefix(q.principal, issuer.Name+":") {
			continue
		}
		// A config that loaded has no fault in this table.
		clients, _ := pattern.NewTable(issuer.Clients)
		if key, mapped, ok := clients.Find(q.agent); ok && (key == q.agent || !isAgent) {
			if agent = mapped; mapped == identity.Person {
				return nil
			}
		}
	}
	return []string{agent}
}
