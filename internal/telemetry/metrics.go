// Package telemetry counts and traces what a gateway does. It is given no
// argument, principal or agent, so it can give none away.
package telemetry

import (
	"net/http"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/buildinfo"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics are one process's counts. Every label's values come from the code or
// the config and never from a caller, so no caller can add a series.
type Metrics struct {
	decisions, outcomes, reloads *prometheus.CounterVec
	durations                    *prometheus.HistogramVec
	auditFailures                prometheus.Counter
}

// NewMetrics returns metrics that are all zero.
func NewMetrics() *Metrics {
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		decisions: counters("ambit_decisions_total", "Attempts, by what the gate decided.", "door", "decision", "layer", "code", "upstream"),
		outcomes:  counters("ambit_outcomes_total", "Allowed calls, by how they ended.", "upstream", "outcome"),
		reloads:   counters("ambit_config_reloads_total", "Edits of the config, by whether they took effect.", "result"),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "ambit_call_duration_seconds", Help: "Time from an allowed call's decision to its end.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 30, 120, 600},
		}, []string{"upstream"}),
		auditFailures: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "ambit_audit_write_failures_total", Help: "Attempts that could not be recorded, and so were denied.",
		}),
	}
	// An alert on an increase needs the zero before it.
	m.reloads.WithLabelValues("ok")
	m.reloads.WithLabelValues("failed")
	return m
}

// Decided implements [ambit.Observer].
func (m *Metrics) Decided(r *audit.Record, unrecorded error) {
	decision, layer, code := r.Decision, r.Layer, r.Code
	if unrecorded != nil {
		m.auditFailures.Inc()
		if decision != audit.Deny {
			decision, layer, code = audit.Deny, string(ambit.TaskGate), string(ambit.CodeStateUnavailable)
		}
	}
	m.decisions.WithLabelValues(r.Door, decision, layer, code, r.Upstream).Inc()
}

// Finished implements [ambit.Observer].
func (m *Metrics) Finished(upstream string, o audit.Outcome) {
	m.outcomes.WithLabelValues(upstream, o.Status).Inc()
	m.durations.WithLabelValues(upstream).Observe(o.Duration.Seconds())
}

// Reloaded counts an edit of the config, which took effect if err is nil.
func (m *Metrics) Reloaded(err error) {
	result := "ok"
	if err != nil {
		result = "failed"
	}
	m.reloads.WithLabelValues(result).Inc()
}

// A Gateway says how it fares at the moment of a scrape.
type Gateway interface {
	Health() map[string]upstream.Health
	Load() (requests, sessions int)
}

// Handler serves the counts, the gateway's gauges, and the runtime's and the process's own.
func (m *Metrics) Handler(g Gateway) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.decisions, m.outcomes, m.durations, m.reloads, m.auditFailures, gauges(g),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
}

func gauges(g Gateway) prometheus.CollectorFunc {
	return func(out chan<- prometheus.Metric) {
		gauge := func(name, help string, value int, labels prometheus.Labels) {
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
		}
		requests, sessions := g.Load()
		gauge("ambit_build_info", "Always 1.", 1, prometheus.Labels{"version": buildinfo.Version()})
		gauge("ambit_requests_in_flight", "MCP requests that wait for their answer.", requests, nil)
		gauge("ambit_sessions", "Open sessions and subscriptions.", sessions, nil)
		for name, health := range g.Health() {
			up, labels := 1, prometheus.Labels{"upstream": name}
			if health.State == upstream.StateDown {
				up = 0
			}
			gauge("ambit_upstream_up", "0 while an upstream is known to be down.", up, labels)
			gauge("ambit_upstream_connections", "Processes or sessions of an upstream.", health.Connections, labels)
		}
	}
}
