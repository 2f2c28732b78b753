package relay

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/go-json-experiment/json/jsontext"
)

// A session is a legacy client's connection. It has its own connection to each
// upstream, as the client would have without a gateway.
type session struct {
	*listener
	// id is a secret of the client's; label stands for it in records.
	id, label string
	// owner is the identity that made the session. To any other it does not exist.
	owner     string
	principal string
	client    upstream.Client
	peer      peer
	running   running
	// key names it to other replicas, who last heard at renewed that it is in use here.
	key     store.ClientKey
	renewed time.Time

	ctx   context.Context
	end   context.CancelFunc
	ended atomic.Bool
	// busy counts open requests and streams, and lastUsed is when one last ended.
	busy, lastUsed atomic.Int64
	// stopStream ends the open GET stream, if any.
	stopStream atomic.Pointer[context.CancelFunc]
}

func (g *Gateway) newSession(id, label, owner string, caller ambit.Caller, client upstream.Client) *session {
	s := &session{listener: g.newListener(caller), id: id, label: label, owner: owner, key: store.NewClientKey(id, owner), principal: caller.Principal, client: client}
	s.client.Key, s.peer = "session "+s.label, peer{g: g, owner: owner, caller: &caller, to: s.listener}
	s.client.Live = func() bool { return s.pumps.Load() > 0 }
	s.ctx, s.end = context.WithCancel(context.Background())
	g.listeners.add(s.listener)
	return s
}

func (s *session) enter() { s.busy.Add(1) }

func (s *session) leave() {
	s.touch()
	s.busy.Add(-1)
}

func (s *session) touch() { s.lastUsed.Store(time.Now().UnixNano()) }

// endSession cancels a session's calls and ends its upstream connections.
func (g *Gateway) endSession(s *session) {
	g.sessions.byID.CompareAndDelete(s.id, s)
	if !s.ended.CompareAndSwap(false, true) {
		return
	}
	s.end()
	g.listeners.remove(s.listener)
	g.load.sessions.Release(s.principal)
	for _, t := range g.current.Load().targets {
		t.pool.Release(s.client.Key)
	}
}

// sessions holds those served over HTTP.
type sessions struct {
	byID     sync.Map
	adopting sync.Mutex
}

func (ss *sessions) find(id, owner string) *session {
	if found, ok := ss.byID.Load(id); ok && found.(*session).owner == owner {
		return found.(*session)
	}
	return nil
}

func (ss *sessions) idleSince(t time.Time) []*session {
	return ss.where(func(s *session) bool { return s.busy.Load() == 0 && s.lastUsed.Load() < t.UnixNano() })
}

func (ss *sessions) where(wanted func(*session) bool) (list []*session) {
	ss.byID.Range(func(_, found any) bool {
		if s := found.(*session); wanted(s) {
			list = append(list, s)
		}
		return true
	})
	return list
}

var errCancelled = errors.New("the client cancelled the request")

// running holds one client's requests by their ids, so that it can cancel its own and no other.
type running struct {
	mu      sync.Mutex
	cancels map[string]*context.CancelCauseFunc
}

// start returns the request's context, and what to call when it is over.
func (r *running) start(parent context.Context, id jsontext.Value) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	key := string(id)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cancels == nil {
		r.cancels = map[string]*context.CancelCauseFunc{}
	}
	r.cancels[key] = &cancel
	return ctx, func() {
		r.mu.Lock()
		if r.cancels[key] == &cancel {
			delete(r.cancels, key)
		}
		r.mu.Unlock()
		cancel(nil)
	}
}

func (r *running) cancel(id jsontext.Value) {
	r.mu.Lock()
	cancel := r.cancels[string(id)]
	r.mu.Unlock()
	if cancel != nil {
		(*cancel)(errCancelled)
	}
}
