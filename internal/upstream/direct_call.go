package upstream

import (
	"cmp"
	"context"
	"io"
	"math"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/ambit-gate/ambit/internal/coalesce"
	"github.com/ambit-gate/ambit/internal/wire"
)

const maxResponseHead = 1 << 20

// A line holds the connection that a request is using, so that it can be cut off.
type line struct{ conn atomic.Pointer[directConn] }

func (l *line) hangUp() {
	if conn := l.conn.Swap(nil); conn != nil {
		conn.Close()
	}
}

func (d *direct) roundTrip(ctx context.Context, l *line, request *encoded) (*http.Response, error) {
	body := &directBody{from: d, line: l}
	if l == nil {
		body.line = new(line)
		body.unwatch = context.AfterFunc(ctx, body.line.hangUp)
	}
	response, err := body.ask(ctx, request)
	if err != nil {
		body.end(false)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if body.body = response.Body; response.Body == http.NoBody {
		body.end(true)
	} else {
		response.Body = body
	}
	return response, nil
}

// A directBody gives its connection back once it has been read to its end.
type directBody struct {
	from     *direct
	line     *line
	unwatch  func() bool
	conn     *directConn
	body     io.Reader
	reusable bool

	ended sync.Once
	err   error
}

// ask sends the request on the newest connection that is still good, and reads the response's head.
func (b *directBody) ask(ctx context.Context, request *encoded) (_ *http.Response, err error) {
	coalesce.Stage(request.size)
	var writeErr error
	for sent := false; !sent; {
		b.line.hangUp()
		conn := b.from.newest()
		if conn == nil {
			if conn, err = b.from.dial(ctx); err != nil {
				return nil, err
			}
		}
		b.conn = conn
		if b.line.conn.Store(conn); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		sent, writeErr = conn.send(request)
	}
	// A server may refuse a long body without reading it, so its answer counts for more than a failed write.
	response, err := b.conn.readHead()
	if err != nil {
		return nil, cmp.Or(writeErr, err)
	}
	b.reusable = writeErr == nil && !response.Close
	return response, nil
}

// send sends nothing on a connection that was closed, or spoken on, while idle.
func (c *directConn) send(request *encoded) (sent bool, err error) {
	if c.released.IsZero() {
		return true, request.writeTo(c.TCPConn)
	}
	// The read that finds the connection quiet also begins the wait for the answer.
	waitErr := c.raw.Read(func(fd uintptr) (done bool) {
		if sent || !isQuiet(fd) {
			return true
		}
		sent, err = true, request.writeTo(c.TCPConn)
		return err != nil
	})
	return sent, cmp.Or(err, waitErr)
}

func (c *directConn) readHead() (*http.Response, error) {
	c.limit.N = maxResponseHead
	defer func() { c.limit.N = math.MaxInt64 }()
	_, _ = c.reader.Peek(1) // An error comes again below.
	arrived, _ := c.reader.Peek(c.reader.Buffered())
	if size, length, header := c.lastHead.Match(arrived); length > 0 {
		response := *c.last
		response.Header = header
		response.ContentLength, response.Body = length, &wire.SizedBody{LimitedReader: io.LimitedReader{R: c.reader, N: length}}
		_, err := c.reader.Discard(size)
		return &response, err
	}
	c.lastHead.Forget()
	head := string(arrived[:max(0, wire.EndOfHead(arrived, 0))])
	for first := true; ; first = false {
		response, err := http.ReadResponse(c.reader, nil)
		if err == nil && first && response.StatusCode == http.StatusOK && response.ContentLength > 0 {
			c.last = new(*response)
			c.lastHead.Keep(head, response.Header)
		}
		if err != nil || response.StatusCode >= http.StatusOK {
			return response, err
		}
	}
}

func (b *directBody) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	if n, b.err = b.body.Read(p); b.err != nil {
		b.end(b.err == io.EOF) //nolint:errorlint // A wrapped EOF is not a body's clean end.
	}
	return n, b.err
}

func (b *directBody) Close() error {
	b.end(false)
	return nil
}

func (b *directBody) end(whole bool) {
	b.ended.Do(func() {
		if b.unwatch != nil {
			b.unwatch()
		}
		switch {
		case b.conn == nil || !b.line.conn.CompareAndSwap(b.conn, nil):
		case whole && b.reusable && b.conn.reader.Buffered() == 0:
			b.from.release(b.conn)
		default:
			b.conn.Close()
		}
	})
}
