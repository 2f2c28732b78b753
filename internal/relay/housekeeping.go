package relay

import (
	"maps"
	"time"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/tally"
	"github.com/ambit-gate/ambit/state"
)

// tick is how soon an idle client hears of a reload or a revocation. Calls do not wait for it.
const tick = 250 * time.Millisecond

func (g *Gateway) keepHouse() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var lastView *view
	var lastRevoked state.RevocationSet
	for {
		select {
		case <-g.closing.Done():
			return
		case now := <-ticker.C:
			v := g.view()
			revoked, err := g.app.Store.RevocationSet(g.closing)
			g.listeners.recheck(g.closing, v.Gate, now, err != nil || v != lastView || !maps.Equal(revoked, lastRevoked))
			lastView, lastRevoked = v, revoked
			for _, s := range g.sessions.idleSince(now.Add(-v.Config.Limits.SessionIdle)) {
				g.endSession(s)
			}
		}
	}
}

// load is what the limits are measured against. A subscription counts as a session.
type load struct{ requests, sessions tally.Tally }

func (l *load) startRequest(principal string, limits *config.Limits) bool {
	return l.requests.Take(principal, limits.Requests, limits.RequestsPerPrincipal)
}

func (l *load) startSession(principal string, limits *config.Limits) bool {
	return l.sessions.Take(principal, limits.Sessions, limits.SessionsPerPrincipal)
}
