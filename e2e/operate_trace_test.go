package e2e

import (
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

const (
	traceInHeader = "00-11111111111111111111111111111111-aaaaaaaaaaaaaaaa-01"
	traceInMeta   = "00-22222222222222222222222222222222-bbbbbbbbbbbbbbbb-01"
)

// A traceCollector keeps the spans that it is sent, by their ambit.id.
type traceCollector struct {
	raw   lockedBuffer
	spans sync.Map
}

type tracedCall struct {
	name string
	// parent and own are in the form of a traceparent.
	parent, own string
	attributes  map[string]string
}

func (c *traceCollector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(io.TeeReader(r.Body, &c.raw))
	var data tracepb.TracesData
	if r.URL.Path != "/v1/traces" || r.Header.Get("Authorization") != "Basic a=" ||
		r.Header.Get("Content-Type") != "application/x-protobuf" || proto.Unmarshal(body, &data) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	for _, span := range data.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans() {
		context := func(id []byte) string {
			return fmt.Sprintf("00-%s-%s-01", hex.EncodeToString(span.GetTraceId()), hex.EncodeToString(id))
		}
		call := tracedCall{span.GetName(), context(span.GetParentSpanId()), context(span.GetSpanId()), map[string]string{}}
		for _, a := range span.GetAttributes() {
			call.attributes[a.GetKey()] = a.GetValue().GetStringValue()
		}
		c.spans.Store(call.attributes["ambit.id"], call)
	}
}

func TestOperateTraces(t *testing.T) {
	t.Parallel()
	collector := new(traceCollector)
	server := httptest.NewServer(collector)
	t.Cleanup(server.Close)
	m := newMock(t, mockScript{Tools: []string{"echo", "delete_all"}})
	p := relayProject(t, m.upstream("files", relayTools))
	p.env = append(p.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_EXPORTER_OTLP_HEADERS=authorization=Basic%20a=")

	s := p.serve(relayWho...)
	c := s.connect(clientOptions{header: http.Header{"Traceparent": {traceInHeader}, "Tracestate": {"from=header"}}})
	withMeta := jsonf(`{"name":"echo","_meta":{"traceparent":%q,"other":1}}`, traceInMeta)
	c.call("echo", `{"text":"confidential"}`)
	c.request("tools/call", withMeta)
	c.call("delete_confidential", "{}")
	(&client{t: t, url: s.base + evaluation, clientOptions: c.clientOptions}).post(asking("alice", "delete_all", ""), nil)
	// Both flush their spans as they stop.
	s.stop()
	stdio := p.stdio(clientOptions{modern: true}, relayWho...)
	stdio.request("tools/call", withMeta)
	stdio.hangUp()

	allowed := map[string]string{"mcp.method.name": "tools/call", "ambit.upstream": "files", "ambit.decision": "allow", "ambit.outcome": "ok"}
	denied := map[string]string{"mcp.method.name": "tools/call", "ambit.upstream": "files", "ambit.decision": "deny", "ambit.layer": "tool-gate", "ambit.code": "capability"}
	records, received := p.records(), m.calls()
	for i, want := range []struct {
		tracedCall
		state string
	}{
		{tracedCall{"tools/call echo", traceInHeader, "", allowed}, "from=header"},
		{tracedCall{"tools/call echo", traceInMeta, "", allowed}, ""},
		{tracedCall{"tools/call", traceInHeader, "", denied}, ""},
		{tracedCall{"tools/call", traceInHeader, "", denied}, ""},
		{tracedCall{"tools/call echo", traceInMeta, "", allowed}, ""},
	} {
		found, ok := collector.spans.Load(records[i].ID)
		if !ok {
			t.Fatalf("call %d has no span", i)
		}
		got := found.(tracedCall)
		delete(got.attributes, "ambit.id")
		if got.name != want.name || got.parent != want.parent || !maps.Equal(got.attributes, want.attributes) {
			t.Errorf("call %d: got %+v, want %+v", i, got, want)
		}
		if records[i].Decision == "allow" {
			header, meta := received[0].Header, received[0].Message.at("params", "_meta")
			if header.Get("Traceparent") != got.own || meta.str("traceparent") != got.own ||
				header.Get("Tracestate") != want.state || meta.str("tracestate") != want.state {
				t.Errorf("call %d: span %s, but the upstream got %v and %s", i, got.own, header, meta)
			}
			received = received[1:]
		}
	}
	if m.calls()[1].Message.at("params", "_meta", "other") != "1" {
		t.Error("the rest of _meta was lost")
	}
	if raw := collector.raw.String(); strings.Contains(raw, "confidential") || strings.Contains(raw, "alice") {
		t.Errorf("the collector was told too much: %q", raw)
	}
}

func TestOperateTraceContextPassesWhenTracingIsOff(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{})
	c := relayProject(t, m.upstream("files", relayTools)).serve(relayWho...).connect(clientOptions{header: http.Header{"Traceparent": {traceInHeader}}})
	c.request("tools/call", jsonf(`{"name":"echo","_meta":{"traceparent":%q}}`, traceInMeta))
	if got := m.last(); got.Header.Get("Traceparent") != traceInHeader || got.Message.str("params", "_meta", "traceparent") != traceInMeta {
		t.Errorf("the upstream got %+v", got)
	}
}
