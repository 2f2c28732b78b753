package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/task"
	"github.com/go-json-experiment/json"
)

// codeBusy is our own JSON-RPC error, outside the range that the protocol keeps.
const codeBusy = -31429

// assumedVersion is the revision of a legacy request that names none.
const assumedVersion = "2025-03-26"

// An exchange is one request from a client, on its way to an answer.
type exchange struct {
	g *Gateway
	*view
	msg        *wire.Message
	credential *app.Credential
	// header is nil on stdio.
	header http.Header
	// session is nil for a modern request, and for a legacy one that came without.
	session *session
	peer    peer

	// These are set by prepare.
	caller ambit.Caller
	client *upstream.Client
	modern bool
	// prompted is the approval that the client was just asked for, so that it is not asked again.
	prompted string
	// unreadable is set for a request that was refused before it reached a handler.
	unreadable bool
	// concluded is set for a call that has had its last reply, after which nothing reads that or its arguments.
	concluded bool
}

type handler struct {
	serve          func(*exchange, context.Context) *wire.Message
	legacy, modern bool
}

// handlerFor is the whole of what is relayed. Any other method is refused.
func handlerFor(method string) handler {
	switch method {
	case "tools/call", "prompts/get", "resources/read", "completion/complete":
		return handler{(*exchange).use, true, true}
	case "resources/subscribe", "resources/unsubscribe":
		return handler{(*exchange).use, true, false}
	case "tools/list", "prompts/list", "resources/list", "resources/templates/list":
		return handler{(*exchange).list, true, true}
	case "tasks/get", "tasks/cancel":
		return handler{(*exchange).followJob, true, true}
	case "tasks/result":
		return handler{(*exchange).followJob, true, false}
	case "tasks/update":
		return handler{(*exchange).followJob, false, true}
	case "tasks/list":
		return handler{(*exchange).listJobs, true, false}
	case "initialize":
		return handler{(*exchange).initialize, true, false}
	case "ping":
		return handler{(*exchange).ping, true, false}
	case "logging/setLevel":
		return handler{(*exchange).setLevel, true, false}
	case "server/discover":
		return handler{(*exchange).discover, false, true}
	case "subscriptions/listen":
		return handler{(*exchange).listen, false, true}
	}
	return handler{}
}

// serve answers the request. It returns nil for one that the client cancelled.
func (x *exchange) serve(ctx context.Context) *wire.Message {
	if refusal := x.prepare(ctx); refusal != nil {
		x.unreadable = true
		return refusal
	}
	h := handlerFor(x.msg.Method)
	if x.modern && !h.modern || !x.modern && !h.legacy {
		return x.malformed(wire.CodeMethodNotFound, fmt.Errorf("method %.64q is not supported", x.msg.Method))
	}
	if x.msg.Method != "subscriptions/listen" {
		if !x.g.load.startRequest(x.caller.Principal, &x.Config.Limits) {
			return x.recorded(x.busy("requests in flight (limits.requests, limits.requests_per_principal)"))
		}
		defer x.g.load.requests.Release(x.caller.Principal)
	}
	reply := h.serve(x, ctx)
	if errors.Is(context.Cause(ctx), errCancelled) {
		return nil
	}
	return reply
}

// prepare settles the era and the caller, and takes Ambit's own keys off the message.
func (x *exchange) prepare(ctx context.Context) *wire.Message {
	meta := x.msg.Meta()
	if err := doorway.CheckKeys(x.msg); err != nil {
		return x.malformed(wire.CodeInvalidParams, err)
	}
	x.msg = withoutAmbitKeys(x.msg)
	if refusal := x.settleEra(x.msg.Meta()); refusal != nil {
		return refusal
	}
	x.caller = x.Narrow(ctx, x.credential, x.header, meta, func() task.Request { return doorway.Covered(x.msg) })
	if x.session != nil {
		x.caller.Session = x.session.label
	}
	return nil
}

