package upstream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

// The states of a server.
const (
	StateIdle = "idle" // nothing is connected, and nothing is known to be wrong
	StateUp   = "up"
	StateDown = "down"
)

const (
	firstPause = 250 * time.Millisecond
	// freeFailures starts may fail in a row before requests are refused without a try.
	freeFailures    = 2
	maxRefusalPause = 5 * time.Second
	maxRetryPause   = 15 * time.Second
	// steadyAfter is how long something must have worked for its failure to count as a first one.
	steadyAfter = 30 * time.Second
)

// Health is how a server fares.
type Health struct {
	State string
	Since time.Time
	// Error is why the server is down. It is for the operator, not for clients.
	Error       string
	Connections int
}

type health struct {
	Health
	failures int // in a row
	outages  int // since the server was last steady
	upSince  time.Time
	retryAt  time.Time
	cause    error

	probing, announcing bool
}

func (h *health) set(state, why string) {
	if h.State != state {
		h.State, h.Since = state, time.Now()
	}
	h.Error = why
}

func (h *health) backingOff() error {
	if time.Now().Before(h.retryAt) {
		return fmt.Errorf("the server is down, and will be tried again shortly: %w", h.cause)
	}
	return nil
}

// Health reports the server's state without asking it anything.
func (p *Pool) Health() Health {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.health.Health
	h.Connections = len(p.links)
	return h
}

// noteLinksLocked keeps the state of a working server in step with its links.
func (p *Pool) noteLinksLocked() {
	switch {
	case p.troubled.Load():
	case len(p.links) == 0:
		p.health.set(StateIdle, "")
	default:
		p.health.set(StateUp, "")
	}
}

// failed marks the server as down, and probes it until it works.
func (p *Pool) failed(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil || p.callersFault(err) {
		return
	}
	h := &p.health
	if h.State != StateDown {
		p.log.Error("upstream is down", "error", err)
		if h.outages++; time.Since(h.upSince) > steadyAfter {
			h.outages = 1
		}
	}
	h.set(StateDown, err.Error())
	h.failures++
	h.cause = err
	p.troubled.Store(true)
	// A try that is refused at once costs nobody anything, and finds the server the moment it is back.
	dial, _ := errors.AsType[*net.OpError](err)
	if refused := dial != nil && dial.Op == "dial" && !dial.Timeout(); !refused && h.failures > freeFailures {
		h.retryAt = time.Now().Add(pause(h.failures-freeFailures-1, maxRefusalPause))
	}
	if !h.probing {
		h.probing = true
		p.running.Go(p.probe)
	}
}

// worked notes that the server has answered.
func (p *Pool) worked() {
	if !p.troubled.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.troubled.Swap(false) {
		return
	}
	h := &p.health
	h.failures, h.retryAt, h.upSince = 0, time.Time{}, time.Now()
	p.noteLinksLocked()
	p.log.Info("upstream works again")
	if p.options.Recovered == nil || h.announcing {
		return
	}
	// Clients list again when told, so a server that greets and then fails must be announced ever later.
	h.announcing = true
	time.AfterFunc(pause(h.outages-1, maxRetryPause)-firstPause, p.announce)
}

func (p *Pool) announce() {
	p.mu.Lock()
	p.health.announcing = false
	p.mu.Unlock()
	if p.ctx.Err() == nil {
		p.options.Recovered()
	}
}

func (p *Pool) probe() {
	for round := 0; p.stillDown() && sleep(p.ctx, pause(round, maxRetryPause)); round++ {
		if !p.troubled.Load() {
			continue
		}
		// A probe has no person's credential, so being turned away for that shows a working server.
		if err := p.tryServer(); err == nil || p.callersFault(err) {
			p.worked()
		}
	}
}

func (p *Pool) tryServer() error {
	c := p.Conn(&Client{})
	if p.config.Shared && p.endpoint == nil {
		// A shared server may be so because it cannot run twice.
		return c.use(p.ctx, Auth{}, func(*link) error { return nil })
	}
	l, err := c.connect(Auth{})
	if err == nil {
		p.end(l, errIdle)
	}
	return err
}

func (p *Pool) stillDown() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.health.probing = p.health.State == StateDown
	return p.health.probing
}

// pause is the wait before a retry, which doubles with each failure up to a limit.
func pause(failures int, limit time.Duration) time.Duration {
	return min(firstPause<<min(failures, 16), limit)
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
