package upstream

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// A follower hears a server between requests: it is a legacy client, or one
// subscriptions/listen. It outlives links, and tells each new one what it wants.
type follower struct {
	conn   *Conn
	peer   Peer
	isLive func() bool
	lists  listSet
	// filter is what a subscriptions/listen asks for beyond list changes.
	filter rawjson.Object
	ctx    context.Context
	stop   context.CancelFunc

	level atomic.Int32
	link  atomic.Pointer[link] // set once the link has been told everything

	changing *semaphore.Weighted // guards what follows, across round trips
	auth     Auth
	// resources holds each subscribed URI and, on a modern link, the end of its feed.
	resources map[string]context.CancelFunc
	current   *attachment
	losses    int
}

// An attachment is a follower's time on one link.
type attachment struct {
	link  *link
	since time.Time
	ctx   context.Context
	leave context.CancelFunc
}

func newFollower(ctx context.Context, c *Conn, peer Peer, live func() bool, lists listSet) *follower {
	f := &follower{conn: c, peer: peer, isLive: live, lists: lists, changing: semaphore.NewWeighted(1), resources: map[string]context.CancelFunc{}}
	f.ctx, f.stop = context.WithCancel(ctx)
	context.AfterFunc(f.ctx, func() {
		_ = f.changing.Acquire(context.Background(), 1)
		defer f.changing.Release(1)
		f.detach()
	})
	return f
}

func (f *follower) live() bool { return f.ctx.Err() == nil && f.isLive != nil && f.isLive() }

func (f *follower) notify(m *wire.Message) {
	if f.ctx.Err() == nil && f.peer != nil {
		own := *m
		f.peer.Notify(&own)
	}
}

// attach moves the follower to a link, and returns the part of its filter that the server honours.
func (f *follower) attach(ctx context.Context, l *link, auth Auth) (honoured rawjson.Object, err error) {
	if err := f.changing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.changing.Release(1)
	if f.link.Load() == l || f.ctx.Err() != nil {
		return nil, nil
	}
	returning := f.link.Load() != nil
	f.detach()
	a := &attachment{link: l, since: time.Now()}
	a.ctx, a.leave = context.WithCancel(l.ctx)
	f.current, f.auth = a, auth
	l.audience.add(f)

	l.watchLists(ctx)
	if err = f.conn.lowerLevel(ctx, l, level(f.level.Load()), auth); err == nil {
		honoured, err = f.subscribeAll(ctx)
	}
	if err != nil {
		f.detach()
		return nil, err
	}
	f.link.Store(l)
	context.AfterFunc(a.ctx, func() { f.revive(a) })
	if returning {
		// The lists may have changed while nobody was listening.
		for _, m := range (f.lists & l.changingLists()).notifications() {
			f.notify(m)
		}
	}
	return honoured, nil
}

func (f *follower) detach() {
	a := f.current
	if a == nil {
		return
	}
	f.current = nil
	a.leave()
	a.link.audience.remove(f)
	for uri := range f.resources {
		if !a.link.modern() {
			_, _ = f.unsubscribeLegacy(a.link.ctx, a.link, uri, &Request{Message: resourceRequest(methodUnsubscribe, uri), Auth: f.auth})
		}
	}
}

// revive finds a new link for a follower that has lost its own and is still listening.
func (f *follower) revive(lost *attachment) {
	if lost.link.ctx.Err() == nil || f.changing.Acquire(f.ctx, 1) != nil {
		return
	}
	if f.losses++; time.Since(lost.since) > steadyAfter {
		f.losses = 1
	}
	failures, auth := f.losses-1, f.auth
	// A process that is not running changes no list, and a legacy client's next request will start it.
	wanted := f.conn.pool.endpoint != nil || len(f.resources) > 0 || f.conn.modern
	f.changing.Release(1)

	for ; wanted && sleep(f.ctx, pause(failures, maxRetryPause)) && f.live() && f.link.Load() == lost.link; failures++ {
		l, err := f.conn.acquire(f.ctx, auth, false)
		if errors.Is(err, errClosed) {
			return
		}
		if err == nil {
			_, _ = f.attach(f.ctx, l, auth) // The loop's condition shows whether it worked.
			f.conn.pool.release(l)
		}
	}
}
