package server

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ambit-gate/ambit/internal/app"
)

const (
	// readinessAge bounds what probes, which need no token, can make the database do.
	readinessAge = 100 * time.Millisecond
	// storePatience is shorter than the timeout of most probes.
	storePatience = 900 * time.Millisecond
)

// probes answer an orchestrator or a load balancer.
type probes struct {
	app      *app.App
	stopping atomic.Bool

	mu      sync.Mutex
	checked time.Time
	trouble string
}

func (p *probes) mount(mux *http.ServeMux) {
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", p.ready)
	mux.HandleFunc("GET /healthz", p.ready)
}

// ready says whether a call could be decided and recorded. Upstreams have no say:
// every replica has the same ones, and the others still work when one is down.
func (p *probes) ready(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if trouble := p.check(r.Context()); trouble != "" {
		http.Error(w, "not ready: "+trouble, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// check names the part that fails. The cause, which may name hosts and paths, goes only to the log.
func (p *probes) check(ctx context.Context) string {
	if p.stopping.Load() {
		return "shutting down"
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.checked) < readinessAge {
		return p.trouble
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()
	trouble, err := "", p.app.Store.Ping(ctx)
	if err != nil {
		trouble = "the database"
	} else if err = p.app.Audit.Check(); err != nil {
		trouble = "the audit log"
	}
	if trouble != p.trouble && err != nil {
		p.app.Log.Error("not ready", "error", err)
	} else if trouble != p.trouble {
		p.app.Log.Info("ready again")
	}
	p.checked, p.trouble = time.Now(), trouble
	return trouble
}
