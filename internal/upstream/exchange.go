package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

var errAnswered = errors.New("the request was answered")

// An exchange is one request in flight.
type exchange struct {
	version  string
	auth     Auth
	params   wire.ParamHeaders
	header   http.Header
	timeout  time.Duration // none if zero
	greeting bool

	modern   bool      // the client's era
	follower *follower // a legacy client's
	peer     Peer
	owner    string
	asks     askSet // the server requests that a modern client's peer takes
	level    level  // the least severe log that peer takes
	// feed takes every notification of a subscriptions/listen.
	feed func(*wire.Message)

	id    int64          // also our progress token
	token jsontext.Value // the client's progress token
	// ctx is apart from the caller's, whose end must not close a connection that can be used again.
	ctx    context.Context
	cancel context.CancelCauseFunc
	line   line

	claim *Claim
	// crowdedOut is set while the reply has no room, which is not the server's fault.
	crowdedOut atomic.Bool

	questions atomic.Int32 // server requests that wait on peer

	// The transport sets these.
	sent    bool
	session string

	mu    sync.Mutex // held while peer is notified
	over  atomic.Bool
	reply *wire.Message
}

// roundTrip sends m under an id of our own, and returns the response.
func (l *link) roundTrip(ctx context.Context, x *exchange, m *wire.Message) (*wire.Message, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	x.id, x.claim = l.pool.ids.Add(1), claimOf(ctx)
	out := *l.outgoing(x, m)
	out.ID = formatID(x.id)
	x.ctx, x.cancel = context.WithCancelCause(context.Background())
	if !l.register(x) {
		return nil, fmt.Errorf("%w: %w", errNotRun, context.Cause(l.ctx))
	}
	defer context.AfterFunc(ctx, func() { x.abort(context.Cause(ctx)) })()
	if x.timeout > 0 {
		defer time.AfterFunc(x.timeout, func() { x.abort(fmt.Errorf("%w (the limit is %s)", ErrTimeout, x.timeout)) }).Stop()
	}

	err := l.transport.request(x, &out)
	if reply := l.unregister(x); reply != nil {
		return reply, nil
	}
	if x.ctx.Err() != nil {
		if err = context.Cause(x.ctx); x.crowdedOut.Load() {
			err = fmt.Errorf("%w: %w", errNoRoom, err)
		}
	}
	x.abort(err)
	if !x.sent && l.ctx.Err() != nil {
		return nil, fmt.Errorf("%w: %w", errNotRun, err)
	}
	// Modern HTTP cancels by hanging up, which aborting has done.
	gaveUp := ctx.Err() != nil || errors.Is(err, ErrTimeout)
	if gaveUp && x.sent && !x.greeting && (l.pool.endpoint == nil || !wire.Modern(x.version)) {
		go l.cancelUpstream(x, err)
	}
	return nil, err
}

// abort ends the wait for an answer, and closes the connection that it would have come on.
func (x *exchange) abort(cause error) {
	x.cancel(cause)
	x.line.hangUp()
}

// outgoing puts our own keys into a request's _meta.
func (l *link) outgoing(x *exchange, m *wire.Message) *wire.Message {
	m = m.WithoutAmbitKeys()
	if token := m.Meta().Get(wire.MetaProgressToken); token != nil && token.Kind() != 'n' {
		x.token = token
		m = m.WithMeta(m.Meta().With(wire.MetaProgressToken, formatID(x.id)))
	}
	if l.pool.endpoint == nil && l.pool.config.Credential.Kind == CredentialDelegate && x.auth.Bearer != "" {
		m = m.WithMeta(m.Meta().With(wire.MetaTask, rawjson.Quote(x.auth.Bearer)))
	}
	return m
}

func (l *link) register(x *exchange) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return false
	}
	l.pending[x.id] = x
	return true
}

func (l *link) unregister(x *exchange) *wire.Message {
	l.mu.Lock()
	delete(l.pending, x.id)
	l.mu.Unlock()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.over.Store(true)
	return x.reply
}

// find returns the exchange that an id or progress token of ours names, or nil.
func (l *link) find(id jsontext.Value) *exchange {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pending[parseID(id)]
}

// newest returns the latest exchange that fits. On a private link it is the
// best guess at which request a message with no id belongs to.
func (l *link) newest(fits func(*exchange) bool) (newest *exchange) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, x := range l.pending {
		if (newest == nil || x.id > newest.id) && fits(x) && !x.over.Load() {
			newest = x
		}
	}
	return newest
}

func (l *link) cancelUpstream(x *exchange, why error) {
	reason := "the client cancelled the request"
	if errors.Is(why, ErrTimeout) {
		reason = "the request timed out"
	}
	m := &wire.Message{Method: methodCancelled, Params: rawjson.Object{
		{Name: "requestId", Value: formatID(x.id)},
		{Name: "reason", Value: rawjson.Quote(reason)},
	}}
	if err := l.send(l.ctx, m, x.auth); err != nil {
		l.pool.log.Debug("cancellation not delivered", "error", err)
	}
}

func (x *exchange) answer(reply *wire.Message) (taken bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if taken = !x.over.Swap(true); taken {
		x.reply = reply
	}
	return taken
}

// notify reports whether the exchange was still there to take m.
func (x *exchange) notify(m *wire.Message) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.over.Load():
		return false
	case x.feed != nil:
		x.feed(m)
	case x.peer != nil:
		x.peer.Notify(m)
	default:
		return false
	}
	return true
}

func formatID(id int64) jsontext.Value { return strconv.AppendInt(nil, id, 10) }

// parseID also takes an id that the server turned into a string or a float. It returns 0 for any that is not ours.
func parseID(id jsontext.Value) int64 {
	n, err := strconv.ParseInt(string(bytes.TrimSuffix(bytes.Trim(id, `"`), []byte(".0"))), 10, 64)
	if err != nil {
		return 0
	}
	return n
}
