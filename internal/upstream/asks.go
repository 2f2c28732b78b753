package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/wire"
)

// maxServerRequests bounds the requests of one link that wait for a client.
const maxServerRequests = 4096

// answerWait is how long a client, and the person behind it, has to answer a server.
func (p *Pool) answerWait() time.Duration { return max(p.config.Timeout, defaultTimeout) }

var errWithdrawn = errors.New("the server cancelled its request")

// A serverRequest is a legacy server's request that waits for the client's answer.
type serverRequest struct {
	id     jsontext.Value
	from   *exchange
	cancel context.CancelCauseFunc
}

// asked answers a server's request, or finds the client who can.
func (l *link) asked(m *wire.Message, from *exchange) {
	// A server polls the client for a task that the client made of an earlier request.
	polls := l.direct() && strings.HasPrefix(m.Method, "tasks/") && offersTasks(l.opener.client.Capabilities)
	suspects := l.suspects()
	l.serve(m, from, func(ctx context.Context) *wire.Message {
		if m.Method == "ping" {
			return wire.Result(nil, nil)
		}
		if err := l.pool.config.allows(m.Method); err != nil && !polls {
			l.pool.log.Warn("refused a server's request", "error", err)
			return wire.Error(nil, wire.CodeMethodNotFound, err.Error(), nil)
		}
		return l.clientsAnswer(ctx, m.WithoutAmbitKeys(), from, suspects)
	})
}

// clientsAnswer tries each way to the client in turn: a request's stream closes with the request.
func (l *link) clientsAnswer(ctx context.Context, m *wire.Message, from *exchange, suspects []*exchange) *wire.Message {
	ctx, cancel := context.WithTimeout(ctx, l.pool.answerWait())
	defer cancel()
	owner, known := "", true
	if from == nil && l.private.Load() {
		owner, known = asker(ctx, suspects)
	}
	if !known {
		return wire.Error(nil, wire.CodeInternal, "several agents have calls running, and there is no telling which this request is for", nil)
	}
	for peer := range l.peersFor(m.Method, from, owner) {
		question := *m
		if reply, err := peer.Request(ctx, &question); err == nil {
			return reply.WithoutAmbitKeys()
		}
		if ctx.Err() != nil {
			return wire.Error(nil, wire.CodeInternal, "the client did not answer", nil)
		}
	}
	return wire.Error(nil, wire.CodeMethodNotFound, fmt.Sprintf("no client is there to answer %s", m.Method), nil)
}

// peersFor yields the ways to the client, best first. A request that came with
// no call is guessed to be owner's newest, but only on a link that has one client.
func (l *link) peersFor(method string, from *exchange, owner string) iter.Seq[Peer] {
	return func(yield func(Peer) bool) {
		var tried []*exchange
		takes := func(x *exchange) bool {
			return x.peer != nil && (x == from || x.owner == owner) && (!x.modern || x.asks&askOf(method) != 0) && !slices.Contains(tried, x)
		}
		try := func(x *exchange) bool {
			tried = append(tried, x)
			x.questions.Add(1)
			defer x.questions.Add(-1)
			return yield(x.peer)
		}
		if from != nil && takes(from) && !try(from) {
			return
		}
		own := l.ownPeer()
		if own != nil && l.pool.endpoint != nil && !yield(own) {
			return
		}
		for from == nil && l.private.Load() {
			x := cmp.Or(l.newest(func(x *exchange) bool { return takes(x) && x.questions.Load() == 0 }), l.newest(takes))
			if x == nil {
				break
			}
			if !try(x) {
				return
			}
		}
		if own != nil && l.pool.endpoint == nil {
			yield(own)
		}
	}
}

// serve answers a server's request in the background.
func (l *link) serve(m *wire.Message, from *exchange, answer func(context.Context) *wire.Message) {
	ctx, cancel := context.WithCancelCause(l.ctx)
	request := &serverRequest{m.ID, from, cancel}
	l.mu.Lock()
	full := len(l.asking) >= maxServerRequests
	if !full {
		l.asking[request] = struct{}{}
	}
	l.mu.Unlock()
	if full {
		cancel(nil)
		l.pool.log.Warn("dropped a server's request: too many are waiting", "limit", maxServerRequests)
		return
	}
	go func() {
		defer l.forget(request)
		auth := l.latestAuth()
		if from != nil {
			auth = from.auth
			defer context.AfterFunc(from.ctx, func() { cancel(nil) })()
		}
		reply := *answer(ctx)
		if reply.ID = m.ID; errors.Is(context.Cause(ctx), errWithdrawn) {
			return
		}
		if err := l.send(l.ctx, &reply, auth); err != nil {
			l.pool.log.Debug("answer not delivered", "method", m.Method, "error", err)
		}
	}()
}

func (l *link) forget(request *serverRequest) {
	request.cancel(nil)
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.asking, request)
}

// cancelled takes the server's cancellation of its own request or, in the modern era, of a subscription.
func (l *link) cancelled(id jsontext.Value, from *exchange) {
	if x := l.find(id); x != nil && x.feed != nil {
		x.abort(errWithdrawn)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// With no session, each response has ids of its own.
	oneSpace := l.pool.endpoint == nil || l.hasSession()
	for request := range l.asking {
		if bytes.Equal(request.id, id) && (oneSpace || request.from == from) {
			request.cancel(errWithdrawn)
		}
	}
}
