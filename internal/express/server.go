// Package express answers the usual request, a plain HTTP/1.1 POST of known length,
// without the goroutine and the timers that net/http's server starts for each one.
// The parsing is still net/http's. A connection that brings anything else, a
// malformed request included, is handed to net/http's server before a byte of it is taken.
package express

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// A Server is an [http.Server] whose Serve takes the short way. That follows its
// Handler, ErrorLog and three read timeouts, which must all be set.
type Server struct {
	http.Server

	closing atomic.Bool
	mu      sync.Mutex
	conns   map[*conn]struct{}
	serving sync.WaitGroup
}

// Serve takes a TCP listener.
func (s *Server) Serve(l net.Listener) error {
	rest := &handover{Listener: l, accepted: make(chan accepted), over: make(chan struct{})}
	defer close(rest.over)
	go s.accept(rest)
	return s.Server.Serve(rest)
}

func (s *Server) accept(rest *handover) {
	for {
		tcp, err := rest.Listener.Accept()
		if err == nil {
			s.start(newConn(s, tcp.(*net.TCPConn)), rest)
		} else if !rest.pass(accepted{err: err}) { // net/http knows which errors pass, and how long to wait.
			return
		}
	}
}

func (s *Server) start(c *conn, rest *handover) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Load() {
		c.tcp.Close()
		return
	}
	if s.conns == nil {
		s.conns = map[*conn]struct{}{}
	}
	s.conns[c] = struct{}{}
	s.serving.Go(func() {
		if handed := c.serve(); handed == nil || !rest.pass(accepted{conn: handed}) {
			c.tcp.Close()
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
	})
}

// Shutdown is [http.Server.Shutdown].
func (s *Server) Shutdown(ctx context.Context) error {
	s.closeConns((*conn).claim)
	err := s.Server.Shutdown(ctx)
	done := make(chan struct{})
	go func() {
		s.serving.Wait()
		close(done)
	}()
	select {
	case <-done:
		return err
	case <-ctx.Done():
		return errors.Join(err, ctx.Err())
	}
}

// Close is [http.Server.Close].
func (s *Server) Close() error {
	s.closeConns(func(*conn) bool { return true })
	return s.Server.Close()
}

func (s *Server) closeConns(chosen func(*conn) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing.Store(true)
	for c := range s.conns {
		if chosen(c) {
			c.tcp.Close()
		}
	}
}
