package upstream

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// A Client is who a [Conn] speaks for.
type Client struct {
	// Key isolates: a legacy session, or a modern caller's identity.
	Key                string
	Version            string
	Info, Capabilities jsontext.Value
	// Peer gets what the server sends a legacy client outside any request. It may be nil.
	Peer Peer
	// Live reports whether Peer can be reached right now, as when a stream to the
	// client is open. While it can, the client's process or session does not expire. It may be nil.
	Live func() bool
}

// A Peer is the way to a client.
type Peer interface {
	// Notify must not block for long.
	Notify(*wire.Message)
	// Request sends the message under an id of the Peer's own choosing and returns
	// the client's response. Its ctx ends when the server cancels.
	Request(context.Context, *wire.Message) (*wire.Message, error)
}

// Auth is the caller's credential, which is used only where the config says so.
type Auth struct {
	// Bearer is the person's own token or, for a delegate, the task token for this call.
	Bearer            string
	Issuer, Principal string
	Expires           time.Time
}

// A Request is a client's request with what came beside it.
type Request struct {
	Message *wire.Message
	Auth    Auth
	// Peer gets this request's progress, logs and server requests. It may be nil.
	// Its Notify is never called after Do has returned.
	Peer   Peer
	Params wire.ParamHeaders
	// Owner tells apart the callers that share a [Client]'s Key. None gets another's questions or logs.
	Owner string
	// Header may be all of the client's headers: only trace context and Mcp-Param-* are sent on.
	Header http.Header
}

// A Conn is one client's view of a server. It holds no resources, and is safe for concurrent use.
type Conn struct {
	pool     *Pool
	client   Client
	modern   bool
	asks     askSet    // what the client offers and the config allows
	follower *follower // nil unless a legacy client has a Peer
}

// Conn returns the client's connection. It does no I/O.
func (p *Pool) Conn(client *Client) *Conn {
	if client.Peer == nil || wire.Modern(client.Version) {
		return p.newConn(client)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if f, ok := p.clients.Get(client.Key); ok {
		return f.conn
	}
	c := p.newConn(client)
	c.follower = newFollower(p.ctx, c, client.Peer, client.Live, allLists)
	p.clients.Add(client.Key, c.follower)
	return c
}

func (p *Pool) newConn(client *Client) *Conn {
	c := &Conn{pool: p, client: *client, asks: offered(client.Capabilities) & p.config.allowedAsks()}
	if !wire.Supported(c.client.Version) {
		c.client.Version = wire.LatestLegacy
	}
	c.modern = wire.Modern(c.client.Version)
	return c
}

// use runs work on the client's link, and once more on a new link if the old one took nothing.
func (c *Conn) use(ctx context.Context, auth Auth, work func(*link) error) error {
	if auth.Bearer == "" && c.pool.config.PerPerson() {
		return errNoBearer
	}
	for again := false; ; again = true {
		l, err := c.acquire(ctx, auth, true)
		if err != nil {
			return err
		}
		if c.follower != nil && c.follower.link.Load() != l {
			_, err = c.follower.attach(ctx, l, auth)
		}
		if err == nil {
			err = work(l)
		}
		c.pool.release(l)
		if err == nil || again || !errors.Is(err, errNotRun) {
			return err
		}
	}
}

// Do sends a request and returns the server's response, under the client's id.
// When ctx ends the request is cancelled upstream. Nothing that may have run is sent twice.
func (c *Conn) Do(ctx context.Context, r *Request) (reply *wire.Message, err error) {
	if r.Auth.Bearer == "" && c.pool.personal() && multiRound(r.Message.Method) {
		return nil, errNoBearer // A delegate would act on its own authority.
	}
	if held := c.pool.held.take(c, r.Message); held != nil {
		reply, err = held.resume(ctx, r)
	} else {
		err = c.use(ctx, r.Auth, func(l *link) (err error) {
			reply, err = c.do(ctx, l, r)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	reply.ID = r.Message.ID
	return reply, nil
}

// Notify passes a client's notification to a session that is the client's own. It starts none.
func (c *Conn) Notify(ctx context.Context, m *wire.Message, auth Auth) {
	switch m.Method {
	case methodInitialized, methodCancelled:
		return // The handshake and the ids upstream are ours.
	case "notifications/roots/list_changed":
		if c.asks&askRoots == 0 {
			return
		}
	}
	l := c.openLink()
	if l == nil || c.modern || l.modern() || !l.private.Load() {
		return
	}
	if err := l.send(ctx, m.WithoutAmbitKeys(), auth); err != nil {
		c.pool.log.Debug("notification not delivered", "method", m.Method, "error", err)
	}
}

// A Description is what a server says of itself. Callers must not change its members' contents.
type Description struct {
	// Version is the revision spoken with the server.
	Version                  string
	ServerInfo, Capabilities rawjson.Object
	Instructions             string
	// Raw is the server's whole result for initialize or server/discover.
	Raw rawjson.Object
}

// Describe starts the server if need be, and returns its description less what cannot be bridged to this client.
func (c *Conn) Describe(ctx context.Context, auth Auth) (*Description, error) {
	var d Description
	err := c.use(ctx, auth, func(l *link) error {
		if d = *l.description.Load(); l.modern() != c.modern {
			d.Capabilities = withoutTasks(d.Capabilities)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &d, nil
}
