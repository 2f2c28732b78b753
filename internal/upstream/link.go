package upstream

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/semaphore"

	"github.com/ambit-gate/ambit/internal/wire"
)

const (
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
)

// A transport carries a link's messages, and hands those that arrive to [link.receive].
type transport interface {
	// request sends m, and returns when x is answered or aborted.
	request(x *exchange, m *wire.Message) error
	// send sends a notification or a response.
	send(ctx context.Context, m *wire.Message, auth Auth) error
	// close ends the process or the session.
	close()
}

// A link is one process or HTTP session. Where an HTTP server keeps no session, it is only the handshake's outcome.
type link struct {
	pool      *Pool
	opener    *Conn
	transport transport
	ctx       context.Context // ends with the link, and holds the cause
	cancel    context.CancelCauseFunc

	description atomic.Pointer[Description]
	session     atomic.Pointer[string]
	// private means that everything on the link is the opener's.
	private  atomic.Bool
	audience audience
	lists    listCache
	// changing orders changes to a legacy server's log level and subscriptions.
	changing *semaphore.Weighted
	level    atomic.Int32

	// The pool's lock guards these.
	key      linkKey
	users    int
	lastUsed time.Time
	expiry   *time.Timer
	retired  error
	auth     Auth // the latest, for what the link does on its own

	mu      sync.Mutex
	pending map[int64]*exchange
	asking  map[*serverRequest]struct{}
	// taskProgress maps our progress tokens to the client's, for legacy tasks that outlive their request.
	taskProgress *simplelru.LRU[int64, []byte]
}

// dial starts a process, or prepares an HTTP link.
func (c *Conn) dial(auth Auth) (*link, error) {
	p := c.pool
	// The link must not keep the whole request that these came in.
	opener := *c
	opener.client.Info, opener.client.Capabilities = c.client.Info.Clone(), c.client.Capabilities.Clone()
	l := &link{pool: p, opener: &opener, auth: auth, pending: map[int64]*exchange{}, asking: map[*serverRequest]struct{}{}}
	l.changing = semaphore.NewWeighted(1)
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	l.private.Store(c.key(false, false).private)
	if p.endpoint != nil {
		l.transport = &remote{l}
	} else if err := startProcess(l); err != nil {
		l.cancel(err)
		return nil, err
	}
	// Whoever dials is itself counted as running, so Close cannot have finished waiting.
	p.running.Add(1)
	stopForcing := context.AfterFunc(p.forced, func() { p.end(l, errClosed) })
	context.AfterFunc(l.ctx, func() {
		defer p.running.Done()
		stopForcing()
		l.abortAll()
		l.transport.close()
	})
	return l, nil
}

// begin completes the handshake.
func (l *link) begin(ctx context.Context, g greeting, auth Auth) error {
	if g.session != "" {
		l.session.Store(&g.session)
		l.private.Store(l.opener.key(false, true).private)
	}
	l.description.Store(g.description)
	if g.modern {
		return nil
	}
	// A server that objects to this notification may still serve requests.
	if err := l.send(ctx, &wire.Message{Method: methodInitialized}, auth); err != nil && statusOf(err) == 0 {
		return err
	}
	if r, ok := l.transport.(*remote); ok {
		r.openStream(ctx)
	}
	return nil
}

func (l *link) version() string {
	if d := l.description.Load(); d != nil {
		return d.Version
	}
	return ""
}

func (l *link) modern() bool { return wire.Modern(l.version()) }

func (l *link) hasSession() bool { return l.session.Load() != nil }

// offers reports whether the server declared a capability, or a flag within it.
func (l *link) offers(capability, flag string) bool {
	capabilities := l.description.Load().Capabilities
	if flag == "" {
		return capabilities.Get(capability).Kind() == '{' || capabilities.True(capability)
	}
	return capabilities.Object(capability).True(flag)
}

// direct reports whether the link is one legacy client's own legacy session, where nothing needs sorting out.
func (l *link) direct() bool { return l.private.Load() && !l.opener.modern && !l.modern() }

// ownPeer returns the way to the client outside any request, if the link has one client.
func (l *link) ownPeer() Peer {
	if !l.private.Load() || l.opener.modern {
		return nil
	}
	return l.opener.client.Peer
}

func (l *link) latestAuth() Auth {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	return l.auth
}

// send sends a notification or a response, and gives up on a server that does not take it.
func (l *link) send(ctx context.Context, m *wire.Message, auth Auth) error {
	ctx, cancel := context.WithTimeoutCause(ctx, l.pool.startLimit(), ErrTimeout)
	defer cancel()
	return l.transport.send(ctx, m, auth)
}

// interrupted tells a failure that any request would have met from the server's refusal of this one.
func (l *link) interrupted(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || l.ctx.Err() != nil || outage(err) || errors.Is(err, errNotRun) || errors.Is(err, ErrCredential))
}

func (l *link) abortAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, x := range l.pending {
		x.abort(context.Cause(l.ctx))
	}
}
