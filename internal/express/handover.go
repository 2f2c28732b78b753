package express

import (
	"net"
	"time"
)

// A handover is the listener that net/http's server sees.
type handover struct {
	net.Listener
	accepted chan accepted
	// over is closed once that server accepts no more.
	over chan struct{}
}

type accepted struct {
	conn net.Conn
	err  error
}

func (h *handover) Accept() (net.Conn, error) {
	next := <-h.accepted
	return next.conn, next.err
}

func (h *handover) pass(next accepted) (taken bool) {
	select {
	case h.accepted <- next:
		return true
	case <-h.over:
		return false
	}
}

// A handedConn begins with what was read from it and not served.
type handedConn struct {
	*net.TCPConn
	unread []byte
	// headBy takes the place of the first deadline, which is for the head that has already begun.
	headBy time.Time
}

func (c *handedConn) SetReadDeadline(at time.Time) error {
	if !c.headBy.IsZero() {
		at, c.headBy = c.headBy, time.Time{}
	}
	return c.TCPConn.SetReadDeadline(at)
}

func (c *handedConn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.TCPConn.Read(p)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}
