package telemetry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/ambit-gate/ambit/internal/web"
)

const (
	defaultEndpoint = "http://localhost:4318"
	defaultTimeout  = 10 * time.Second
)

// A collector takes spans by OTLP over HTTP. OpenTelemetry's own client for that
// links gRPC, which every `ambit hook` process would then have to start.
type collector struct {
	url    string
	header http.Header
	client *http.Client
}

// setting reads an exporter's variable, of which the form for traces wins.
func setting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// collectorFromEnvironment returns nil if no traces are asked for. Its errors quote
// neither the endpoint nor the headers, which may hold secrets.
func collectorFromEnvironment() (*collector, error) {
	exporter := strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER"))
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || exporter == "none" || exporter == "" && setting("ENDPOINT") == "" {
		return nil, nil
	}
	if exporter != "" && !strings.Contains(exporter, "otlp") {
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, and only otlp is supported", exporter)
	}
	if strings.EqualFold(setting("PROTOCOL"), "grpc") {
		return nil, errors.New("OTLP over gRPC is not supported: set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf, with the collector's HTTP port")
	}
	base := strings.TrimSuffix(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), defaultEndpoint), "/")
	c := &collector{
		url:    cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), base+"/v1/traces"),
		header: http.Header{"Content-Type": {"application/x-protobuf"}},
		client: &http.Client{Timeout: defaultTimeout, CheckRedirect: web.NoRedirect},
	}
	if u, err := url.Parse(c.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the OTLP endpoint is not an http:// or https:// address")
	}
	if ms, err := strconv.Atoi(setting("TIMEOUT")); err == nil && ms > 0 {
		c.client.Timeout = time.Duration(ms) * time.Millisecond
	}
	for pair := range strings.FieldsFuncSeq(setting("HEADERS"), func(r rune) bool { return r == ',' }) {
		name, encoded, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !found || err != nil {
			return nil, errors.New("the OTLP headers are not name=value pairs, percent-encoded, with commas between")
		}
		c.header.Set(strings.TrimSpace(name), value)
	}
	return c, nil
}

func (*collector) Start(context.Context) error { return nil }
func (*collector) Stop(context.Context) error  { return nil }

// UploadTraces sends one batch. TracesData is the same on the wire as the service's request.
func (c *collector) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = c.header.Clone()
	response, err := c.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection is kept
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the collector answered with HTTP status %d", response.StatusCode)
	}
	return nil
}
