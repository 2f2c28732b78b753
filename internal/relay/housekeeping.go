package relay

import (
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/config"
)

// tick is how soon an idle client hears of a reload or a revocation. Calls do not wait for it.
const tick = 250 * time.Millisecond

func (g *Gateway) keepHouse() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-g.closing.Done():
			return
		case now := <-ticker.C:
			v := g.view()
			g.listeners.recheck(g.closing, v.Gate)
			for _, s := range g.sessions.idleSince(now.Add(-v.Config.Limits.SessionIdle)) {
				g.endSession(s)
			}
		}
	}
}

// A tally counts something in all and per principal, so that one caller cannot use up a limit for everyone.
type tally struct {
	mu    sync.Mutex
	total int
	each  map[string]int
}

func (t *tally) take(principal string, most, mostEach int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.total >= most || t.each[principal] >= mostEach {
		return false
	}
	if t.each == nil {
		t.each = map[string]int{}
	}
	t.total++
	t.each[principal]++
	return true
}

func (t *tally) release(principal string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total--
	if t.each[principal]--; t.each[principal] == 0 {
		delete(t.each, principal)
	}
}

// load is what the limits are measured against. A subscription counts as a session.
type load struct{ requests, sessions tally }

func (l *load) startRequest(principal string, limits *config.Limits) bool {
	return l.requests.take(principal, limits.Requests, limits.RequestsPerPrincipal)
}

func (l *load) startSession(principal string, limits *config.Limits) bool {
	return l.sessions.take(principal, limits.Sessions, limits.SessionsPerPrincipal)
}
