// Package upstream reaches MCP servers over stdio and Streamable HTTP, in either
// protocol era. Make a [Pool] for each server and get a [Conn] from it for each
// client. A Conn speaks its client's era, whatever the server speaks.
//
// Inside, a link is one process or HTTP session, an exchange is one request in
// flight on a link, and a follower hears what the server says between requests.
package upstream

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	defaultMaxMessage = 16 << 20
	// maxClients is far above any limit on sessions. It bounds what a missed Release costs.
	maxClients = 1 << 18
)

// Options are what a pool needs from the program around it.
type Options struct {
	// MaxMessage is the size in bytes of the largest message that is read: 16 MiB by default.
	MaxMessage int
	Log        *slog.Logger
	// TokenURL finds an issuer's token endpoint, for an exchange that names none.
	TokenURL func(ctx context.Context, issuer string) (string, error)
	// Recovered is called when a server that failed works again.
	Recovered func()
}

// A Pool holds the processes or sessions of one server.
type Pool struct {
	config   Config
	options  Options
	log      *slog.Logger
	endpoint *endpoint // nil for a process
	tokens   *tokenExchanger

	ids      atomic.Int64
	held     heldCalls
	recent   recentLists
	troubled atomic.Bool // the server is down, readable without the lock

	ctx     context.Context // ends when Close begins
	stop    context.CancelCauseFunc
	forced  context.Context // ends when Close runs out of time
	force   context.CancelFunc
	running sync.WaitGroup // links whose transport is not yet closed

	mu       sync.Mutex
	links    map[linkKey]*link
	openings map[linkKey]*opening
	clients  *simplelru.LRU[string, *follower]
	known    knowledge
	health   health
}

// NewPool returns a pool for a valid config. It starts nothing until a [Conn] needs the server.
func NewPool(c Config, o Options) *Pool {
	o.MaxMessage = cmp.Or(o.MaxMessage, defaultMaxMessage)
	p := &Pool{
		config:   c.withDefaults(),
		options:  o,
		log:      cmp.Or(o.Log, slog.New(slog.DiscardHandler)).With("upstream", c.Name),
		links:    map[linkKey]*link{},
		openings: map[linkKey]*opening{},
	}
	p.ctx, p.stop = context.WithCancelCause(context.Background())
	p.forced, p.force = context.WithCancel(context.Background())
	p.clients, _ = simplelru.NewLRU(maxClients, func(_ string, f *follower) { f.stop() })
	p.health.set(StateIdle, "")
	if c.URL != "" {
		p.endpoint = newEndpoint(c)
	}
	if c.Credential.Kind == CredentialExchange {
		p.tokens = newTokenExchanger(c, o.TokenURL, p.endpoint.transport)
	}
	return p
}

// Release ends a key's process or session, with the calls in flight on it, and
// forgets its subscriptions. It does not wait.
func (p *Pool) Release(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range keysOf(key) {
		if l := p.links[k]; l != nil {
			p.endLocked(l, errReleased)
		}
	}
	for _, o := range p.openings {
		o.released = o.released || o.owner == key
	}
	p.clients.Remove(key)
}

// Close refuses new requests, lets those in flight finish until ctx ends, and
// returns once every process and session is gone.
func (p *Pool) Close(ctx context.Context) {
	p.mu.Lock()
	p.stop(errClosed)
	links := slices.Collect(maps.Values(p.links))
	for _, l := range links {
		p.retireLocked(l, errClosed)
	}
	p.clients.Purge()
	p.mu.Unlock()
	p.held.cancelAll()

	defer context.AfterFunc(ctx, p.force)()
	p.running.Wait()
	if p.endpoint != nil {
		p.endpoint.closeIdle()
	}
}

// personal reports whether the server is given a credential for each caller.
func (p *Pool) personal() bool { return p.config.Credential.Kind != CredentialNone }