func (x *exchange) settleEra(meta rawjson.Object) *wire.Message {
	inHeader := x.header.Get(wire.HeaderVersion)
	version, _ := meta.Text(wire.MetaProtocolVersion)
	x.modern = wire.Modern(version) || version != "" && !wire.Supported(version) || wire.Modern(inHeader) && wire.Supported(inHeader) ||
		x.msg.Method == "server/discover"
	if !x.modern {
		if inHeader != "" && !wire.Supported(inHeader) && x.msg.Method != "initialize" {
			return x.unsupported(inHeader)
		}
		if x.session != nil {
			x.client = &x.session.client
		} else {
			if !wire.Supported(inHeader) {
				inHeader = assumedVersion
			}
			x.client = &upstream.Client{Key: inHeader + " " + x.caller.Principal, Version: inHeader}
		}
		return nil
	}

	x.session = nil
	if x.header != nil {
		if err := wire.CheckHeaders(x.header, x.msg); err != nil {
			return x.malformed(wire.CodeHeaderMismatch, err)
		}
	}
	capabilities := meta.Get(wire.MetaClientCapabilities)
	switch {
	case version == "":
		return x.malformed(wire.CodeInvalidParams, fmt.Errorf("_meta needs %s", wire.MetaProtocolVersion))
	case !wire.Supported(version) || !wire.Modern(version):
		return x.unsupported(version)
	case capabilities.Kind() != '{':
		return x.malformed(wire.CodeInvalidParams, fmt.Errorf("_meta needs %s", wire.MetaClientCapabilities))
	}
	// One person has one process, whatever each request declares, or a server would forget their state and tasks.
	x.client = &upstream.Client{Key: "modern " + x.caller.Principal, Version: version, Info: meta.Get(wire.MetaClientInfo), Capabilities: capabilities}
	return nil
}

// notified handles a client's notification. Those it does not know go no further.
func (x *exchange) notified(ctx context.Context, running *running) {
	switch x.msg.Method {
	case "notifications/cancelled":
		if running != nil {
			running.cancel(x.msg.Params.Get("requestId"))
		}
	case "notifications/roots/list_changed", "notifications/progress":
		if x.session == nil || x.prepare(ctx) != nil || x.Gate.Admit(ctx, x.caller) != nil {
			return
		}
		for _, t := range x.targets {
			x.conn(t).Notify(ctx, x.msg, x.auth(t))
		}
	case "tools/call", "prompts/get", "resources/read":
		x.malformed(wire.CodeInvalidRequest, errors.New("a call needs an id"))
	}
}

func (x *exchange) fail(code int, format string, args ...any) *wire.Message {
	return wire.Error(x.msg.ID, code, fmt.Sprintf(format, args...), nil)
}

// malformed refuses a request that cannot be judged, and records the attempt.
func (x *exchange) malformed(code int, err error) *wire.Message {
	return x.recorded(x.fail(code, "%v", err))
}

// recorded notes an attempt that is turned away before the gate sees it.
func (x *exchange) recorded(refusal *wire.Message) *wire.Message {
	reason, _ := refusal.Error.Text("message")
	x.recordRefusal(doorway.Covered(x.msg), errors.New(reason))
	return refusal
}

func (x *exchange) recordRefusal(asked task.Request, err error) {
	x.Gate.Refuse(x.caller, ambit.Call{Door: door, Method: asked.Method, Name: asked.Name}, err)
}

func (x *exchange) busy(what string) *wire.Message {
	return x.fail(codeBusy, "too many %s: try again shortly", what)
}

func (x *exchange) unsupported(version string) *wire.Message {
	data := encode(struct {
		Supported []string `json:"supported"`
		Requested string   `json:"requested"`
	}{wire.Versions, version})
	return x.recorded(wire.Error(x.msg.ID, wire.CodeUnsupportedVersion, "unsupported protocol version", data))
}

// result answers in the client's era.
func (x *exchange) result(result rawjson.Object) *wire.Message {
	if x.modern {
		result = result.With("resultType", []byte(`"complete"`))
	}
	return wire.Result(x.msg.ID, result)
}

// private keeps shared caches from serving to one caller what was judged for another.
func private(result rawjson.Object) rawjson.Object {
	return result.With("cacheScope", []byte(`"private"`))
}

// encode is for values of our own, which always encode.
func encode(v any) []byte {
	data, _ := json.Marshal(v)
	return data
}
