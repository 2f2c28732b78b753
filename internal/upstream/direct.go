package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

const (
	maxIdleConns    = 1024
	maxResponseHead = 1 << 20
	// sentWithHead is how much of a body is copied, to leave in one write with the head.
	sentWithHead = 128 << 10
)

// A direct makes plain HTTP/1.1 requests on the caller's own goroutine.
// net/http's Transport hands each one to two others and back, which costs more
// than the whole decision. The parsing is still net/http's.
type direct struct {
	dialer  *net.Dialer
	address string
	maxIdle time.Duration

	mu sync.Mutex
	// idle is oldest first. While it has any, a reaping is scheduled.
	idle    []*directConn
	reaping bool
}

type directConn struct {
	*net.TCPConn
	// limit bounds a response's head. The reader of its body has a limit of its own.
	limit    io.LimitedReader
	reader   *bufio.Reader
	released time.Time
}

func (d *direct) roundTrip(ctx context.Context, r *http.Request, m *wire.Message) (*http.Response, error) {
	conn, err := d.acquire(ctx)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	// A server may refuse a long body without reading it, so its answer counts for more than a failed write.
	writeErr := conn.write(r, m)
	response, err := conn.read(r)
	if err != nil {
		stop()
		conn.Close()
		return nil, cmp.Or(context.Cause(ctx), writeErr, err)
	}
	body := &directBody{from: d, conn: conn, body: response.Body, stop: stop, reusable: writeErr == nil && !response.Close}
	if response.Body == http.NoBody {
		body.end(true)
	} else {
		response.Body = body
	}
	return response, nil
}

func (c *directConn) write(r *http.Request, m *wire.Message) error {
	head, body := scratch.Get().(*bytes.Buffer), scratch.Get().(*bytes.Buffer)
	defer putScratch(head)
	defer putScratch(body)
	head.Reset()
	body.Reset()
	var content []byte
	fmt.Fprintf(head, "%s %s HTTP/1.1\r\nHost: %s\r\n", r.Method, r.URL.RequestURI(), cmp.Or(r.Host, r.URL.Host))
	if m != nil {
		body.Grow(m.Size())
		content = m.Append(body.AvailableBuffer())
		fmt.Fprintf(head, "Content-Length: %d\r\n", len(content))
	}
	if err := r.Header.WriteSubset(head, framingHeaders); err != nil {
		return err
	}
	head.WriteString("\r\n")
	// Not writev: the race detector does not take that to order a test and its mock server.
	first := min(len(content), sentWithHead)
	head.Write(content[:first])
	_, err := c.Write(head.Bytes())
	if err == nil && first < len(content) {
		_, err = c.Write(content[first:])
	}
	return err
}

var framingHeaders = map[string]bool{"Host": true, "Content-Length": true, "Transfer-Encoding": true, "Trailer": true}

func (c *directConn) read(r *http.Request) (*http.Response, error) {
	c.limit.N = maxResponseHead
	for {
		response, err := http.ReadResponse(c.reader, r)
		if err != nil || response.StatusCode >= http.StatusOK {
			c.limit.N = math.MaxInt64
			return response, err
		}
	}
}

// A directBody gives its connection back once it has been read to its end.
type directBody struct {
	from     *direct
	conn     *directConn
	body     io.Reader
	stop     func() bool
	reusable bool

	ended sync.Once
	err   error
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
		if b.stop() && whole && b.reusable && b.conn.reader.Buffered() == 0 {
			b.from.release(b.conn)
		} else {
			b.conn.Close()
		}
	})
}

func (d *direct) acquire(ctx context.Context) (*directConn, error) {
	for conn := d.newest(); conn != nil; conn = d.newest() {
		if isQuiet(conn.TCPConn) {
			return conn, nil
		}
		conn.Close()
	}
	dialed, err := d.dialer.DialContext(ctx, "tcp", d.address)
	if err != nil {
		return nil, err
	}
	conn := &directConn{TCPConn: dialed.(*net.TCPConn), limit: io.LimitedReader{R: dialed}}
	conn.reader = bufio.NewReader(&conn.limit)
	return conn, nil
}

func (d *direct) newest() (conn *directConn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.idle) - 1; last >= 0 {
		conn = d.idle[last]
		d.idle = slices.Delete(d.idle, last, last+1)
	}
	return conn
}

func (d *direct) release(conn *directConn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.idle) == maxIdleConns {
		conn.Close()
		return
	}
	conn.released = time.Now()
	d.idle = append(d.idle, conn)
	d.scheduleReaping()
}

func (d *direct) scheduleReaping() {
	if d.reaping || len(d.idle) == 0 {
		return
	}
	d.reaping = true
	time.AfterFunc(d.maxIdle-time.Since(d.idle[0].released), func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.closeIdleFor(d.maxIdle)
		d.reaping = false
		d.scheduleReaping()
	})
}

func (d *direct) closeIdle() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closeIdleFor(0)
}

func (d *direct) closeIdleFor(age time.Duration) {
	d.idle = slices.DeleteFunc(d.idle, func(conn *directConn) bool {
		old := time.Since(conn.released) >= age
		if old {
			conn.Close()
		}
		return old
	})
}
