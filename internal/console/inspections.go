package console

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
)

const inspectionTimeout = time.Minute

// An inspection is what an upstream offered when it was last asked, beside what the config declares.
type inspection struct {
	At      time.Time
	Running bool
	Err     error
	// Offered has the upstream's own name of each tool.
	Offered             []string
	Undeclared, Changed []finding
	// Missing are declared by name, but not offered.
	Missing []string
}

// A finding is a tool that needs the operator's attention.
type finding struct {
	Name, Description string
	Diff              []diffLine
}

// A diffLine's Sign is "+", "-" or " ".
type diffLine struct{ Sign, Text string }

func (i inspection) changed(tool string) bool {
	return slices.ContainsFunc(i.Changed, func(f finding) bool { return f.Name == tool })
}

// inspections runs them in the background, when an administrator asks, and keeps the last of each upstream.
type inspections struct {
	app     *app.App
	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// A reload makes new upstreams, which leaves these behind with the declarations that they were compared to.
	of map[*config.Upstream]inspection
}

func newInspections(ctx context.Context, a *app.App) *inspections {
	s := &inspections{app: a, of: map[*config.Upstream]inspection{}}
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
		found, err := s.inspect(ctx, snapshot, u)
		found.At, found.Err = time.Now(), err
		s.mu.Lock()
		defer s.mu.Unlock()
		s.of[u] = found
	})
	return done
}
