// Package doorway is what every door that speaks MCP does alike: it reads what
// rides beside a credential, and ties the rounds of one call together.
package doorway

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/task"
)

// ErrNoToken reports a request that has no bearer token.
var ErrNoToken = errors.New("the request has no bearer token")

// Bearer returns a request's bearer token.
func Bearer(h http.Header) (string, error) {
	values := h["Authorization"]
	if len(values) > 1 {
		return "", errors.New("the request has more than one Authorization header")
	}
	if len(values) == 1 {
		if scheme, token, _ := strings.Cut(values[0], " "); strings.EqualFold(scheme, "Bearer") && token != "" {
			return strings.TrimSpace(token), nil
		}
	}
	return "", ErrNoToken
}

// Present is [ambit.Gate.Present]. It calls covered only if the token is a signed call.
func Present(ctx context.Context, gate *ambit.Gate, caller ambit.Caller, token string, covered func() task.Request) (ambit.Caller, error) {
	var request task.Request
	if task.IsSigned(token) {
		request = covered()
	}
	return gate.Present(ctx, caller, token, request)
}

// Narrow adds what rides beside a credential, in headers or in _meta: a task
// token, then asserted hops. Whatever cannot be read denies the caller. If the
// credential was itself a task token, presented is that token.
func Narrow(ctx context.Context, gate *ambit.Gate, caller ambit.Caller, presented string, h http.Header, meta rawjson.Object, covered func() task.Request) ambit.Caller {
	tokens := h[wire.HeaderTask]
	if raw := meta.Get(wire.MetaTask); raw != nil {
		// A value that is no string becomes a token that is not valid.
		token, _ := rawjson.Text(raw)
		tokens = append(slices.Clip(tokens), token)
	}
	for i, token := range tokens {
		if token == "" || token != presented && !slices.Contains(tokens[:i], token) {
			caller, _ = Present(ctx, gate, caller, token, covered)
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
