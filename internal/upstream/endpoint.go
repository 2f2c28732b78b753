package upstream

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

const maxRedirects = 3

// An endpoint is an HTTP server's address and the connections to it.
type endpoint struct {
	url       *url.URL
	host      string
	header    http.Header
	transport *http.Transport
	// direct, if set, takes the transport's place: for plain HTTP with no proxy.
	direct *direct
}

func newEndpoint(c Config) *endpoint {
	e := &endpoint{url: webURL(c.URL), header: http.Header{
		"Accept":       {"application/json, text/event-stream"},
		"Content-Type": {"application/json"},
		"User-Agent":   {"ambit"},
	}}
	if e.url == nil {
		e.url = new(url.URL)
	}
	if user := e.url.User; user != nil {
		password, _ := user.Password()
		(&http.Request{Header: e.header}).SetBasicAuth(user.Username(), password)
		e.url.User = nil
	}
	for name, value := range c.Headers {
		e.header.Set(name, strings.TrimSpace(value))
	}
	e.host = e.header.Get("Host")
	// A call that meets the server's closing of an idle connection cannot be sent
	// again, so we close first. Node and uvicorn wait five seconds, load balancers sixty.
	idle := 4 * time.Second
	if e.url.Scheme == "https" {
		idle = 50 * time.Second
	}
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	if proxy, err := http.ProxyFromEnvironment(&http.Request{URL: e.url}); canTellQuiet && e.url.Scheme == "http" && proxy == nil && err == nil {
		e.direct = &direct{dialer: dialer, address: net.JoinHostPort(e.url.Hostname(), cmp.Or(e.url.Port(), "80")), maxIdle: idle}
	}
	e.transport = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialer.DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: maxIdleConns,
		IdleConnTimeout:     idle,
		DisableCompression:  true,
	}
	return e
}

// do makes one request. It keeps no cookies, and follows only redirects that
// keep the method and the origin, so that no credential goes elsewhere.
// If l is not nil, it must be hung up when ctx ends, which spares watching that.
func (e *endpoint) do(ctx context.Context, l *line, method string, header http.Header, m *wire.Message) (*http.Response, error) {
	target := e.url
	for redirects := 0; ; redirects++ {
		response, err := e.roundTrip(ctx, l, method, target, header, m)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errUnreachable, err)
		}
		if response.StatusCode != http.StatusTemporaryRedirect && response.StatusCode != http.StatusPermanentRedirect {
			return response, nil
		}
		location := response.Header.Get("Location")
		target, err = target.Parse(location)
		if location == "" || err != nil || target.Scheme != e.url.Scheme || !strings.EqualFold(target.Host, e.url.Host) || redirects == maxRedirects {
			return response, nil
		}
		excerpt(response)
	}
}

func (e *endpoint) roundTrip(ctx context.Context, l *line, method string, target *url.URL, header http.Header, m *wire.Message) (*http.Response, error) {
	if e.direct != nil {
		request, err := encodeRequest(method, cmp.Or(e.host, target.Host), target.RequestURI(), header, m)
		if err != nil {
			return nil, err
		}
		return e.direct.roundTrip(ctx, l, request)
	}
	r := (&http.Request{Method: method, URL: target, Host: e.host, Header: header.Clone()}).WithContext(ctx)
	if m != nil {
		body := m.Append(nil)
		// With GetBody, net/http tries another connection only if it wrote nothing.
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	return e.transport.RoundTrip(r)
}

func (e *endpoint) closeIdle() {
	e.transport.CloseIdleConnections()
	if e.direct != nil {
		e.direct.closeIdle()
	}
}
