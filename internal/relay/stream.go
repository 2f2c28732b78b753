package relay

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/express"
	"github.com/ambit-gate/ambit/internal/wire"
)

const (
	// keepAlive is how long a response stays silent, so that no proxy or client gives up on a long call.
	keepAlive = 15 * time.Second
	// stallLimit is how long a client may take over one piece of a response before it is dropped.
	stallLimit = 10 * time.Second
	pieceSize  = 256 << 10
)

// A response is the answer to one HTTP request. It is plain JSON unless
// something has to be sent before the reply, and then it is an event stream.
type response struct {
	w http.ResponseWriter
	// canStream is false for a client that does not accept event streams.
	canStream bool

	mu              sync.Mutex
	streaming, over bool
	silence         *time.Timer
}

func newResponse(w http.ResponseWriter, r *http.Request) *response {
	accept := strings.Join(r.Header["Accept"], ",")
	return &response{w: w, canStream: accept == "" || strings.Contains(accept, "text/event-stream") || strings.Contains(accept, "*/*")}
}

// keepOpen has the response send a comment whenever it has been silent for long.
func (r *response) keepOpen() {
	if !r.canStream {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.silence = time.AfterFunc(keepAlive, r.comment)
}

func (r *response) comment() { r.event([]byte(": open\n\n")) }

func (r *response) send(m *wire.Message) bool {
	return r.canStream && r.event(wire.AppendEvent(make([]byte, 0, m.Size()), m))
}

func (r *response) event(data []byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return false
	}
	if !r.streaming {
		r.streaming = true
		h := r.w.Header()
		h.Set("Content-Type", "text/event-stream")
		h.Set("Cache-Control", "no-store, no-transform")
		h.Set("X-Accel-Buffering", "no")
	}
	if r.silence != nil {
		r.silence.Reset(keepAlive)
	}
	control := http.NewResponseController(r.w)
	r.over = r.write(data) != nil || control.Flush() != nil || control.SetWriteDeadline(time.Time{}) != nil
	return !r.over
}

// write sends data, giving a slow reader time for each piece but not for ever.
func (r *response) write(data []byte) error {
	control := http.NewResponseController(r.w)
	for len(data) > 0 {
		piece := data[:min(len(data), pieceSize)]
		if err := control.SetWriteDeadline(time.Now().Add(stallLimit)); err != nil {
			return err
		}
		if _, err := r.w.Write(piece); err != nil {
			return err
		}
		data = data[len(piece):]
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// finish sends the replies, which are a batch's or just one, and ends the response.
func (r *response) finish(status int, batch bool, replies ...*wire.Message) {
	buffer := buffers.Get().(*[]byte)
	data := (*buffer)[:0]
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.silence != nil {
		r.silence.Stop()
	}
	switch {
	case r.over:
	case r.streaming:
		for _, m := range replies {
			data = wire.AppendEvent(data, m)
		}
		_ = r.write(data)
	case len(replies) == 0:
		r.w.WriteHeader(status)
	case batch:
		data = appendReplies(data, batch, replies)
		r.writeJSON(status, data, nil, nil)
	default:
		var largest, rest []byte
		data, largest, rest = replies[0].Pieces(data)
		r.writeJSON(status, data, largest, rest)
	}
	r.over = true
	if cap(data) <= pieceSize {
		*buffer = data
		buffers.Put(buffer)
	}
}

func (r *response) writeJSON(status int, start, middle, end []byte) {
	size := len(start) + len(middle) + len(end)
	h := r.w.Header()
	h["Content-Type"], h["Content-Length"] = jsonType, []string{strconv.Itoa(size)}
	r.w.WriteHeader(status)
	if w, ok := r.w.(express.PieceWriter); ok && size <= pieceSize {
		_ = w.WritePieces(time.Now().Add(stallLimit), start, middle, end)
	} else if r.write(start) == nil && r.write(middle) == nil {
		_ = r.write(end)
	}
}

var jsonType = []string{"application/json"}

func appendReplies(dst []byte, batch bool, replies []*wire.Message) []byte {
	if !batch {
		return replies[0].Append(dst)
	}
	separator := byte('[')
	for _, m := range replies {
		dst, separator = m.Append(append(dst, separator)), ','
	}
	return append(dst, ']')
}

// streamContext ends a stream of notifications at shutdown, and when the token that opened it expires.
func (g *Gateway) streamContext(parent context.Context, expires time.Time) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	unhook := context.AfterFunc(g.closing, cancel)
	if expires.IsZero() {
		return ctx, func() { unhook(); cancel() }
	}
	timer := time.AfterFunc(time.Until(expires), cancel)
	return ctx, func() { timer.Stop(); unhook(); cancel() }
}
