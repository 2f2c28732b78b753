package express

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
)

// maxDrain is how much of a body that the handler left is read away, to keep the connection.
const maxDrain = 256 << 10

// A response is the [http.ResponseWriter] of a usual request. It sends no 1xx status, and guesses no Content-Type.
type response struct {
	conn   *conn
	header http.Header
	body   body

	status int
	// out holds what is not sent yet: up to headSize a head without its end, and then some of the body.
	out      *bytes.Buffer
	headSize int
	// length is what the handler declared, or -1.
	length, written int64
	chunked, last   bool
	deadline        time.Time
	err             error
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

var lineEnd, lastChunk = []byte("\r\n"), []byte("0\r\n\r\n")

var framingHeaders = map[string]bool{"Connection": true, "Content-Length": true, "Date": true, "Transfer-Encoding": true}

func (w *response) Header() http.Header { return w.header }

func (w *response) WriteHeader(status int) {
	if w.status != 0 {
		return
	}
	w.status, w.length, w.out = status, -1, buffers.Get().(*bytes.Buffer)
	if length, err := strconv.ParseUint(w.header.Get("Content-Length"), 10, 63); err == nil {
		w.length = int64(length)
	}
	w.last = httpguts.HeaderValuesContainsToken(w.header["Connection"], "close")
	w.out.Reset()
	line := strconv.AppendInt(append(w.out.AvailableBuffer(), "HTTP/1.1 "...), int64(status), 10)
	line = append(append(line, ' '), http.StatusText(status)...)
	w.out.Write(append(append(append(line, "\r\nDate: "...), date()...), "\r\n"...))
	_ = w.header.WriteSubset(w.out, framingHeaders)
	w.headSize = w.out.Len()
}

func (w *response) bodyless() bool {
	return w.status == http.StatusNoContent || w.status == http.StatusNotModified
}

func (w *response) Write(p []byte) (int, error) {
	if err := w.WritePieces(w.deadline, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// A PieceWriter is a response that can send several pieces in one system call, with no copy.
type PieceWriter interface {
	WritePieces(deadline time.Time, pieces ...[]byte) error
}

func (w *response) WritePieces(deadline time.Time, pieces ...[]byte) error {
	size := sizeOf(pieces)
	switch w.WriteHeader(http.StatusOK); {
	case w.bodyless():
		return http.ErrBodyNotAllowed
	case w.length >= 0 && w.written+int64(size) > w.length:
		return http.ErrContentLength
	}
	if w.written, w.deadline = w.written+int64(size), deadline; w.out.Len()+size > bufferSize {
		w.send(false, pieces...)
		return w.err
	}
	for _, piece := range pieces {
		w.out.Write(piece)
	}
	return w.err
}

func sizeOf(pieces [][]byte) (size int) {
	for _, piece := range pieces {
		size += len(piece)
	}
	return size
}

// FlushError and SetWriteDeadline are for [http.ResponseController].
func (w *response) FlushError() error {
	w.WriteHeader(http.StatusOK)
	w.send(false)
	return w.err
}

func (w *response) SetWriteDeadline(at time.Time) error {
	w.deadline = at
	return nil
}

// finish reports whether another request may follow.
func (w *response) finish() (reusable bool) {
	w.WriteHeader(http.StatusOK)
	w.send(true)
	buffers.Put(w.out)
	w.out = nil
	return w.err == nil && !w.last && (w.bodyless() || w.length < 0 || w.written == w.length)
}

// send writes what waits and more, in one system call.
func (w *response) send(end bool, more ...[]byte) {
	// What goes between the head and the body is put together after them.
	w.out.Grow(128)
	head, waiting, frame := w.out.Bytes()[:w.headSize], w.out.Bytes()[w.headSize:], w.out.AvailableBuffer()
	if w.headSize > 0 {
		frame = w.endHead(frame, end)
	}
	c := w.conn
	c.pieces = append(append(c.spare[:0], head, frame, waiting), more...)
	if size := len(waiting) + sizeOf(more); w.chunked && size > 0 {
		c.pieces[1] = append(strconv.AppendInt(frame, int64(size), 16), lineEnd...)
		c.pieces = append(c.pieces, lineEnd)
	}
	if w.chunked && end {
		c.pieces = append(c.pieces, lastChunk)
	}
	if w.err == nil && sizeOf(c.pieces) > 0 {
		c.writeLimit.set(w.deadline)
		if _, w.err = c.pieces.WriteTo(c.tcp); w.err != nil {
			w.body.hungUp()
		}
	}
	clear(c.spare[:])
	w.out.Reset()
	w.headSize = 0
}

// endHead settles how the body ends, and whether the connection outlasts it.
func (w *response) endHead(dst []byte, end bool) []byte {
	if left := w.body.N; left > 0 && left <= maxDrain {
		_, _ = io.Copy(io.Discard, &w.body)
	}
	if w.last = w.last || w.body.N > 0 || w.conn.server.closing.Load(); w.last {
		dst = append(dst, "Connection: close\r\n"...)
	}
	if w.length < 0 && end {
		w.length = w.written
	}
	switch {
	case w.bodyless():
	case w.length >= 0:
		dst = append(strconv.AppendInt(append(dst, "Content-Length: "...), w.length, 10), "\r\n"...)
	default:
		w.chunked, dst = true, append(dst, "Transfer-Encoding: chunked\r\n"...)
	}
	return append(dst, "\r\n"...)
}

type datedSecond struct {
	unix int64
	text string
}

var lastDate atomic.Pointer[datedSecond]

func date() string {
	now, known := time.Now(), lastDate.Load()
	if known == nil || known.unix != now.Unix() {
		known = &datedSecond{now.Unix(), now.UTC().Format(http.TimeFormat)}
		lastDate.Store(known)
	}
	return known.text
}
