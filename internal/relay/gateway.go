// Package relay is the MCP gateway: it serves clients of both protocol eras
// over HTTP and stdio, puts each request to the gate, and passes what is
// allowed to the upstream that owns it.
package relay

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
	lru "github.com/hashicorp/golang-lru/v2"
)

// A Gateway relays for every client of one process.
type Gateway struct {
	app *app.App
	log *slog.Logger

	current   atomic.Pointer[view]
	switching sync.Mutex

	sessions  sessions
	listeners listeners
	questions questions
	load      load
	seal      doorway.Seal
	jobs      *jobs

	// closing ends when streams should end, so that a shutdown need not wait for them.
	closing      context.Context
	stopStreams  context.CancelFunc
	housekeeping sync.WaitGroup
	// closed ends when the upstreams have had their time to stop in good order.
	closed context.Context
	cutOff context.CancelFunc
}

// closeGrace is how long upstreams have to save their work and exit.
const closeGrace = 5 * time.Second

// A view is one version of the configuration with its upstreams. A request keeps the one it began with.
type view struct {
	*app.Snapshot
	targets []*target
	// replies holds the upstreams' large replies until their clients have them.
	replies *wire.Room
	// replaced is closed when a reload brings the next view.
	replaced chan struct{}
	// offers holds the last offer of each list method.
	offers sync.Map
	warned *lru.Cache[warning, struct{}]
}

// Start returns a gateway on the app's configuration, which it follows as that
// reloads. It fails if two upstreams offer the same name.
func Start(ctx context.Context, a *app.App) (*Gateway, error) {
	g := &Gateway{app: a, log: a.Log, seal: doorway.Seal(a.Keys.Derive("continuation")), jobs: newJobs(a.Store)}
	g.closing, g.stopStreams = context.WithCancel(context.Background())
	g.closed, g.cutOff = context.WithCancel(context.Background())
	if err := g.checkCollisions(ctx); err != nil {
		g.Close()
		return nil, app.ConfigError(err)
	}
	g.housekeeping.Go(g.keepHouse)
	if g.view().replicated() {
		g.housekeeping.Go(g.shareSessions)
	}
	return g, nil
}

// view returns the configuration as it is on disk now.
func (g *Gateway) view() *view {
	snapshot := g.app.Current()
	if v := g.current.Load(); v != nil && v.Snapshot == snapshot {
		return v
	}
	g.switching.Lock()
	defer g.switching.Unlock()
	// Read again, so that a slow request cannot bring an older one back.
	snapshot = g.app.Current()
	old := g.current.Load()
	if old != nil && old.Snapshot == snapshot {
		return old
	}
	v := &view{Snapshot: snapshot, replaced: make(chan struct{})}
	if v.replies = wire.NewRoom(int64(snapshot.Config.Limits.BytesInFlight)); old != nil && old.replies.Size() == v.replies.Size() {
		v.replies = old.replies
	}
	v.warned, _ = lru.New[warning, struct{}](warningsKept)
	for _, u := range snapshot.Config.Upstreams {
		v.targets = append(v.targets, &target{u, g.connect(u.Config, old, snapshot)})
	}
	g.current.Store(v)
	if old != nil {
		g.retire(old, v)
	}
	return v
}

// connect keeps an upstream's processes and sessions through a reload that leaves its settings alone.
func (g *Gateway) connect(c upstream.Config, old *view, next *app.Snapshot) *connections {
	limit := next.Config.Limits.MessageSize
	if old != nil && old.Config.Limits.MessageSize == limit {
		if t := old.target(c.Name); t != nil && reflect.DeepEqual(t.Config, c) {
			return t.connections
		}
	}
	return &connections{pool: upstream.NewPool(c, upstream.Options{
		MaxMessage: int(limit), Log: g.log, TokenURL: g.app.TokenURL,
		Recovered: func() { g.listeners.listsChanged() },
	})}
}

func (g *Gateway) retire(old, next *view) {
	close(old.replaced)
	for _, t := range old.targets {
		if kept := next.target(t.Name); kept == nil || kept.pool != t.pool {
			// Its calls in flight may finish.
			g.housekeeping.Go(func() { t.pool.Close(g.closed) })
		}
	}
	g.listeners.listsChanged()
}

func (v *view) target(name string) *target {
	if i := slices.IndexFunc(v.targets, func(t *target) bool { return t.Name == name }); i >= 0 {
		return v.targets[i]
	}
	return nil
}

// Health reports on each upstream, by name.
func (g *Gateway) Health() map[string]upstream.Health {
	health := map[string]upstream.Health{}
	for _, t := range g.view().targets {
		health[t.Name] = t.pool.Health()
	}
	return health
}

// EndStreams ends the streams that only wait for notifications. Calls carry on.
func (g *Gateway) EndStreams() { g.stopStreams() }

// Close ends every session and upstream process. Calls still running are cut off.
func (g *Gateway) Close() {
	g.stopStreams()
	defer g.cutOff()
	defer time.AfterFunc(closeGrace, g.cutOff).Stop()
	var wg sync.WaitGroup
	for _, t := range g.current.Load().targets {
		wg.Go(func() { t.pool.Close(g.closed) })
	}
	wg.Wait()
	g.housekeeping.Wait()
}
