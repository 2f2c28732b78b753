package upstream

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

// goodbyeLimit bounds the request that ends a session.
const goodbyeLimit = 2 * time.Second

// A remote is the Streamable HTTP transport.
type remote struct{ *link }

// fill sets what every request on the link carries. The values are shared, so they may be replaced but not changed.
func (r *remote) fill(ctx context.Context, h http.Header, auth Auth) error {
	maps.Copy(h, r.pool.endpoint.header)
	if session := r.session.Load(); session != nil {
		h[wire.HeaderSession] = []string{*session}
	}
	bearer, err := r.pool.bearer(ctx, auth)
	if bearer != "" {
		h["Authorization"] = []string{"Bearer " + bearer}
	}
	return err
}

func (r *remote) request(x *exchange, m *wire.Message) error {
	h := http.Header{}
	if err := r.fill(x.ctx, h, x.auth); err != nil {
		return err
	}
	for name, values := range x.header {
		trace := name == "Traceparent" || name == "Tracestate" || name == "Baggage"
		if (trace || strings.HasPrefix(name, wire.HeaderParamPrefix) && wire.Modern(x.version)) && h[name] == nil {
			h[name] = values
		}
	}
	wire.SetHeaders(h, m, x.version, x.params)
	x.sent = true
	response, err := r.pool.endpoint.do(x.ctx, &x.line, http.MethodPost, h, m)
	if err != nil {
		return err
	}
	if x.greeting {
		x.session = response.Header.Get(wire.HeaderSession)
	}
	switch {
	case response.StatusCode/100 != 2:
		return r.refused(x, response)
	case isEventStream(response):
		return r.readAnswer(x, r.newStream(response))
	}
	defer response.Body.Close()
	body, err := x.readBody(response, r.pool.options.MaxMessage)
	if err != nil {
		return err
	}
	r.receiveBody(body, x, m.Method)
	return errNoAnswer // which an answer overrides
}

// receiveBody lets the body's memory be used again where nothing keeps it: a call's
// reply is passed on and forgotten, and of lists only a new one is kept.
func (r *remote) receiveBody(body []byte, x *exchange, method string) {
	if multiRound(method) {
		if r.receive(body, x) && x.claim != nil {
			x.claim.lend(body)
		}
	} else if list := r.pool.recent.recognize(body); list != nil {
		r.answered(list, x)
		wire.GiveBack(body)
	} else {
		r.receive(body, x)
	}
}

// refused handles a status that is no success. A JSON-RPC error in the body is the request's answer.
func (r *remote) refused(x *exchange, response *http.Response) error {
	status, body := &StatusError{response.StatusCode}, excerpt(response)
	if status.Status == http.StatusUnauthorized && r.pool.tokens != nil {
		r.pool.tokens.forget(x.auth)
	}
	reply, err := wire.ParseReply(body)
	if err != nil || reply.Error == nil {
		reply = nil
	}
	if !x.greeting && r.forgotten(status.Status, body, reply) {
		r.pool.retire(r.link, status)
		if !mayHaveRun(status.Status, body, reply) {
			return fmt.Errorf("%w: %w", errNotRun, status)
		}
	}
	if reply != nil && status.Status != http.StatusUnauthorized && status.Status != http.StatusForbidden && !outage(status) &&
		reply.Error.Get("code") != nil {
		reply.ID = nil
		r.answered(reply, x)
	}
	return status
}

// forgotten reports whether a refusal shows that the handshake no longer holds:
// the session is gone, or another server stands at the address.
func (r *remote) forgotten(status int, body []byte, reply *wire.Message) bool {
	if status == http.StatusNotFound {
		return r.hasSession()
	}
	if status != http.StatusBadRequest {
		return false
	}
	if reply != nil && (reply.ErrorCode() == wire.CodeUnsupportedVersion || reply.ID != nil && parseID(reply.ID) != 0) {
		// An error under our id may come from the tool itself, which then ran.
		return reply.ErrorCode() == wire.CodeUnsupportedVersion
	}
	// Many servers answer an unknown session with 400, as the TypeScript SDK's examples do.
	text := bytes.ToLower(body)
	return bytes.Contains(text, []byte("session")) || bytes.Contains(text, []byte("not initialized")) ||
		bytes.Contains(text, []byte("unsupported protocol version"))
}

// mayHaveRun tells a 404 that a server may have made of its tool's own error from one about the session.
func mayHaveRun(status int, body []byte, reply *wire.Message) bool {
	return status == http.StatusNotFound && reply != nil && parseID(reply.ID) != 0 && !bytes.Contains(bytes.ToLower(body), []byte("session"))
}

func (r *remote) send(ctx context.Context, m *wire.Message, auth Auth) error {
	response, err := r.plain(ctx, http.MethodPost, auth, "", m)
	if err != nil {
		return err
	}
	if excerpt(response); response.StatusCode/100 != 2 {
		return &StatusError{response.StatusCode}
	}
	return nil
}

// plain makes a legacy HTTP request that carries no JSON-RPC request.
func (r *remote) plain(ctx context.Context, method string, auth Auth, lastEventID string, m *wire.Message) (*http.Response, error) {
	h := http.Header{}
	if err := r.fill(ctx, h, auth); err != nil {
		return nil, err
	}
	if version := r.version(); version != "" {
		h.Set(wire.HeaderVersion, version)
	}
	if m == nil {
		h.Del("Content-Type")
	}
	if method == http.MethodGet {
		h.Set("Accept", "text/event-stream")
	}
	if lastEventID != "" {
		h.Set(wire.HeaderLastEventID, lastEventID)
	}
	return r.pool.endpoint.do(ctx, nil, method, h, m)
}

func (r *remote) close() {
	if !r.hasSession() {
		return
	}
	ctx, cancel := context.WithTimeout(r.pool.forced, goodbyeLimit)
	defer cancel()
	if response, err := r.plain(ctx, http.MethodDelete, r.latestAuth(), "", nil); err == nil {
		excerpt(response)
	}
}
