package telemetry

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/buildinfo"
	"github.com/ambit-gate/ambit/rawjson"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// flushPatience is how long a dead collector can hold up a shutdown.
const flushPatience = 2 * time.Second

// traceContext has the same keys in a header and in _meta.
var traceContext propagation.TraceContext

// A Tracer makes a span for each call, and exports it.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// NewTracer returns the tracer that the OTEL_* variables ask for, or nil. A fault in
// them is only logged, as they may be meant for the program that started this one.
func NewTracer(ctx context.Context, log *slog.Logger) *Tracer {
	client, err := collectorFromEnvironment()
	if err != nil {
		log.Warn("traces are NOT exported", "error", err)
	}
	if client == nil {
		return nil
	}
	report := func(err error) { log.Warn("tracing failed", "error", err) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(report))
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "ambit"), attribute.String("service.version", buildinfo.Version())),
		resource.WithFromEnv())
	if err != nil {
		report(err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(otlptrace.NewUnstarted(client)), sdk.WithResource(service))
	return &Tracer{provider, provider.Tracer("github.com/ambit-gate/ambit")}
}

// Close exports the spans that are waiting.
func (t *Tracer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushPatience)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}

// Start begins a call's span, under the caller's in meta, or else in the header.
// The name is empty unless an upstream vouches for it.
func (t *Tracer) Start(ctx context.Context, h http.Header, meta rawjson.Object, method, name, upstream string) context.Context {
	inMeta := propagation.MapCarrier{}
	for _, key := range traceContext.Fields() {
		inMeta[key], _ = meta.Text(key)
	}
	ctx = traceContext.Extract(traceContext.Extract(ctx, propagation.HeaderCarrier(h)), inMeta)
	ctx, span := t.tracer.Start(ctx, strings.TrimSpace(method+" "+name), trace.WithSpanKind(trace.SpanKindServer))
	label(span, "mcp.method.name", method)
	label(span, "ambit.upstream", upstream)
	return ctx
}

// End ends the span in ctx.
func (*Tracer) End(ctx context.Context) { trace.SpanFromContext(ctx).End() }

// Decided labels the span in ctx with the gate's answer. A denial is not an error: the gate has done its job.
func (*Tracer) Decided(ctx context.Context, d *ambit.Decision) {
	span := trace.SpanFromContext(ctx)
	label(span, "ambit.id", d.ID)
	if d.Allowed() {
		label(span, "ambit.decision", audit.Allow)
		return
	}
	label(span, "ambit.decision", audit.Deny)
	labelRefusal(span, d.Denial.Layer, d.Denial.Code)
}

// Finished labels the span in ctx with how an allowed call ended.
func (*Tracer) Finished(ctx context.Context, status string) {
	span := trace.SpanFromContext(ctx)
	label(span, "ambit.outcome", status)
	switch status {
	case audit.StatusRefused:
		labelRefusal(span, ambit.TargetGate, ambit.CodeAccessDenied)
	case audit.StatusError, audit.StatusFailed, audit.StatusTimeout:
		span.SetStatus(codes.Error, status)
	}
}

// Pass returns copies of a header and a _meta that name the span in ctx as the parent. With no span they are unchanged.
func (*Tracer) Pass(ctx context.Context, h http.Header, meta rawjson.Object) (http.Header, rawjson.Object) {
	ours := propagation.MapCarrier{}
	if traceContext.Inject(ctx, ours); len(ours) == 0 {
		return h, meta
	}
	if h = h.Clone(); h == nil {
		h = http.Header{}
	}
	for _, key := range traceContext.Fields() {
		h.Del(key)
		meta = meta.Without(key)
		if value := ours[key]; value != "" {
			h.Set(key, value)
			meta = meta.With(key, rawjson.Quote(value))
		}
	}
	return h, meta
}

func label(span trace.Span, key, value string) {
	if value != "" {
		span.SetAttributes(attribute.String(key, value))
	}
}

func labelRefusal(span trace.Span, layer ambit.Layer, code ambit.Code) {
	label(span, "ambit.layer", string(layer))
	label(span, "ambit.code", string(code))
}
