package upstream

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

const maxIdleConns = 1024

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
	raw syscall.RawConn
	// limit bounds a response's head. The reader of its body has a limit of its own.
	limit  io.LimitedReader
	reader *bufio.Reader
	// last is what lastHead says.
	last     *http.Response
	lastHead wire.LastHead
	// released is zero until the connection has been idle.
	released time.Time
}

func (d *direct) dial(ctx context.Context) (*directConn, error) {
	dialed, err := d.dialer.DialContext(ctx, "tcp", d.address)
	if err != nil {
		return nil, err
	}
	conn := &directConn{TCPConn: dialed.(*net.TCPConn), limit: io.LimitedReader{R: dialed}}
	conn.reader = bufio.NewReader(&conn.limit)
	if conn.raw, err = conn.SyscallConn(); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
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
