package console

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/pins"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
)

const inspectionTimeout = time.Minute

// An inspection is what an upstream offered when it was last asked, beside what the config declares.
type inspection struct {
	At      time.Time
	Running bool
	Err     error
	// Tools has each that it offers, or that is declared by name.
	Tools []pins.Finding
}

// Having returns the tools with one standing.
func (i inspection) Having(status pins.Status) (tools []pins.Finding) {
	for _, f := range i.Tools {
		if f.Status == status {
			tools = append(tools, f)
		}
	}
	return tools
}

// Offered counts the upstream's tools.
func (i inspection) Offered() int { return len(i.Tools) - len(i.Having(pins.Gone)) }

// changed returns the names, as clients say them, of the tools that no longer match their pins.
func (i inspection) changed() (names []string) {
	for _, f := range i.Having(pins.Changed) {
		names = append(names, f.Name)
	}
	return names
}

// inspections runs them in the background, when an administrator asks, and keeps the last of each upstream.
type inspections struct {
	log     *slog.Logger
	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// A reload makes new upstreams, which leaves these behind with the declarations that they were compared to.
	of map[*config.Upstream]inspection
}

func newInspections(ctx context.Context, log *slog.Logger) *inspections {
	s := &inspections{log: log, of: map[*config.Upstream]inspection{}}
	s.life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	return s
}

func (s *inspections) close() {
	s.stop()
	s.running.Wait()
}

func (s *inspections) last(u *config.Upstream) inspection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.of[u]
}

// start inspects an upstream unless that is under way. The channel is closed when there is nothing to wait for.
func (s *inspections) start(snapshot *app.Snapshot, u *config.Upstream) <-chan struct{} {
	done := make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.of, func(old *config.Upstream, _ inspection) bool { return !slices.Contains(snapshot.Config.Upstreams, old) })
	last := s.of[u]
	if last.Running {
		close(done)
		return done
	}
	last.Running = true
	s.of[u] = last
	s.running.Go(func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(s.life, inspectionTimeout)
		defer cancel()
		cfg := snapshot.Config
		offer, err := inspect.New(cfg, upstream.Auth{}, s.log).Ask(ctx, u)
		found := inspection{At: time.Now(), Err: err}
		if err == nil {
			found.Tools = slices.DeleteFunc(pins.Texts{State: cfg.State}.Compare(u, offer), func(f pins.Finding) bool { return f.Kind != policy.Tool })
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.of[u] = found
	})
	return done
}
