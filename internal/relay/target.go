package relay

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/task"
)

// A target is a configured upstream and its connections.
type target struct {
	*config.Upstream
	*connections
}

// connections outlive a reload that leaves the upstream's settings alone.
type connections struct {
	pool *upstream.Pool
	// late is set while the upstream is known to be slow.
	late atomic.Bool
}

// auth is the caller's own token, for an upstream that is configured to get it or one exchanged for it.
// Outside a call, a delegate on HTTP gets a token that says who asks and allows nothing.
func (x *exchange) auth(t *target) upstream.Auth {
	if agent := t.Credential.Delegate; agent != "" && t.URL != "" && x.caller.Task != nil {
		// If the token cannot be made, neither can a call's, which says why.
		token, _ := x.caller.Narrow(task.Narrowing{Agent: agent, Scope: new(scope.Scope)})
		return upstream.Auth{Bearer: token}
	}
	if !t.PerPerson() {
		return upstream.Auth{}
	}
	c := x.credential
	return upstream.Auth{Bearer: c.Bearer, Issuer: c.Issuer, Principal: c.Caller.Principal, Expires: c.Expires}
}

// reachable returns the upstreams for which the caller has the right kind of credential.
func (x *exchange) reachable() []*target {
	targets := make([]*target, 0, len(x.targets))
	for _, t := range x.targets {
		if !t.PerPerson() || x.credential.Bearer != "" {
			targets = append(targets, t)
		}
	}
	return targets
}

// conn is the client's connection to an upstream.
func (x *exchange) conn(t *target) *upstream.Conn {
	if x.session == nil {
		return t.pool.Conn(x.client)
	}
	client := *x.client
	client.Peer = x.session.peer.facing(t)
	return t.pool.Conn(&client)
}

// claim returns a context under which a large reply takes room, to be released when it has been passed on.
func (x *exchange) claim(ctx context.Context) *upstream.Claim {
	return upstream.NewClaim(ctx, x.replies, x.credential.Caller.Principal)
}

// send passes a message to an upstream, and waits for its reply.
func (x *exchange) send(ctx context.Context, t *target, r *upstream.Request) (*wire.Message, error) {
	r.Peer, r.Header = x.peer.facing(t), x.header
	if x.session == nil {
		r.Owner = doorway.Identity(&x.caller)
	}
	if r.Auth.Bearer == "" {
		r.Auth = x.auth(t)
	}
	if x.g.app.Tracer != nil {
		x.passSpan(ctx, r)
	}
	return x.conn(t).Do(ctx, r)
}

// failure is the answer to a request that an upstream did not answer, and its
// outcome. The cause may quote the server's stderr or address, so only the
// operator is told it.
func (x *exchange) failure(ctx context.Context, t *target, err error) (*wire.Message, string) {
	switch {
	case ctx.Err() != nil:
		return x.fail(wire.CodeInternal, "the request was cancelled"), audit.StatusCancelled
	case errors.Is(err, upstream.ErrTimeout):
		return x.fail(wire.CodeInternal, "upstream %s timed out; the call was cancelled, but may have had an effect", t.Name), audit.StatusTimeout
	case errors.Is(err, wire.ErrTooLarge):
		return x.fail(wire.CodeInternal, "the reply of upstream %s is over the limit of %d bytes (limits.message_size)",
			t.Name, x.Config.Limits.MessageSize), audit.StatusFailed
	}
	x.g.log.Warn("an upstream failed", "upstream", t.Name, "method", x.msg.Method, "error", err)
	if refusal, ok := errors.AsType[*upstream.ServerError](err); ok {
		return &wire.Message{ID: x.msg.ID, Error: refusal.Reply.Error}, audit.StatusFailed
	}
	if errors.Is(err, upstream.ErrFull) {
		return x.busy("connections to upstream " + t.Name + " (max_connections)"), audit.StatusFailed
	}
	return x.fail(wire.CodeInternal, "upstream %s is unavailable; the gateway's log says why", t.Name), audit.StatusFailed
}
