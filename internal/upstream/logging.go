package upstream

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

const methodSetLevel = "logging/setLevel"

// A level is the least severe log that someone takes.
type level int32

const (
	levelUnset level = 0 // a legacy client that has not chosen takes what the server sends
	levelNone  level = 100
)

var levelNames = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

func parseLevel(v jsontext.Value) level {
	name, _ := rawjson.Text(v)
	return level(slices.Index(levelNames, name) + 1)
}

func (v level) json() jsontext.Value { return rawjson.Quote(levelNames[v-1]) }

// level returns the logs that a request's sender takes.
func (c *Conn) level(m *wire.Message) level {
	if c.follower != nil {
		return level(c.follower.level.Load())
	}
	if v := parseLevel(m.Meta().Get(wire.MetaLogLevel)); v != levelUnset || !c.modern {
		return v
	}
	return levelNone
}

// setLevel serves a legacy client's logging/setLevel.
func (c *Conn) setLevel(ctx context.Context, l *link, r *Request) (reply *wire.Message, err error) {
	wanted := parseLevel(r.Message.Params.Get("level"))
	switch {
	case l.direct() || !l.modern() && !l.offers("logging", ""):
		reply, err = c.send(ctx, l, r)
	case wanted == levelUnset:
		reply = wire.Error(nil, wire.CodeInvalidParams, "unknown log level", nil)
	default:
		reply, err = wire.Result(nil, nil), c.lowerLevel(ctx, l, wanted, r.Auth)
	}
	if err == nil && reply.Error == nil && c.follower != nil {
		c.follower.level.Store(int32(wanted))
	}
	return reply, err
}

// lowerLevel has a legacy server send at least the wanted logs. Each caller's own level is applied as they arrive.
func (c *Conn) lowerLevel(ctx context.Context, l *link, wanted level, auth Auth) error {
	enough := func() bool {
		current := level(l.level.Load())
		return current != levelUnset && current <= wanted
	}
	if wanted == levelUnset || wanted == levelNone || l.modern() || enough() || !l.offers("logging", "") {
		return nil
	}
	if err := l.changing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.changing.Release(1)
	if enough() {
		return nil
	}
	m := &wire.Message{Method: methodSetLevel, Params: rawjson.Object{{Name: "level", Value: wanted.json()}}}
	brief, cancel := context.WithTimeout(ctx, c.pool.startLimit())
	defer cancel()
	// The call that this is done for must not fail for want of logs.
	if _, err := c.send(brief, l, &Request{Message: m, Auth: auth}); l.interrupted(ctx, err) {
		return err
	}
	l.level.Store(int32(wanted))
	return nil
}

// logged routes a log message. One that belongs to no request is dropped on a link that many use: it could be about anyone.
func (l *link) logged(m *wire.Message, from *exchange) {
	severity := parseLevel(m.Params.Get("level"))
	takes := func(x *exchange) bool { return l.direct() || severity >= x.level }
	if from == nil && l.private.Load() && (l.pool.endpoint == nil || l.ownPeer() == nil) {
		if owner, ok := soleOwner(l.suspects()); ok {
			from = l.newest(func(x *exchange) bool { return x.peer != nil && x.owner == owner && takes(x) })
		}
	}
	if from != nil && !takes(from) {
		return
	}
	if f := l.opener.follower; from != nil || l.direct() || f != nil && severity >= level(f.level.Load()) {
		l.tellOwner(m, from)
	}
}
