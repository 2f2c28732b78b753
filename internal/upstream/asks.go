package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

// An answerer is the half of a [Peer] that takes requests.
type answerer interface {
	Request(context.Context, *wire.Message) (*wire.Message, error)
}

// A refuser answers with an error.
type refuser struct {
	code int
	why  string
}

func (r refuser) Request(context.Context, *wire.Message) (*wire.Message, error) {
	return wire.Error(nil, r.code, r.why, nil), nil
}

type pinger struct{}

func (pinger) Request(context.Context, *wire.Message) (*wire.Message, error) {
	return wire.Result(nil, nil), nil
}

// asked finds who is to answer a server's request.
func (l *link) asked(m *wire.Message, from *exchange) {
	if m.Method == "ping" {
		l.serve(m, from, pinger{}, nil)
		return
	}
	kind := askOf(m.Method)
	// A server polls the client for a task that the client made of an earlier request.
	polls := l.direct() && strings.HasPrefix(m.Method, "tasks/") && offersTasks(l.opener.client.Capabilities)
	if err := l.pool.config.allows(m.Method); err != nil && !polls {
		l.pool.log.Warn("refused a server's request", "error", err)
		l.serve(m, from, refuser{wire.CodeMethodNotFound, err.Error()}, nil)
		return
	}
	takes := func(x *exchange) bool { return x.peer != nil && (polls || x.asks&kind != 0) }
	own := l.ownPeer()
	via := from
	if via == nil && l.private.Load() && (l.pool.endpoint == nil || own == nil) {
		via = l.newest(takes)
	}
	switch m = withoutAmbitKeys(m); {
	case via != nil && takes(via) && own != nil:
		l.serve(m, from, via.peer, own)
	case via != nil && takes(via):
		l.serve(m, from, via.peer, nil)
	case own != nil:
		l.serve(m, from, own, nil)
	default:
		l.serve(m, from, refuser{wire.CodeMethodNotFound, fmt.Sprintf("no client is there to answer %s", m.Method)}, nil)
	}
}

// serve answers a server's request in the background, by first or, if that cannot be reached, by fallback.
func (l *link) serve(m *wire.Message, from *exchange, first, fallback answerer) {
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
		reply := l.clientsAnswer(ctx, m, first, fallback)
		if errors.Is(context.Cause(ctx), errWithdrawn) {
			return
		}
		if err := l.send(l.ctx, reply, auth); err != nil {
			l.pool.log.Debug("answer not delivered", "method", m.Method, "error", err)
		}
	}()
}

func (l *link) clientsAnswer(ctx context.Context, m *wire.Message, first, fallback answerer) *wire.Message {
	ctx, cancel := context.WithTimeout(ctx, l.pool.answerWait())
	defer cancel()
	question := *m
	reply, err := first.Request(ctx, &question)
	if err != nil && fallback != nil && ctx.Err() == nil {
		question = *m
		reply, err = fallback.Request(ctx, &question)
	}
	if err != nil {
		return wire.Error(m.ID, wire.CodeInternal, "the client did not answer", nil)
	}
	answer := *withoutAmbitKeys(reply)
	answer.ID = m.ID
	return &answer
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
