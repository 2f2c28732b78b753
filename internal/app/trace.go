package app

import (
	"context"
	"net/http"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/telemetry"
)

// Trace exports calls' spans until stop is called, if the environment asks for that.
// It is for start-up, before any call is served.
func (a *App) Trace(ctx context.Context) (stop func()) {
	if a.Tracer = telemetry.NewTracer(ctx, a.Log); a.Tracer == nil {
		return func() {}
	}
	return a.Tracer.Close
}

// AuthorizeTraced is [ambit.Gate.Authorize] in a span that continues the header's
// trace. It is for a door that decides a call and does not relay it.
func (s *Snapshot) AuthorizeTraced(ctx context.Context, h http.Header, caller ambit.Caller, call ambit.Call) *ambit.Decision {
	tracer := s.app.Tracer
	if tracer == nil {
		return s.Gate.Authorize(ctx, caller, call)
	}
	ctx = tracer.Start(ctx, h, nil, call.Method, "", call.Upstream)
	defer tracer.End(ctx)
	d := s.Gate.Authorize(ctx, caller, call)
	tracer.Decided(ctx, d)
	return d
}
