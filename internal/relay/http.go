package relay

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/wire"
)

// ServeHTTP is the Streamable HTTP endpoint, for both eras.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v, out := g.view(), newResponse(w, r)
	if r.Method != http.MethodPost && r.Method != http.MethodGet && r.Method != http.MethodDelete {
		w.Header().Set("Allow", "GET, POST, DELETE")
		out.refuse(http.StatusMethodNotAllowed, "use POST")
		return
	}
	body := &doorway.Body{Request: r, Limit: int64(v.Config.Limits.MessageSize), Lends: true}
	credential, err := v.Authenticate(r.Context(), r.Header, body.Covered)
	if err != nil {
		body.Limit = app.StrangerBodyLimit
		status, message := v.TurnAway(w.Header(), r, err, door, body.Covered)
		out.finish(status, false, wire.Error(nil, wire.CodeDenied, message, nil))
		return
	}
	wire.Attribute(r, credential.Caller.Principal)
	x := &exchange{g: g, view: v, credential: credential, caller: credential.Caller, header: r.Header}
	x.peer = peer{g: g, to: out}
	if id := r.Header.Get(wire.HeaderSession); !wire.Modern(r.Header.Get(wire.HeaderVersion)) {
		x.peer.owner = doorway.Identity(&credential.Caller)
		if id != "" {
			var status int
			if x.session, status, err = x.findSession(r.Context(), id); err != nil {
				x.reject(out, body, status, err)
				return
			}
			x.session.enter()
			defer x.session.leave()
		}
	}

	switch {
	case r.Method == http.MethodPost:
		x.post(r, out, body)
	case x.session == nil:
		w.Header().Set("Allow", "POST")
		out.refuse(http.StatusMethodNotAllowed, "without a session, use POST")
	case r.Method == http.MethodGet:
		x.stream(r, out, body)
	default:
		if err := x.deleteSession(r.Context()); err != nil {
			out.refuse(http.StatusServiceUnavailable, err.Error())
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

func (r *response) refuse(status int, message string) {
	code := wire.CodeInvalidRequest
	switch status {
	case http.StatusTooManyRequests:
		code = codeBusy
	case http.StatusServiceUnavailable:
		code = wire.CodeInternal
	}
	r.finish(status, false, wire.Error(nil, code, message, nil))
}

// reject refuses a whole HTTP request, and records what it asked for.
func (x *exchange) reject(out *response, body *doorway.Body, status int, err error) {
	if body.Request.Method == http.MethodPost {
		x.recordRefusal(body.Covered(), err)
	}
	// A client that is still sending would see a broken connection, and never the reason.
	_, _ = io.CopyN(io.Discard, body.Request.Body, drainLimit)
	out.refuse(status, err.Error())
}

const drainLimit = 256 << 20

func (x *exchange) post(r *http.Request, out *response, body *doorway.Body) {
	if err := wire.CheckContentType(r.Header); err != nil {
		x.reject(out, body, http.StatusUnsupportedMediaType, err)
		return
	}
	if err := body.Read(); errors.Is(err, wire.ErrTooLarge) {
		x.reject(out, body, http.StatusRequestEntityTooLarge, err)
		return
	} else if errors.Is(err, wire.ErrNoRoom) {
		x.reject(out, body, http.StatusTooManyRequests, err)
		return
	} else if err != nil {
		out.refuse(http.StatusBadRequest, "the request could not be read: "+err.Error())
		return
	}

	// In a session, hanging up is not cancelling.
	ctx, running := r.Context(), (*running)(nil)
	if x.session != nil {
		ctx, running = x.session.ctx, &x.session.running
	}
	if body.Batch {
		out.keepOpen()
		if replies := x.acceptBatch(ctx, body.Messages, running)(); len(replies) > 0 {
			out.finish(http.StatusOK, true, replies...)
		} else {
			out.finish(http.StatusAccepted, false)
		}
		return
	}
	in := body.Messages[0]
	claim := x.claim(ctx)
	defer claim.Release()
	answer := x.accept(claim, in, running)
	if answer == nil {
		out.finish(http.StatusAccepted, false)
		return
	}
	opens := in.Method == "initialize" && x.session == nil
	if !opens {
		out.keepOpen()
	}
	reply := answer()
	if reply == nil {
		// A cancelled request gets no reply, but must still end as a stream does.
		if out.canStream {
			out.comment()
		}
		out.finish(http.StatusAccepted, false)
		return
	}
	if opens && x.session != nil {
		if err := x.keepSession(ctx); err != nil {
			out.finish(http.StatusServiceUnavailable, false, x.fail(wire.CodeInternal, "%v", err))
			return
		}
		out.w.Header().Set(wire.HeaderSession, x.session.id)
	}
	out.finish(x.statusOf(reply), false, reply)
	if x.concluded {
		body.GiveBack()
		claim.GiveBack()
	}
}

func (x *exchange) statusOf(reply *wire.Message) int {
	if x.unreadable {
		return http.StatusBadRequest
	}
	if reply.ErrorCode() == codeBusy {
		return http.StatusTooManyRequests
	}
	if x.modern && reply.Error != nil {
		switch reply.ErrorCode() {
		case wire.CodeMethodNotFound:
			return http.StatusNotFound
		case wire.CodeHeaderMismatch, wire.CodeMissingCapability, wire.CodeUnsupportedVersion:
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}

// stream serves a session's GET stream. A new one takes over from the last,
// whose client may be gone without the connection showing it.
func (x *exchange) stream(r *http.Request, out *response, body *doorway.Body) {
	if !out.canStream {
		out.refuse(http.StatusNotAcceptable, "Accept must include text/event-stream")
		return
	}
	// What the stream carries is judged by the token that opened it, not the one that began the session.
	caller := x.Narrow(r.Context(), x.credential, r.Header, nil, body.Covered)
	x.session.caller.Store(&caller)
	ctx, stop := x.g.streamContext(r.Context(), x.credential.Expires)
	defer stop()
	defer context.AfterFunc(x.session.ctx, stop)()
	if previous := x.session.stopStream.Swap(&stop); previous != nil {
		(*previous)()
	}
	out.keepOpen()
	out.comment()
	x.session.pump(ctx, out)
	out.finish(http.StatusOK, false)
}
