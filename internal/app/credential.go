package app

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/task"
)

// A Credential is who a request's bearer token says is calling.
type Credential struct {
	Caller ambit.Caller
	// Bearer and Issuer are the person's own token and its source, if that is what came.
	Bearer, Issuer string
	// Expires is zero for the local caller.
	Expires time.Time
	// Local is set where every request runs as WHO. Such a request never approves or administers.
	Local bool

	// taskToken is the bearer, if that was a task's.
	taskToken string
}

var errNoToken = errors.New("the request has no bearer token")

// Authenticate checks a request's bearer token. It calls covered, for what a
// signed call must cover, only if the token is one. An error goes to [Snapshot.Challenge].
func (s *Snapshot) Authenticate(ctx context.Context, h http.Header, covered func() task.Request) (*Credential, error) {
	bearer, err := BearerOf(h)
	if local := s.app.Local; local != nil {
		if !task.IsToken(bearer) {
			return local, nil
		}
		// A task token narrows the local caller, and never replaces it.
		return s.present(ctx, *local, bearer, covered)
	}
	if err != nil {
		return nil, err
	}
	if task.IsToken(bearer) {
		return s.present(ctx, Credential{}, bearer, covered)
	}
	if s.Verifier == nil {
		return nil, errors.New("the bearer is not a task token, and no issuer is configured")
	}
	id, err := s.Verifier.Verify(ctx, bearer)
	if err != nil {
		return nil, err
	}
	return &Credential{Caller: ambit.Identified(id), Bearer: bearer, Issuer: id.Issuer, Expires: id.Expires}, nil
}

// BearerOf returns the token in a request's one Authorization header.
func BearerOf(h http.Header) (string, error) {
	values := h["Authorization"]
	if len(values) > 1 {
		return "", errors.New("the request has more than one Authorization header")
	}
	if len(values) == 1 {
		if scheme, token, _ := strings.Cut(values[0], " "); strings.EqualFold(scheme, "Bearer") && token != "" {
			return strings.TrimSpace(token), nil
		}
	}
	return "", errNoToken
}

func (s *Snapshot) present(ctx context.Context, c Credential, token string, covered func() task.Request) (_ *Credential, err error) {
	if c.Caller, err = s.Gate.Present(ctx, c.Caller, token, coveredBy(token, covered)); err != nil {
		return nil, err
	}
	if c.taskToken = token; c.Caller.Task != nil {
		c.Expires = c.Caller.Task.Expires()
	}
	return &c, nil
}

func coveredBy(token string, covered func() task.Request) task.Request {
	if !task.IsSigned(token) {
		return task.Request{}
	}
	return covered()
}

// Narrow adds what rides beside a credential, in headers or in _meta: a task
// token, then asserted hops. Whatever cannot be read denies the caller.
func (s *Snapshot) Narrow(ctx context.Context, c *Credential, h http.Header, meta rawjson.Object, covered func() task.Request) ambit.Caller {
	caller := c.Caller
	tokens := h[wire.HeaderTask]
	if raw := meta.Get(wire.MetaTask); raw != nil {
		// A value that is no string becomes a token that is not valid.
		token, _ := rawjson.Text(raw)
		tokens = append(slices.Clip(tokens), token)
	}
	for i, token := range tokens {
		if token == "" || token != c.taskToken && !slices.Contains(tokens[:i], token) {
			caller, _ = s.Gate.Present(ctx, caller, token, coveredBy(token, covered))
		}
	}
	if values := h[wire.HeaderChain]; values != nil {
		agents, err := identity.ParseChain(strings.Join(values, ","))
		caller = caller.Unreadable(err).Asserting(agents...)
	}
	if raw := meta.Get(wire.MetaChain); raw != nil {
		agents, err := identity.ParseChainJSON(raw)
		caller = caller.Unreadable(err).Asserting(agents...)
	}
	return caller
}

// Identity is who owns what a caller makes, such as a session. It survives a refresh of their token.
func Identity(c *ambit.Caller) string {
	id := make([]byte, 0, 128)
	add := func(part string) { id = append(append(strconv.AppendInt(id, int64(len(part)), 10), ':'), part...) }
	add(c.Principal)
	for _, hop := range c.Chain {
		add(hop.Agent)
	}
	if t := c.Task; t != nil {
		id = append(id, '/')
		add(t.ID)
		add(t.Blocks[len(t.Blocks)-1].Key)
	}
	return string(id)
}
