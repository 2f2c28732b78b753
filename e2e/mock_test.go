package e2e

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// A mockScript says what a mock upstream is. The zero value is a legacy server on HTTP with the tool "echo".
// A tool returns its arguments, unless it is in Results or is one of those in mockserver_test.go.
type mockScript struct {
	Stdio, Modern bool
	// Each entry of a list is a name, or a whole JSON object.
	Tools, Prompts, Resources, Templates []string
	// Results holds the JSON result of a tool, by its name.
	Results  map[string]string
	PageSize int
	// StuckCursor makes every page point to the same next one.
	StuckCursor bool
	// Unlisting answers tools/list with an error.
	Unlisting bool
	// Hung answers nothing. Down answers 503, or exits.
	Hung, Down bool
	// Noisy logs, prints junk and frames its events oddly before each reply.
	Noisy bool
	// Status is the HTTP status of every tool call.
	Status int
	// AskAfter holds the question of the tool "ask" back until this tool has been called.
	AskAfter string
	// Released lets the tool "wait" return.
	Released bool
}

// A mock is an upstream that records what it receives:
//
//	m := newMock(t, mockScript{Tools: []string{"read", "write"}})
//	config := "upstreams:\n  files:\n    " + m.address() + "\n    tools: ..."
type mock struct {
	t      testing.TB
	dir    string
	url    string
	script mockScript
	server *mockServer
}

func newMock(t testing.TB, script mockScript) *mock {
	t.Helper()
	m := &mock{t: t, dir: t.TempDir(), script: script}
	m.edit(func(*mockScript) {})
	if !script.Stdio {
		m.server = &mockServer{dir: m.dir}
		server := httptest.NewServer(m.server)
		t.Cleanup(func() {
			server.CloseClientConnections()
			server.Close()
		})
		m.url = server.URL + "/mcp"
	}
	return m
}

// command starts a mock that is on stdio.
func (m *mock) command() []string { return program("mock", m.dir) }

// address is the key and value of an upstream's config that lead to the mock.
func (m *mock) address() string {
	if m.script.Stdio {
		return "command: " + string(jsonOf(m.command()))
	}
	return "url: " + string(jsonOf(m.url))
}

// edit changes the script of a running mock, which does not announce it.
func (m *mock) edit(change func(*mockScript)) {
	m.t.Helper()
	change(&m.script)
	path := filepath.Join(m.dir, "script")
	testkit.NoError(m.t, os.WriteFile(path+".new", []byte(jsonOf(m.script)), 0o600))
	testkit.NoError(m.t, os.Rename(path+".new", path))
}

// A mockReceipt is a message as a mock received it, or the start of a mock's process.
type mockReceipt struct {
	Message jsonText
	// Verb and Header are set on HTTP, and Env at a start.
	Verb   string
	Header http.Header
	Env    []string
	PID    int
}

// log is everything that the mock received, as text.
func (m *mock) log() string {
	data, _ := os.ReadFile(filepath.Join(m.dir, "log"))
	return string(data)
}

func (m *mock) receipts(keep func(mockReceipt) bool) (receipts []mockReceipt) {
	for line := range strings.Lines(m.log()) {
		if r := (mockReceipt{}); json.Unmarshal([]byte(line), &r) == nil && keep(r) {
			receipts = append(receipts, r)
		}
	}
	return receipts
}

func (m *mock) received(method string) []mockReceipt {
	return m.receipts(func(r mockReceipt) bool { return r.Message != "" && r.Message.str("method") == method })
}

func (m *mock) calls() []mockReceipt { return m.received("tools/call") }

// last is the latest thing that the mock received.
func (m *mock) last() (r mockReceipt) {
	log := strings.TrimSpace(m.log())
	_ = json.Unmarshal([]byte(log[strings.LastIndexByte(log, '\n')+1:]), &r)
	return r
}

func (m *mock) starts() []mockReceipt {
	return m.receipts(func(r mockReceipt) bool { return len(r.Env) > 0 })
}

// await returns the nth message with this method, counting from 1, once it has come.
func (m *mock) await(method string, n int) mockReceipt {
	m.t.Helper()
	testkit.Eventually(m.t, "the mock receives "+method, func() bool { return len(m.received(method)) >= n })
	return m.received(method)[n-1]
}

func init() {
	programs["mock"] = func(args []string) {
		s := &mockServer{dir: args[0]}
		s.record(mockReceipt{Env: os.Environ()})
		var mu sync.Mutex
		send := func(m jsonText) {
			mu.Lock()
			defer mu.Unlock()
			if s.script().Noisy {
				fmt.Print("not JSON\r\n\n")
				fmt.Fprint(os.Stderr, strings.Repeat("e", 1<<20))
			}
			fmt.Println(m)
		}
		if !s.script().Modern {
			s.streams.Store("stdio", send)
		}
		lines := bufio.NewScanner(os.Stdin)
		lines.Buffer(nil, 64<<20)
		for lines.Scan() && !s.script().Down {
			message := jsonText(lines.Text())
			s.record(mockReceipt{Message: message})
			if work := s.accept(context.Background(), "", message, send); work != nil {
				go work()
			}
		}
		// A real server needs a moment to save its work.
		time.Sleep(20 * time.Millisecond)
		s.record(mockReceipt{Message: `{"method":"input closed"}`})
	}
}

func (s *mockServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	message, script, session := jsonText(body), s.script(), r.Header.Get("Mcp-Session-Id")
	method := message.str("method")
	s.record(mockReceipt{Message: message, Verb: r.Method, Header: r.Header})
	var mu sync.Mutex
	over := false
	defer func() { mu.Lock(); over = true; mu.Unlock() }()
	write := func(pieces ...string) {
		mu.Lock()
		defer mu.Unlock()
		for i := 0; i < len(pieces) && !over; i++ {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, pieces[i])
			w.(http.Flusher).Flush()
		}
	}
	send := func(m jsonText) {
		if script.Noisy {
			write("id: 1\r\ndata:\r", "\n\r\n: comment\r\ndata: junk\r\revent: message\r\nda", "ta: "+string(m)+"\r", "\n\r\n")
		} else {
			write("data: " + string(m) + "\n\n")
		}
	}

	_, known := s.sessions.Load(session)
	switch {
	case script.Down:
		w.WriteHeader(http.StatusServiceUnavailable)
	case script.Status != 0 && method == "tools/call":
		w.WriteHeader(script.Status)
	case script.Modern && r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case script.Modern && (r.Header.Get("Mcp-Method") != method || r.Header.Get("Mcp-Name") != mirroredName(message)):
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32020,"message":"header mismatch"}}`, message.at("id"))
	case !script.Modern && session == "" && method != "initialize" && !script.Hung:
		w.WriteHeader(http.StatusBadRequest)
	case session != "" && !known:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodDelete:
		s.sessions.Delete(session)
	case r.Method == http.MethodGet:
		s.streams.Store(r, send)
		defer s.streams.Delete(r)
		write(": open\n\n")
		<-r.Context().Done()
	default:
		if method == "initialize" {
			session = rand.Text()
			s.sessions.Store(session, true)
			w.Header().Set("Mcp-Session-Id", session)
		}
		if work := s.accept(r.Context(), session, message, send); work != nil {
			work()
		} else {
			w.WriteHeader(http.StatusAccepted)
		}
	}
}
