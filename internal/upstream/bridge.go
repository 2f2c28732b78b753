package upstream

import (
	"bytes"
	"context"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

var (
	latestVersion = jsontext.Value(`"` + wire.Latest + `"`)
	modernKeys    = []string{wire.MetaProtocolVersion, wire.MetaClientInfo, wire.MetaClientCapabilities, wire.MetaLogLevel}
)

// do serves a request on a link of either era.
func (c *Conn) do(ctx context.Context, l *link, r *Request) (*wire.Message, error) {
	method := r.Message.Method
	if !c.modern {
		switch method {
		case methodSetLevel:
			return c.setLevel(ctx, l, r)
		case methodSubscribe, methodUnsubscribe:
			return c.changeSubscription(ctx, l, r)
		}
	}
	switch {
	case c.modern == l.modern():
		return c.send(ctx, l, r)
	case strings.HasPrefix(method, "tasks/"):
		return wire.Error(nil, wire.CodeMethodNotFound, "tasks are not available: the server speaks another protocol revision", nil), nil
	case c.modern:
		return c.askLegacy(ctx, l, r)
	case method == "ping":
		return wire.Result(nil, nil), nil
	}
	return c.askModern(ctx, l, r)
}

// send makes one round trip, with the request's _meta in the link's era.
func (c *Conn) send(ctx context.Context, l *link, r *Request) (*wire.Message, error) {
	x := &exchange{
		version: l.version(), auth: r.Auth, params: r.Params, header: r.Header, timeout: c.pool.config.Timeout,
		modern: c.modern, follower: c.follower, peer: r.Peer, owner: r.Owner, level: c.level(r.Message),
	}
	if _, holds := r.Peer.(*heldCall); holds {
		x.asks = c.asks
	}
	m := r.Message
	if l.modern() {
		m = c.toModern(m)
	} else if meta := m.Meta(); len(meta.Without(modernKeys...)) != len(meta) {
		m = m.WithMeta(meta.Without(modernKeys...))
	}
	reply, err := l.roundTrip(ctx, x, m)
	if err == nil {
		c.pool.worked()
	} else if outage(err) {
		c.pool.failed(err)
	}
	return reply, err
}

// toModern gives a request the _meta that a modern server needs. A modern client's is mostly right as it is.
func (c *Conn) toModern(m *wire.Message) *wire.Message {
	meta := m.Meta()
	if declared := meta.Get(wire.MetaClientCapabilities); c.modern && declared != nil {
		told := c.capabilities(declared, true)
		if bytes.Equal(told, declared) && bytes.Equal(meta.Get(wire.MetaProtocolVersion), latestVersion) {
			return m
		}
		return m.WithMeta(meta.With(wire.MetaProtocolVersion, latestVersion).With(wire.MetaClientCapabilities, told))
	}
	wanted := c.level(m)
	meta = append(meta.Without(modernKeys...).With(wire.MetaProtocolVersion, latestVersion),
		rawjson.Member{Name: wire.MetaClientInfo, Value: c.info()},
		rawjson.Member{Name: wire.MetaClientCapabilities, Value: c.capabilities(c.client.Capabilities, true)})
	if wanted != levelUnset && wanted != levelNone {
		meta = meta.With(wire.MetaLogLevel, wanted.json())
	}
	return m.WithMeta(meta)
}

// withParams returns a copy of r whose message has other params.
func (r *Request) withParams(params rawjson.Object) *Request {
	out, m := *r, *r.Message
	out.Message, m.Params = &m, params
	return &out
}

// legacyReply turns a modern server's final reply into a legacy one.
func legacyReply(request, reply *wire.Message) *wire.Message {
	if reply.Error != nil {
		if _, named := request.Params.Text("uri"); named && request.Method == "resources/read" && reply.ErrorCode() == wire.CodeInvalidParams {
			return withCode(reply, wire.CodeResourceNotFound)
		}
		return reply
	}
	reply.Result = reply.Result.Without("resultType", "ttlMs", "cacheScope")
	if meta := reply.Meta(); meta.Get(wire.MetaServerInfo) != nil {
		return reply.WithMeta(meta.Without(wire.MetaServerInfo))
	}
	return reply
}

// modernReply turns a legacy server's reply into a modern one.
func (l *link) modernReply(method string, reply *wire.Message) *wire.Message {
	if reply.Error != nil {
		if reply.ErrorCode() == wire.CodeResourceNotFound {
			return withCode(reply, wire.CodeInvalidParams)
		}
		return reply
	}
	reply.Result = reply.Result.With("resultType", jsontext.Value(`"complete"`))
	if listKindOf(method) >= 0 || method == "resources/read" {
		// The server promised nothing about caching.
		reply.Result = reply.Result.With("ttlMs", jsontext.Value("0")).With("cacheScope", jsontext.Value(`"private"`))
	}
	if info := l.description.Load().ServerInfo; info != nil {
		return reply.WithMeta(reply.Meta().WithObject(wire.MetaServerInfo, info))
	}
	return reply
}

func withCode(reply *wire.Message, code int) *wire.Message {
	reply.Error = reply.Error.With("code", strconv.AppendInt(nil, int64(code), 10))
	return reply
}

// multiRound reports whether a method's result may ask for input.
func multiRound(method string) bool {
	return method == "tools/call" || method == "prompts/get" || method == "resources/read"
}
