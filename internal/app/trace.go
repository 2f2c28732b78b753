package app

import (
	"context"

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
