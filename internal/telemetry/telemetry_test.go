package telemetry

import (
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
)

func countACall(m *Metrics, r *audit.Record) {
	m.Decided(r, nil)
	m.Finished(r.Upstream, audit.Outcome{Status: audit.StatusOK, Duration: time.Millisecond})
}

var allowed = &audit.Record{Door: "gateway", Decision: audit.Allow, Upstream: "files"}

func TestCountingAllocatesNothing(t *testing.T) {
	m := NewMetrics()
	if n := testing.AllocsPerRun(100, func() { countACall(m, allowed) }); n != 0 {
		t.Errorf("%v allocations a call", n)
	}
}

func BenchmarkCounting(b *testing.B) {
	m := NewMetrics()
	for b.Loop() {
		countACall(m, allowed)
	}
}

func TestCollectorFromEnvironment(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://c.test:4318/ "
	for variables, want := range map[string]string{
		"":                     "off",
		"TRACES_EXPORTER=otlp": "http://localhost:4318/v1/traces",
		endpoint:               "http://c.test:4318/v1/traces",
		endpoint + "EXPORTER_OTLP_TRACES_ENDPOINT=https://t.test/in":                         "https://t.test/in",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf": "http://c.test:4318/v1/traces",
		endpoint + "SDK_DISABLED=TRUE":                                                       "off",
		endpoint + "TRACES_EXPORTER=none":                                                    "off",
		endpoint + "TRACES_EXPORTER=zipkin":                                                  "error",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc":                                             "error",
		endpoint + "EXPORTER_OTLP_HEADERS=secret":                                            "error",
		"EXPORTER_OTLP_ENDPOINT=secret@c.test:4318":                                          "error",
	} {
		t.Run(variables, func(t *testing.T) {
			for variable := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("OTEL_"+name, value)
			}
			got := "off"
			if c, err := collectorFromEnvironment(); err != nil && !strings.Contains(err.Error(), "secret") {
				got = "error"
			} else if c != nil {
				got = c.url
			}
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
