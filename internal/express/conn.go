package express

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/ambit-gate/ambit/internal/coalesce"
	"github.com/ambit-gate/ambit/internal/wire"
)

const (
	// bufferSize is also the longest head that is served here.
	bufferSize = 8 << 10
	// linger gives a client that is still sending the time to read its answer, before the close resets the connection.
	linger = 500 * time.Millisecond
)

type conn struct {
	server *Server
	tcp    *net.TCPConn
	from   string
	reader *bufio.Reader
	// busy is set from a request's first byte to its answer's last, and by a shutdown that finds it unset.
	busy                  atomic.Bool
	readLimit, writeLimit deadline
	headBy                time.Time
	watch                 watch
	// header is emptied for each response.
	header http.Header
	// pieces is a write under way, which spare saves an allocation.
	pieces net.Buffers
	spare  [8][]byte
	// last is what lastHead says. Handlers get copies, which share its Header and URL.
	last     *http.Request
	lastHead wire.LastHead
}

func newConn(s *Server, tcp *net.TCPConn) *conn {
	c := &conn{server: s, tcp: tcp, from: tcp.RemoteAddr().String(), reader: bufio.NewReaderSize(tcp, bufferSize), header: http.Header{}}
	c.readLimit.apply, c.writeLimit.apply, c.watch.conn = tcp.SetReadDeadline, tcp.SetWriteDeadline, c
	return c
}

func (c *conn) claim() bool { return c.busy.CompareAndSwap(false, true) }

// serve answers requests until the connection should close, or else brings one that is not usual.
func (c *conn) serve() (rest *handedConn) {
	c.readLimit.set(c.headDeadline())
	for !c.server.closing.Load() && c.awaitRequest() == nil && c.claim() {
		r, err := c.readRequest()
		if err != nil {
			break
		}
		if r == nil {
			c.writeLimit.set(time.Time{})
			return &handedConn{TCPConn: c.tcp, unread: c.buffered(), headBy: c.headDeadline()}
		}
		if c.headBy = (time.Time{}); !c.answer(r) {
			break
		}
		c.readLimit.set(time.Now().Add(c.server.IdleTimeout))
		c.busy.Store(false)
	}
	return nil
}

func (c *conn) buffered() []byte {
	data, _ := c.reader.Peek(c.reader.Buffered())
	return data
}

// answer reports whether another request may follow.
func (c *conn) answer(r *http.Request) (reusable bool) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			c.server.ErrorLog.Printf("panic serving %s: %v\n%s", c.from, cause, debug.Stack())
		}
	}()
	clear(c.header)
	w := &response{conn: c, header: c.header, body: body{conn: c, hungUp: cancel}}
	w.body.R, w.body.N = c.reader, r.ContentLength
	r = r.WithContext(ctx)
	r.Body, r.RemoteAddr = &w.body, c.from
	w.body.begin()
	c.server.Handler.ServeHTTP(w, r)
	coalesce.Stage(int(w.written))
	reusable = w.finish()
	if c.watch.stop(); w.body.N > 0 && c.tcp.CloseWrite() == nil {
		cancel()
		time.Sleep(linger)
	}
	return reusable
}

// A deadline is moved only by more than a small share of the time left, as each move costs a timer's.
type deadline struct {
	at    time.Time
	apply func(time.Time) error
}

func (d *deadline) set(at time.Time) {
	if at.Equal(d.at) || !at.IsZero() && at.Sub(d.at).Abs() < time.Until(at)/64 {
		return
	}
	// It fails only on a closed connection, as the next read or write then does.
	d.at, _ = at, d.apply(at)
}
