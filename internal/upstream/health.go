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
	failures int // since the last request that worked
	retryAt  time.Time
	cause    error
	probing  bool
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
	if p.health.State != StateDown {
		state := StateUp
		if len(p.links) == 0 {
			state = StateIdle
		}
		p.health.set(state, "")
	}
	h := p.health.Health
	h.Connections = len(p.links)
	return h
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

// worked notes that the server has answered a client.
func (p *Pool) worked() {
	if p.troubled.Load() {
		p.recover(true)
	}
}

// recover leaves the count of failures after a mere probe, so that a server
// that greets but does not work is probed ever less often.
func (p *Pool) recover(proven bool) {
	p.mu.Lock()
	wasDown := p.health.State == StateDown
	p.health.set(StateUp, "")
	p.health.retryAt = time.Time{}
	if proven {
		p.health.failures = 0
		p.troubled.Store(false)
	}
	p.mu.Unlock()
	if !wasDown {
		return
	}
	p.log.Info("upstream works again")
	if p.options.Recovered != nil {
		go p.options.Recovered()
	}
}

func (p *Pool) probe() {
	for round := 0; ; round++ {
		p.mu.Lock()
		wait := pause(max(round, p.health.failures-1), maxRetryPause)
		p.mu.Unlock()
		if !sleep(p.ctx, wait) || !p.stillDown() {
			return
		}
		l, err := p.Conn(&Client{}).connect(Auth{})
		if err == nil {
			p.end(l, errIdle)
		}
		// A probe has no person's credential, so being turned away for that shows a working server.
		if err == nil || p.callersFault(err) {
			p.recover(false)
		}
	}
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
