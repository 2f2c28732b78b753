package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/task"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	headerPartialBody = "X-Envoy-Auth-Partial-Body"
	headerRemove      = "X-Envoy-Auth-Headers-To-Remove"
)

// A check is Envoy's copy of a request that is on its way to an MCP server.
type check struct {
	*app.Snapshot
	doorway.Body
	credential *app.Credential
}

// An attempt is one use of a tool, prompt or resource that a request makes.
type attempt struct {
	caller ambit.Caller
	call   ambit.Call
}

// forward answers by Envoy's ext_authz contract: 200 lets the request through,
// and any other answer goes to the client in its place.
func (a *api) forward(w http.ResponseWriter, r *http.Request) {
	asked := a.newRequest(w, r)
	defer asked.leave()
	c := &check{Snapshot: asked.Snapshot}
	c.Body = doorway.Body{Request: r, Limit: int64(c.Config.Limits.MessageSize)}
	var err error
	if c.credential, err = c.Authenticate(r.Context(), r.Header, c.Covered); err != nil {
		c.Limit = app.StrangerBodyLimit
		status, message := c.TurnAway(w.Header(), r, err, door, c.Covered)
		c.refuse(w, status, wire.CodeDenied, message, nil)
		return
	}
	wire.Attribute(r, c.credential.Caller.Principal)
	if err := asked.enter(c.credential.Caller.Principal, c.Config.Limits.RequestsPerPrincipal); err != nil {
		c.refuse(w, http.StatusTooManyRequests, wire.CodeDenied, err.Error(), nil)
		return
	}
	attempts, err := c.attempts()
	if err == nil {
		err = c.authorize(attempts)
	}
	if denial, ok := errors.AsType[*ambit.Denial](err); ok {
		data, _ := json.Marshal(denial, jsontext.AllowInvalidUTF8(true))
		c.refuse(w, http.StatusForbidden, wire.CodeDenied, denial.Error(), data)
		return
	}
	if err != nil {
		covered := c.Covered()
		c.Gate.Refuse(c.credential.Caller, ambit.Call{Door: door, Method: covered.Method, Name: covered.Name}, err)
		status, code := statusOf(err)
		c.refuse(w, status, code, err.Error(), nil)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set(headerRemove, strings.Join(c.headersToRemove(), ","))
	w.WriteHeader(http.StatusOK)
}

func statusOf(err error) (status, code int) {
	switch {
	case errors.Is(err, wire.ErrTooLarge):
		return http.StatusRequestEntityTooLarge, wire.CodeInvalidRequest
	case errors.Is(err, wire.ErrNoRoom):
		return http.StatusTooManyRequests, wire.CodeInvalidRequest
	case errors.Is(err, wire.ErrSyntax):
		return http.StatusBadRequest, wire.CodeParse
	case errors.Is(err, wire.ErrHeaderMismatch):
		return http.StatusBadRequest, wire.CodeHeaderMismatch
	}
	return http.StatusBadRequest, wire.CodeInvalidRequest
}

func (c *check) refuse(w http.ResponseWriter, status, code int, message string, data jsontext.Value) {
	var id jsontext.Value
	if len(c.Messages) == 1 && !c.Batch {
		id = c.Messages[0].ID
	}
	writeJSON(w, status, jsontext.Value(wire.Error(id, code, message, data).Append(nil)))
}

func (c *check) headersToRemove() []string {
	names := []string{strings.ToLower(wire.HeaderChain), strings.ToLower(wire.HeaderTask)}
	for name := range c.Request.Header {
		if strings.HasPrefix(name, "Ambit-") {
			names = append(names, strings.ToLower(name))
		}
	}
	// Only a person's own token has a Bearer: a task token never goes on.
	if !c.Config.API.KeepAuthorization || c.credential.Bearer == "" {
		names = append(names, "authorization")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// attempts returns what the request would use. The error is a denial if its caller is not admitted.
func (c *check) attempts() (attempts []attempt, err error) {
	r := c.Request
	if slices.ContainsFunc(r.Header[headerPartialBody], func(partial string) bool { return partial != "false" }) {
		return nil, fmt.Errorf("%w: the proxy sent only a part of the body (with_request_body.max_request_bytes)", wire.ErrTooLarge)
	}
	switch {
	case r.Header["Upgrade"] != nil:
		return nil, errors.New("what follows an upgrade cannot be judged")
	case r.Method == http.MethodPost:
	case (r.Method == http.MethodGet || r.Method == http.MethodDelete) && r.ContentLength == 0:
		return nil, c.admit(c.callerOf(nil), r.Method)
	default:
		return nil, errors.New("an MCP request is a POST, or a GET or DELETE with no body")
	}
	if r.ContentLength == 0 {
		return nil, errors.New("the request has no body: the proxy must send it (with_request_body)")
	}
	if err := errors.Join(checkPlainJSON(r.Header), c.Read()); err != nil {
		return nil, err
	}
	for _, in := range c.Messages {
		if in.Err != nil {
			return nil, in.Err
		}
		subjects, err := subjectsOf(r.Header, in.Message)
		if err != nil {
			return nil, err
		}
		caller := c.callerOf(in.Meta())
		if len(subjects) == 0 {
			if err := c.admit(caller, in.Method); err != nil {
				return nil, err
			}
		}
		for _, subject := range subjects {
			attempts = append(attempts, attempt{caller, callOf(c.Snapshot, in.Method, subject)})
		}
	}
	if len(attempts) > wire.MaxBatch {
		return nil, fmt.Errorf("one request may name at most %d things", wire.MaxBatch)
	}
	return attempts, nil
}

func (c *check) callerOf(meta rawjson.Object) ambit.Caller {
	return c.Narrow(c.Request.Context(), c.credential, c.Request.Header, meta, c.Covered)
}

func (c *check) admit(caller ambit.Caller, method string) error {
	return admit(c.Request.Context(), c.Gate, caller, method)
}

// authorize allows every attempt or none. Several are tried first, so that a plain denial of one spends nothing.
func (c *check) authorize(attempts []attempt) error {
	ctx := c.Request.Context()
	if len(attempts) > 1 {
		denied := func(a attempt) bool { return !c.Gate.Explain(ctx, a.caller, a.call).Allowed() }
		if i := slices.IndexFunc(attempts, denied); i > 0 {
			attempts[0], attempts[i] = attempts[i], attempts[0]
		}
	}
	for _, a := range attempts {
		if d := c.AuthorizeTraced(ctx, c.Request.Header, a.caller, a.call); !d.Allowed() {
			return d.Denial
		}
	}
	return nil
}

// subjectsOf returns what a message names, which may be nothing, or why it cannot pass.
func subjectsOf(h http.Header, m *wire.Message) ([]doorway.Subject, error) {
	if err := errors.Join(doorway.CheckKeys(m), wire.CheckMirrors(h, m)); err != nil {
		return nil, err
	}
	if token, _ := m.Meta().Text(wire.MetaTask); token != "" && !task.IsSigned(token) {
		return nil, fmt.Errorf("the proxy cannot keep a token in _meta from the server: send it as the bearer, or in the %s header", wire.HeaderTask)
	}
	switch {
	case m.IsResponse():
		return nil, nil
	case m.IsNotification() != isNotification(m.Method):
		return nil, errors.New("a request needs an id, and a notification has none")
	case needsOnlyAdmission(m.Method):
		return nil, nil
	case m.Method == "subscriptions/listen":
		return subscribedIn(m)
	case kindsFor(m.Method) == nil:
		return nil, fmt.Errorf("method %.64q is not supported", m.Method)
	}
	subject, err := doorway.SubjectOf(m)
	return []doorway.Subject{subject}, err
}

func subscribedIn(m *wire.Message) (subjects []doorway.Subject, err error) {
	const key = "resourceSubscriptions"
	wanted, err := optionalObject(m.Params, "", "notifications", key)
	if err != nil || absent(wanted, key) {
		return nil, err
	}
	var uris []string
	if json.Unmarshal(wanted.Get(key), &uris) != nil {
		return nil, errors.New(key + " must be a list of strings")
	}
	for _, uri := range uris {
		subjects = append(subjects, doorway.Subject{Kind: policy.Resource, Name: uri})
	}
	return subjects, nil
}
