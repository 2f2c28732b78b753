package upstream

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

// Bounds on the calls that wait for a modern client to come back with input.
const (
	maxHeldCalls    = 10_000
	maxHeldByClient = 100
)

// heldCalls files calls under their requestState, which is unguessable and good for one round.
type heldCalls struct {
	mu       sync.Mutex
	byState  map[string]parked
	byClient map[string]int
}

type parked struct {
	call   *heldCall
	expiry *time.Timer
}

func (s *heldCalls) put(h *heldCall) (state string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pool, key := h.conn.pool, h.conn.client.Key
	if len(s.byState) >= maxHeldCalls || s.byClient[key] >= maxHeldByClient || pool.ctx.Err() != nil {
		return "", false
	}
	if s.byState == nil {
		s.byState, s.byClient = map[string]parked{}, map[string]int{}
	}
	state = rand.Text()
	s.byClient[key]++
	s.byState[state] = parked{h, time.AfterFunc(pool.config.Timeout, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.remove(state) {
			h.cancel(ErrTimeout)
		}
	})}
	return state, true
}

// take returns the call that m continues, if it is this client's and for the same thing.
func (s *heldCalls) take(c *Conn, m *wire.Message) *heldCall {
	state, ok := m.Params.Text("requestState")
	if !ok || !c.modern {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.byState[state].call
	if h == nil || h.conn.client.Key != c.client.Key || subject(h.request) != subject(m) {
		return nil
	}
	s.remove(state)
	return h
}

func subject(m *wire.Message) [3]string {
	name, _ := m.Params.Text("name")
	uri, _ := m.Params.Text("uri")
	return [3]string{m.Method, name, uri}
}

func (s *heldCalls) remove(state string) bool {
	p, ok := s.byState[state]
	if !ok {
		return false
	}
	p.expiry.Stop()
	delete(s.byState, state)
	key := p.call.conn.client.Key
	if s.byClient[key]--; s.byClient[key] == 0 {
		delete(s.byClient, key)
	}
	return true
}

func (s *heldCalls) cancelAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for state, p := range s.byState {
		s.remove(state)
		p.call.cancel(errClosed)
	}
}
