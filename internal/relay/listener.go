package relay

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/policy"
)

// outboxSize is how many messages wait for a client that is slow, or has no stream open.
const outboxSize = 256

// outboxWait is how long an upstream's burst is held up for a client that is reading.
const outboxWait = time.Second

const resourceUpdated = "notifications/resources/updated"

// A listener takes what a client is told outside any request: it is a legacy
// session's stream, or one modern subscription.
type listener struct {
	g *Gateway
	// outbox is made on first use: most sessions are never told anything.
	outbox func() chan *wire.Message
	// lists names the list_changed notifications that the client expects.
	lists  atomic.Pointer[[]string]
	caller atomic.Pointer[ambit.Caller]
	// barred is what the gate said of checked. Only housekeeping uses them.
	checked *ambit.Caller
	barred  bool
	// pumps counts the streams that are open to the client.
	pumps atomic.Int32
	// stalled is set from when the client has held an upstream up until it has caught up.
	stalled atomic.Bool
}

func (g *Gateway) newListener(caller ambit.Caller) *listener {
	l := &listener{g: g, outbox: sync.OnceValue(func() chan *wire.Message { return make(chan *wire.Message, outboxSize) })}
	l.caller.Store(&caller)
	l.lists.Store(new([]string))
	return l
}

func (l *listener) send(m *wire.Message) bool {
	if l.offer(m) {
		return true
	}
	if l.pumps.Load() == 0 || l.stalled.Load() {
		return false
	}
	select {
	case l.outbox() <- m:
		return true
	case <-time.After(outboxWait):
		l.stalled.Store(true)
		return false
	}
}

func (l *listener) offer(m *wire.Message) bool {
	select {
	case l.outbox() <- m:
		return true
	default:
		return false
	}
}

// pump passes messages on until ctx ends or the client stops taking them.
func (l *listener) pump(ctx context.Context, to sender) {
	l.pumps.Add(1)
	defer l.pumps.Add(-1)
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-l.outbox():
			if len(l.outbox()) == 0 {
				l.stalled.Store(false)
			}
			if l.g.mayHear(ctx, *l.caller.Load(), m) && !to.send(m) {
				return
			}
		}
	}
}

// mayHear judges a message as it goes out, since the caller may have lost access after subscribing.
func (g *Gateway) mayHear(ctx context.Context, caller ambit.Caller, m *wire.Message) bool {
	if slices.ContainsFunc(kinds, func(k *kind) bool { return k.changed == m.Method }) {
		return true
	}
	v := g.view()
	if m.Method != resourceUpdated {
		return v.Gate.Admit(ctx, caller) == nil
	}
	uri, _ := m.Params.Text("uri")
	return slices.ContainsFunc(v.routes(policy.Resource, uri), func(r route) bool { return v.Gate.MayUse(ctx, caller, r.call()) })
}

func (l *listener) listsChanged() {
	for _, method := range *l.lists.Load() {
		l.offer(&wire.Message{Method: method})
	}
}

type listeners struct {
	mu  sync.Mutex
	set map[*listener]struct{}
}

func (ls *listeners) add(l *listener) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.set == nil {
		ls.set = map[*listener]struct{}{}
	}
	ls.set[l] = struct{}{}
}

func (ls *listeners) remove(l *listener) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	delete(ls.set, l)
}

func (ls *listeners) all() []*listener {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return slices.Collect(maps.Keys(ls.set))
}

func (ls *listeners) listsChanged() {
	for _, l := range ls.all() {
		l.listsChanged()
	}
}

// recheck tells the clients that were revoked or restored, or whose task has ended, since it last looked.
// Unless the gate or the revocations have changed, it asks only about those whose standing may have.
func (ls *listeners) recheck(ctx context.Context, gate *ambit.Gate, now time.Time, changed bool) {
	for _, l := range ls.all() {
		caller := l.caller.Load()
		ended := caller.Task != nil && !now.Before(caller.Task.Expires())
		if !changed && caller == l.checked && ended == l.barred {
			continue
		}
		was := l.barred
		if l.checked, l.barred = caller, gate.Admit(ctx, *caller) != nil; l.barred != was {
			l.listsChanged()
		}
	}
}
