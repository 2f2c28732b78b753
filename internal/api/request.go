package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/tally"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/task"
)

// excessRead is how far past its limit a body is read and dropped.
const excessRead = 4 << 20

// A request is one to an endpoint, with the configuration that it began with.
type request struct {
	*app.Snapshot
	http  *http.Request
	reply http.Header

	// inFlight counts the request under holder, once its sender is known.
	inFlight *tally.Tally
	holder   *string

	// limit bounds the body, which is read once.
	limit int64
	body  rawjson.Object
	err   error
}

func (r *request) context() context.Context { return r.http.Context() }

// enter counts the request as in flight, before its body is read. mostEach is its sender's share.
func (r *request) enter(holder string, mostEach int) error {
	if !r.inFlight.Take(holder, r.Config.Limits.Requests, mostEach) {
		r.reply.Set("Retry-After", "1")
		return fail(http.StatusTooManyRequests, "too many requests in flight (limits.requests, limits.requests_per_principal): try again shortly")
	}
	r.holder = &holder
	return nil
}

func (r *request) leave() {
	if r.holder != nil {
		r.inFlight.Release(*r.holder)
	}
}

// object returns the body, which must be one JSON object.
func (r *request) object() (rawjson.Object, error) {
	if r.body == nil && r.err == nil {
		r.body, r.err = r.read()
	}
	return r.body, r.err
}

func (r *request) read() (rawjson.Object, error) {
	if err := checkPlainJSON(r.http.Header); err != nil {
		return nil, badRequest(err)
	}
	data, err := wire.ReadBody(r.http, r.limit)
	if errors.Is(err, wire.ErrTooLarge) {
		// A client that is cut off while it writes would never read why.
		_, _ = io.CopyN(io.Discard, r.http.Body, r.limit+excessRead)
		return nil, fail(http.StatusRequestEntityTooLarge, "%v", err)
	} else if errors.Is(err, wire.ErrNoRoom) {
		return nil, fail(http.StatusTooManyRequests, "%v", err)
	}
	var body rawjson.Object
	if err == nil {
		body, err = rawjson.ParseUpTo(bytes.TrimPrefix(data, []byte("\ufeff")), wire.MaxMembers)
	}
	if err != nil {
		return nil, fail(http.StatusBadRequest, "the body cannot be read: %v", err)
	}
	return body, nil
}

func checkPlainJSON(h http.Header) error {
	for _, encoding := range h.Values("Content-Encoding") {
		if encoding != "identity" {
			return errors.New("a compressed body cannot be judged: send it with no Content-Encoding")
		}
	}
	return wire.CheckContentType(h)
}

// covered is what a signed call to an endpoint covers: its path and its whole body.
func (r *request) covered() task.Request {
	covered := task.Request{Method: r.http.Method, Name: r.http.URL.Path}
	if body, err := r.object(); err == nil {
		covered.Arguments = body.JSON()
	}
	return covered
}

// authenticate returns who sent the request, with the task and hops that ride beside their bearer.
func (r *request) authenticate() (*app.Credential, error) {
	credential, err := r.Authenticate(r.context(), r.http.Header, r.covered)
	if err != nil {
		status, message := r.TurnAway(r.reply, r.http, err, door, func() task.Request { return task.Request{Method: r.http.URL.Path} })
		return nil, fail(status, "%s", message)
	}
	wire.Attribute(r.http, credential.Caller.Principal)
	if err := r.enter(credential.Caller.Principal, r.Config.Limits.RequestsPerPrincipal); err != nil {
		return nil, err
	}
	return withCaller(credential, r.Narrow(r.context(), credential, r.http.Header, nil, r.covered)), nil
}

// withCaller returns a copy, since all requests share the local credential.
func withCaller(c *app.Credential, caller ambit.Caller) *app.Credential {
	changed := *c
	changed.Caller = caller
	return &changed
}

// optionalText returns a member that, if it is there, must be a string that is not empty.
func optionalText(o rawjson.Object, path, name string) (string, error) {
	if absent(o, name) {
		return "", nil
	}
	return requiredText(o, path, name)
}

func requiredText(o rawjson.Object, path, name string) (string, error) {
	text, _ := o.Text(name)
	if text == "" {
		return "", fmt.Errorf("%s%s must be a string that is not empty", path, name)
	}
	return text, nil
}

// optionalObject returns a member that, if it is there, must be an object. read are the keys that matter in it.
func optionalObject(o rawjson.Object, path, name string, read ...string) (rawjson.Object, error) {
	member := o.Object(name)
	if member == nil && !absent(o, name) {
		return nil, fmt.Errorf("%s%s must be an object", path, name)
	}
	return member, member.CheckCase(read...)
}

func absent(o rawjson.Object, name string) bool {
	kind := o.Get(name).Kind()
	return kind == 0 || kind == 'n'
}
