package express

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
	"golang.org/x/net/http/httpguts"
)

const usualStart = "POST /"

// awaitRequest passes over the few line ends that some clients put after a body.
func (c *conn) awaitRequest() error {
	for spare := len("\r\n\r\n"); ; spare-- {
		first, err := c.reader.ReadByte()
		if err != nil {
			return err
		}
		if first != '\r' && first != '\n' || spare == 0 {
			return c.reader.UnreadByte()
		}
	}
}

// readRequest takes a usual request's head off the connection. For any other it returns nil, and takes nothing.
func (c *conn) readRequest() (*http.Request, error) {
	if size, length, header := c.lastHead.Match(c.buffered()); size > 0 {
		c.last.ContentLength, c.last.Header = length, header
		_, err := c.reader.Discard(size)
		return c.last, err
	}
	for searched := 0; ; {
		data := c.buffered()
		if known := min(len(data), len(usualStart)); string(data[:known]) != usualStart[:known] {
			return nil, nil
		}
		if end := wire.EndOfHead(data, searched); end >= 0 {
			r := parseUsual(data[:end])
			if r == nil {
				return nil, nil
			}
			c.last = r
			c.lastHead.Keep(string(data[:end]), r.Header)
			_, err := c.reader.Discard(end)
			return r, err
		}
		if len(data) == bufferSize {
			return nil, nil
		}
		c.readLimit.set(c.headDeadline())
		searched = len(data)
		if _, err := c.reader.Peek(searched + 1); err != nil {
			return nil, err
		}
	}
}

// headDeadline counts from the connection's start for its first request, and for a later one from its first bytes.
func (c *conn) headDeadline() time.Time {
	if c.headBy.IsZero() {
		c.headBy = time.Now().Add(c.server.ReadHeaderTimeout)
	}
	return c.headBy
}

type parser struct {
	head   bytes.Reader
	reader bufio.Reader
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// parseUsual makes the checks that net/http's server adds to its parser's.
func parseUsual(head []byte) *http.Request {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.head.Reset(head)
	p.reader.Reset(&p.head)
	r, err := http.ReadRequest(&p.reader)
	if err != nil || p.reader.Buffered()+p.head.Len() > 0 || r.Proto != "HTTP/1.1" || r.ContentLength < 0 || r.Close ||
		r.Header["Expect"] != nil || r.Host == "" || !httpguts.ValidHostHeader(r.Host) {
		return nil
	}
	for name := range r.Header {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil
		}
	}
	// It would be wrong for the next request that shares this header.
	delete(r.Header, "Content-Length")
	return r
}

// A body is a request's. From its end on, the connection is watched for a hang-up.
type body struct {
	wire.SizedBody
	conn   *conn
	hungUp func()
}

func (b *body) begin() {
	if c := b.conn; b.N == 0 {
		c.watch.start(b.hungUp)
	} else if b.N > int64(c.reader.Buffered()) {
		c.readLimit.set(time.Now().Add(c.server.ReadTimeout))
	}
}

func (b *body) Read(p []byte) (int, error) {
	if b.N == 0 {
		return 0, io.EOF
	}
	n, err := b.SizedBody.Read(p)
	if b.N == 0 {
		b.conn.watch.start(b.hungUp)
	} else if err != nil {
		b.hungUp()
	}
	return n, err
}
