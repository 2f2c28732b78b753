package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	methodSubscribe   = "resources/subscribe"
	methodUnsubscribe = "resources/unsubscribe"
	filterResources   = "resourceSubscriptions"

	// maxSubscriptions bounds the resources that one client, or one listen, follows on a server.
	maxSubscriptions = 4096
)

var errTooManySubscriptions = fmt.Errorf("a client may subscribe to at most %d resources", maxSubscriptions)

// Listen serves a modern client's subscriptions/listen. It returns the part of
// the filter that is honoured, and then notifies peer until ctx ends. A
// notification may come just before it returns.
func (c *Conn) Listen(ctx context.Context, filter rawjson.Object, auth Auth, peer Peer) (acknowledged rawjson.Object, err error) {
	lists, rest := splitFilter(filter)
	f := newFollower(ctx, c, peer, func() bool { return true }, lists)
	f.filter = rest
	err = c.use(ctx, auth, func(l *link) error {
		honoured, err := f.attach(ctx, l, auth)
		acknowledged = append((lists & l.changingLists()).filter(), honoured...)
		return err
	})
	if err != nil {
		f.stop()
		return nil, err
	}
	return acknowledged, nil
}

// subscribeAll tells the follower's new link what it follows, and returns what the server agreed to.
func (f *follower) subscribeAll(ctx context.Context) (rawjson.Object, error) {
	l := f.current.link
	if l.modern() && len(f.filter) > 0 {
		return l.feed(ctx, f.current.ctx, f.feed(f.filter))
	}
	wanted, _ := rawjson.Elements(f.filter.Get(filterResources))
	if len(wanted) > maxSubscriptions {
		return nil, errTooManySubscriptions
	}
	for _, element := range wanted {
		if uri, ok := rawjson.Text(element); ok && l.offers("resources", "subscribe") {
			f.resources[uri] = nil
		}
	}
	for uri := range f.resources {
		reply, err := f.subscribe(ctx, uri, &Request{Message: resourceRequest(methodSubscribe, uri), Auth: f.auth})
		if l.interrupted(ctx, err) {
			return nil, err
		}
		if err != nil || reply.Error != nil {
			l.pool.log.Warn("the server refused a subscription to a resource")
			delete(f.resources, uri)
		}
	}
	wanted = slices.DeleteFunc(wanted, func(element jsontext.Value) bool {
		uri, _ := rawjson.Text(element)
		_, subscribed := f.resources[uri]
		return !subscribed
	})
	if len(wanted) == 0 {
		return nil, nil
	}
	return rawjson.Object{{Name: filterResources, Value: rawjson.Array(wanted...)}}, nil
}

func (f *follower) feed(filter rawjson.Object) *feed {
	auth := f.auth
	return &feed{conn: f.conn, filter: filter, auth: func() Auth { return auth }, deliver: f.notify}
}

// changeSubscription serves a legacy client's resources/subscribe and resources/unsubscribe.
func (c *Conn) changeSubscription(ctx context.Context, l *link, r *Request) (*wire.Message, error) {
	uri, ok := r.Message.Params.Text("uri")
	f := c.follower
	switch {
	case f == nil && l.direct():
		return c.send(ctx, l, r)
	case f == nil:
		return wire.Error(nil, wire.CodeInvalidRequest, "a subscription needs a session", nil), nil
	case !ok:
		return wire.Error(nil, wire.CodeInvalidParams, `"uri" must be a string`, nil), nil
	}
	if err := f.changing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.changing.Release(1)
	if f.current == nil || f.current.link != l {
		return nil, errNotRun
	}
	f.auth = r.Auth
	endFeed, subscribed := f.resources[uri]
	if r.Message.Method == methodUnsubscribe {
		delete(f.resources, uri)
		if !l.modern() {
			return f.unsubscribeLegacy(ctx, l, uri, r)
		}
		if endFeed != nil {
			endFeed()
		}
		return wire.Result(nil, nil), nil
	}
	switch {
	case subscribed && l.modern():
		return wire.Result(nil, nil), nil
	case !subscribed && len(f.resources) >= maxSubscriptions:
		return wire.Error(nil, wire.CodeInvalidRequest, errTooManySubscriptions.Error(), nil), nil
	}
	return f.subscribe(ctx, uri, r)
}

// subscribe follows one resource on the current link, and returns the reply for a legacy client.
func (f *follower) subscribe(ctx context.Context, uri string, r *Request) (*wire.Message, error) {
	l := f.current.link
	if l.modern() {
		return f.subscribeModern(ctx, uri)
	}
	if err := l.changing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer l.changing.Release(1)
	// The first update may come before the reply. Each subscriber asks for itself, since the server may refuse one.
	l.audience.subscribe(f, uri)
	reply, err := f.conn.send(ctx, l, r)
	if err == nil && reply.Error == nil {
		f.resources[uri] = nil
	} else {
		l.audience.unsubscribe(f, uri)
	}
	return reply, err
}

func (f *follower) subscribeModern(ctx context.Context, uri string) (*wire.Message, error) {
	life, end := context.WithCancel(f.current.ctx)
	filter := rawjson.Object{{Name: filterResources, Value: rawjson.Array(rawjson.Quote(uri))}}
	honoured, err := f.current.link.feed(ctx, life, f.feed(filter))
	if uris, _ := rawjson.Elements(honoured.Get(filterResources)); len(uris) > 0 {
		f.resources[uri] = end
		return wire.Result(nil, nil), nil
	}
	end()
	if refusal, ok := errors.AsType[*ServerError](err); ok {
		return refusal.Reply, nil
	}
	return wire.Error(nil, wire.CodeMethodNotFound, "the server does not offer a subscription to this resource", nil), err
}

// unsubscribeLegacy tells the server only when the last subscriber leaves.
func (f *follower) unsubscribeLegacy(ctx context.Context, l *link, uri string, r *Request) (*wire.Message, error) {
	if err := l.changing.Acquire(ctx, 1); err != nil {
		l.audience.unsubscribe(f, uri)
		return nil, err
	}
	defer l.changing.Release(1)
	if !l.audience.unsubscribe(f, uri) {
		return wire.Result(nil, nil), nil
	}
	return f.conn.send(ctx, l, r)
}

func resourceRequest(method, uri string) *wire.Message {
	return &wire.Message{Method: method, Params: rawjson.Object{{Name: "uri", Value: rawjson.Quote(uri)}}}
}
