package relay

import (
	"context"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
)

// Load counts the requests in flight, and the open sessions and subscriptions.
func (g *Gateway) Load() (requests, sessions int) {
	return g.load.requests.Count(), g.load.sessions.Count()
}

// startSpan is for a gateway that has a tracer. The span is named only after a
// tool or prompt that the upstream lists: any other name, or a URI, may hold anything.
func (x *exchange) startSpan(ctx context.Context, r *route, call *ambit.Call) context.Context {
	name := ""
	if r != nil && r.item != nil && call.Kind != policy.Resource {
		name = call.Name
	}
	return x.g.app.Tracer.Start(ctx, x.header, x.msg.Meta(), x.msg.Method, name, call.Upstream)
}

// passSpan makes the span in ctx the parent of whatever the upstream traces.
func (x *exchange) passSpan(ctx context.Context, r *upstream.Request) {
	header, meta := x.g.app.Tracer.Pass(ctx, r.Header, r.Message.Meta())
	r.Header, r.Message = header, r.Message.WithMeta(meta)
}
