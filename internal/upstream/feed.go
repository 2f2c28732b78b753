package upstream

import (
	"context"
	"errors"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	methodListen       = "subscriptions/listen"
	methodAcknowledged = "notifications/subscriptions/acknowledged"

	// streamWait is how long a request waits for the link's own stream to open, so that it misses nothing that it causes.
	streamWait = 250 * time.Millisecond
)

// A feed is a subscriptions/listen on a modern server, made again whenever it ends.
type feed struct {
	conn    *Conn
	filter  rawjson.Object
	auth    func() Auth
	deliver func(*wire.Message)
	// resumed is called when the feed is back after a failure. It may be nil.
	resumed func()
	// persistent feeds also retry a first attempt that the server did not refuse.
	persistent bool
}

type feedStart struct {
	honoured rawjson.Object
	err      error
}

// feed runs f until life ends, and returns the server's first acknowledgement.
func (l *link) feed(ctx, life context.Context, f *feed) (rawjson.Object, error) {
	started := make(chan feedStart, 1)
	go l.runFeed(life, f, started)
	select {
	case start := <-started:
		return start.honoured, start.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(l.pool.startLimit()):
		return nil, ErrTimeout
	}
}

func (l *link) runFeed(life context.Context, f *feed, started chan<- feedStart) {
	report := func(start feedStart) {
		select {
		case started <- start:
		default:
		}
	}
	request := f.conn.toModern(&wire.Message{Method: methodListen, Params: rawjson.Object{}.WithObject("notifications", f.filter)})
	var honoured rawjson.Object
	for failures, broken := 0, false; ; failures++ {
		began := time.Now()
		x := &exchange{version: l.version(), auth: f.auth(), feed: func(m *wire.Message) {
			if m.Method != methodAcknowledged {
				f.deliver(m)
				return
			}
			honoured = m.Params.Object("notifications")
			if report(feedStart{honoured: honoured}); broken && f.resumed != nil {
				f.resumed()
			}
		}}
		reply, err := l.roundTrip(life, x, request)
		if err == nil && reply.Error != nil {
			err = &ServerError{methodListen, reply}
		}
		report(feedStart{err: err})
		_, refused := errors.AsType[*ServerError](err)
		if len(honoured) == 0 && (!f.persistent || refused || err == nil) {
			return
		}
		if broken = err != nil; time.Since(began) > steadyAfter {
			failures = 0
		}
		if !sleep(life, pause(failures, maxRetryPause)) {
			return
		}
	}
}

// watchLists has a modern server report changes to its lists, once for all of a link's clients.
func (l *link) watchLists(ctx context.Context) {
	l.lists.watch.Do(func() {
		lists := l.changingLists()
		if !l.modern() || lists == 0 {
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*streamWait)
		defer cancel()
		changed := func(m *wire.Message) { l.listChanged(m, nil) }
		_, err := l.feed(ctx, l.ctx, &feed{conn: l.opener, filter: lists.filter(), auth: l.latestAuth, deliver: changed, persistent: true, resumed: func() {
			for _, m := range lists.notifications() {
				changed(m)
			}
		}})
		if err != nil {
			l.pool.log.Debug("list changes are not reported", "error", err)
		}
	})
}
