package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/upstream"
)

// Replicas keep each HTTP session in their database too. A replica asks for it
// once, the first time it meets the id, and then hears in the background if it ends.

const (
	endingsEvery = 200 * time.Millisecond
	renewBatch   = 256
)

var errNoSession = errors.New("there is no such session: initialize a new one")

func (v *view) replicated() bool { return v.Config.Database != "" }

// keepSession makes the session that a request has just opened known, here and to other replicas.
func (x *exchange) keepSession(ctx context.Context) error {
	s := x.session
	if s.touch(); x.replicated() {
		s.renewed = time.Now()
		shared := store.Client{Label: s.label, Version: s.client.Version, Info: s.client.Info, Capabilities: s.client.Capabilities, Lists: *s.lists.Load()}
		if err := x.g.app.Store.AddClient(ctx, s.key, shared, s.renewed.Add(x.Config.Limits.SessionIdle)); err != nil {
			x.g.endSession(s)
			return x.g.sessionsUnavailable(err)
		}
	}
	x.g.sessions.byID.Store(s.id, s)
	return nil
}

// findSession returns the caller's session with this id, or else the HTTP status and the reason.
func (x *exchange) findSession(ctx context.Context, id string) (*session, int, error) {
	g, owner := x.g, x.peer.owner
	if s := g.sessions.find(id, owner); s != nil {
		return s, 0, nil
	}
	if !x.replicated() {
		return nil, http.StatusNotFound, errNoSession
	}
	shared, err := g.app.Store.Client(ctx, store.NewClientKey(id, owner))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, http.StatusNotFound, errNoSession
	case err != nil:
		return nil, http.StatusServiceUnavailable, g.sessionsUnavailable(err)
	}
	// Two requests may come at once, and ending a second copy would end the first one's upstream connections.
	g.sessions.adopting.Lock()
	defer g.sessions.adopting.Unlock()
	if s := g.sessions.find(id, owner); s != nil {
		return s, 0, nil
	}
	if !g.load.startSession(x.caller.Principal, &x.Config.Limits) {
		return nil, http.StatusTooManyRequests, fmt.Errorf("too many %s: try again shortly", sessionLimits)
	}
	s := g.newSession(id, shared.Label, owner, x.caller, upstream.Client{Version: shared.Version, Info: shared.Info, Capabilities: shared.Capabilities})
	s.lists.Store(&shared.Lists)
	s.touch()
	g.sessions.byID.Store(id, s)
	return s, 0, nil
}

// deleteSession ends the request's session on every replica.
func (x *exchange) deleteSession(ctx context.Context) error {
	if !x.replicated() {
		x.g.endSession(x.session)
		return nil
	}
	if err := x.g.app.Store.EndClient(context.WithoutCancel(ctx), x.session.key); err != nil {
		return x.g.sessionsUnavailable(err)
	}
	x.g.endSession(x.session)
	// By the time the client has its answer, the other replicas have had time to hear.
	select {
	case <-ctx.Done():
	case <-time.After(2 * endingsEvery):
	}
	return nil
}

func (g *Gateway) sessionsUnavailable(cause error) error {
	g.log.Warn("a session could not be shared between replicas", "error", cause)
	return errors.New("sessions are unavailable: try again shortly")
}

// shareSessions keeps this replica's sessions in step with the database. What fails is tried
// again, and needs no report: while the database is out of reach, every call is denied and says so.
func (g *Gateway) shareSessions() {
	ticker := time.NewTicker(endingsEvery)
	defer ticker.Stop()
	var heard int64
	for {
		select {
		case <-g.closing.Done():
			return
		case <-ticker.C:
		}
		var ended []store.ClientKey
		if ended, heard, _ = g.app.Store.EndedClients(g.closing, heard); len(ended) > 0 {
			g.endAll(ended)
		}
		g.renewSessions()
	}
}

func (g *Gateway) endAll(ended []store.ClientKey) {
	over := make(map[store.ClientKey]bool, len(ended))
	for _, key := range ended {
		over[key] = true
	}
	for _, s := range g.sessions.where(func(s *session) bool { return over[s.key] }) {
		g.endSession(s)
	}
}

// renewSessions tells the database, four times in each idle period, which sessions are in use.
// One that was just adopted is due at once, so an ending that crossed the adoption is not missed.
func (g *Gateway) renewSessions() {
	now, idle := time.Now(), g.app.Latest().Config.Limits.SessionIdle
	due := g.sessions.where(func(s *session) bool {
		return now.Sub(s.renewed) >= idle/4 && (s.busy.Load() > 0 || time.Unix(0, s.lastUsed.Load()).After(s.renewed))
	})
	for batch := range slices.Chunk(due, renewBatch) {
		keys := make([]store.ClientKey, len(batch))
		for i, s := range batch {
			keys[i] = s.key
		}
		renewed, err := g.app.Store.RenewClients(g.closing, keys, now.Add(idle))
		if err != nil {
			return
		}
		for _, s := range batch {
			if s.renewed = now; !slices.Contains(renewed, s.key) {
				g.endSession(s)
			}
		}
	}
}
