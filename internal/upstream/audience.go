package upstream

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ambit-gate/ambit/internal/wire"
)

// An audience is the followers of one link, and the resources that each has subscribed to on a legacy server.
type audience struct {
	mu          sync.Mutex
	followers   map[*follower]struct{}
	subscribers map[string]map[*follower]struct{}
}

func (a *audience) add(f *follower) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.followers == nil {
		a.followers = map[*follower]struct{}{}
	}
	a.followers[f] = struct{}{}
}

func (a *audience) remove(f *follower) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.followers, f)
}

func (a *audience) all() []*follower {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Keys(a.followers))
}

// live reports whether anyone is there to hear.
func (a *audience) live() bool { return slices.ContainsFunc(a.all(), (*follower).live) }

func (a *audience) subscribe(f *follower, uri string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.subscribers == nil {
		a.subscribers = map[string]map[*follower]struct{}{}
	}
	if a.subscribers[uri] == nil {
		a.subscribers[uri] = map[*follower]struct{}{}
	}
	a.subscribers[uri][f] = struct{}{}
}

// unsubscribe reports whether the resource is left with no subscriber.
func (a *audience) unsubscribe(f *follower, uri string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if delete(a.subscribers[uri], f); len(a.subscribers[uri]) > 0 {
		return false
	}
	delete(a.subscribers, uri)
	return true
}

// subscribersOf can include those of a resource that uri is a part of.
func (a *audience) subscribersOf(uri string, orParent bool) []*follower {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !orParent {
		return slices.Collect(maps.Keys(a.subscribers[uri]))
	}
	found := map[*follower]struct{}{}
	for subscribed, followers := range a.subscribers {
		if uri == subscribed || strings.HasPrefix(uri, strings.TrimSuffix(subscribed, "/")+"/") {
			maps.Copy(found, followers)
		}
	}
	return slices.Collect(maps.Keys(found))
}

func (l *link) updated(m *wire.Message, from *exchange) {
	if l.direct() {
		l.tellOwner(m, from)
		return
	}
	uri, _ := m.Params.Text("uri")
	for _, f := range l.audience.subscribersOf(uri, l.private.Load()) {
		f.notify(m)
	}
}

func (l *link) listChanged(m *wire.Message, from *exchange) {
	l.lists.invalidate()
	// A legacy client may have no stream open but its request's.
	var told *follower
	if from != nil && from.follower != nil && from.notify(m) {
		told = from.follower
	}
	if !l.private.Load() {
		m = &wire.Message{Method: m.Method} // Params could be about the caller who made the change.
	}
	list := listNotified(m.Method)
	for _, f := range l.audience.all() {
		if f != told && f.lists&list != 0 {
			f.notify(m)
		}
	}
}
