package upstream

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/ambit-gate/ambit/internal/wire"
)

// A mock is an HTTP server that does the handshake, records every request, and leaves the rest to a test.
type mock struct {
	record
	config      Config
	era         string
	sessions    atomic.Int32 // the one session that it knows, unless negative
	connections atomic.Int32
	// before may answer a request in the mock's place.
	before func(http.ResponseWriter, *http.Request) bool
}

type mockHandler func(w http.ResponseWriter, r *http.Request, m *wire.Message)

func newMock(t testing.TB, era string, handle mockHandler) *mock {
	s := &mock{era: era}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.add(fmt.Sprint(r.Method, " ", string(body), " ", r.Header))
		if m, _ := wire.Parse(body); (s.before == nil || !s.before(w, r)) && !s.greet(w, r, m) {
			handle(w, r, m)
		}
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	s.config.URL = server.URL
	return s
}

func (s *mock) greet(w http.ResponseWriter, r *http.Request, m *wire.Message) bool {
	session := r.Header.Get(wire.HeaderSession)
	switch {
	case m.Method == "initialize" && s.era == legacy:
		if s.sessions.Load() >= 0 {
			w.Header().Set(wire.HeaderSession, fmt.Sprint(s.sessions.Add(1)))
		}
		fmt.Fprint(w, response(m, mockInitialized))
	case m.Method == "server/discover" && s.era == modern:
		fmt.Fprint(w, response(m, mockDiscovered))
	case m.Method == "initialize" || m.Method == "server/discover":
		http.Error(w, refusal(m), http.StatusBadRequest)
	case session != "" && session != fmt.Sprint(s.sessions.Load()):
		http.NotFound(w, r)
	case r.Method == http.MethodGet:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case !m.IsRequest():
		w.WriteHeader(http.StatusAccepted)
	default:
		return false
	}
	return true
}

func answering(result string) mockHandler {
	return func(w http.ResponseWriter, _ *http.Request, m *wire.Message) { fmt.Fprint(w, response(m, result)) }
}

// events sends each part by itself.
func events(w http.ResponseWriter, parts ...string) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	for _, part := range parts {
		fmt.Fprint(w, part)
		w.(http.Flusher).Flush()
	}
}
