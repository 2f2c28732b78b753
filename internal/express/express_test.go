package express

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func newServer(handler http.HandlerFunc) *Server {
	return &Server{Server: http.Server{
		Handler: handler, ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Minute, ReadTimeout: time.Minute, IdleTimeout: time.Minute,
	}}
}

func listen(t testing.TB, s interface {
	Serve(net.Listener) error
	io.Closer
},
) (address string) {
	l := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	go s.Serve(l) //nolint:errcheck // It ends with the test.
	t.Cleanup(func() { s.Close() })
	return l.Addr().String()
}

type client struct {
	*net.TCPConn
	reader *bufio.Reader
}

func dial(t testing.TB, address, send string) client {
	conn := testkit.Must(net.Dial("tcp", address)).(*net.TCPConn)
	t.Cleanup(func() { conn.Close() })
	testkit.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, _ = io.WriteString(conn, send) // A server may refuse it half-way.
	return client{conn, bufio.NewReader(conn)}
}

// reply describes the next response, less what may differ between two right ones.
func (c client) reply() (string, error) {
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	_, dateErr := http.ParseTime(response.Header.Get("Date"))
	response.Header.Del("Date")
	response.Header.Del("Content-Length")
	return fmt.Sprint(response.Status, " ", dateErr == nil, response.Header, string(body), err != nil), nil
}

func post(path, fields, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: a\r\n%sContent-Length: %d\r\n\r\n%s", path, fields, len(body), body)
}

// mirror says what it was asked, in the way that the path names.
func mirror(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain")
	if r.URL.Path == "/unread" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	body, err := io.ReadAll(r.Body)
	header := r.Header.Clone()
	header.Del("Content-Length")
	text := fmt.Sprintf("%s %q %q %q %q %d %q %v", r.Method, r.URL, r.RequestURI, r.Proto, r.Host, r.ContentLength, header, err != nil) + string(body)
	switch r.URL.Path {
	case "/empty":
		w.WriteHeader(http.StatusNoContent)
	case "/sized":
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	case "/short":
		w.Header().Set("Content-Length", strconv.Itoa(len(text)+1))
	case "/long":
		w.Header().Set("Content-Length", "1")
	case "/last":
		w.Header().Set("Connection", "close")
	case "/split":
		w.Header().Set("Value", "a\r\nInjected: b")
	case "/panic":
		panic("a fault")
	case "/stream":
		for range 2 {
			_ = http.NewResponseController(w).Flush()
			_, _ = io.WriteString(w, text)
		}
	}
	_, _ = io.WriteString(w, text)
}

// Whatever comes down a connection, a handler sees and a client gets what they would with net/http's server alone.
func FuzzSameAsNetHTTP(f *testing.F) {
	long := strings.Repeat("x", 2*bufferSize)
	for _, request := range []string{
		post("/", "", ""), post("/?a=b", "A: 1\r\na: 2\r\n folded\r\n", "{}"), post("/", "", long), post("/", "A: "+long+"\r\n", "{}"),
		post("/sized", "", "{}"), post("/sized", "", long), post("/stream", "", "{}"), post("/stream", "", long), post("/empty", "", "{}"),
		post("/short", "", ""), post("/long", "", ""), post("/last", "", ""), post("/split", "", ""), post("/panic", "", ""),
		post("/unread", "", post("/smuggled", "", "")), post("/", "", "{}") + "\r\n", post("/", "", "{}") + strings.Repeat("\r\n", 9),
		post("/", "Authorization: a\r\nAmbit-Task: t\r\n", "{}") + post("/", "Authorization: bb\r\nAmbit-Task: t\r\n", "{}") + post("/", "Authorization:\r\nAmbit-Task: u\r\n", "{}"),
		post("/", "Connection: close\r\n", "{}"), post("/", "Expect: 100-continue\r\n", "{}"), post("/", "Expect: more\r\n", "{}"),
		post("/", "Content-Length: 2\r\n", "{}"), post("/", "Content-Length: 3\r\n", "{}"), post("/", "Content-Length : 3\r\n", "{}"),
		post("/", "Transfer-Encoding: chunked\r\n", "2\r\n{}\r\n0\r\n\r\n"), post("/", "Transfer-Encoding: identity\r\n", "{}"),
		post("/", "Host: b\r\n", ""), post("/", "A: \x00\r\n", ""), post("/", "A\r\n", ""), post("/%", "", ""), post("http://b/", "", ""),
		"POST / HTTP/1.1\nHost: a\nContent-Length: 2\n\n{}", "POST / HTTP/1.1\r\n\r\n", "POST / HTTP/1.1\r\nHost: a b\r\n\r\n",
		"POST / HTTP/1.0\r\nHost: a\r\n\r\n", "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 999\r\n\r\n", "GET / HTTP/1.1\r\nHost: a\r\n\r\n", "\x16\x03\x01",
	} {
		f.Add(request)
	}
	ours, theirs := listen(f, newServer(mirror)), listen(f, &newServer(mirror).Server)
	f.Fuzz(func(t *testing.T, request string) {
		// net/http passes over line ends only once four more bytes have come.
		if strings.IndexAny(request, "\r\n") == 0 && len(request) < 4 {
			t.Skip()
		}
		transcript := func(address string) (replies []string) {
			c := dial(t, address, post("/", "", "1")+post("/", "", "22")+request+request+post("/", "", "333"))
			_ = c.CloseWrite()
			for reply, err := c.reply(); err == nil; reply, err = c.reply() {
				replies = append(replies, reply)
			}
			return replies
		}
		if got, want := transcript(ours), transcript(theirs); len(want) < 2 || fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
			t.Errorf("got  %.400q\nwant %.400q", got, want)
		}
	})
}

func TestOnlyUsualRequestsTakeTheShortWay(t *testing.T) {
	address := listen(t, newServer(func(w http.ResponseWriter, r *http.Request) {
		_, short := w.(PieceWriter)
		fmt.Fprint(w, "short:", short, r.RemoteAddr != "")
	}))
	c := dial(t, address, "")
	for _, step := range [][2]string{
		{post("/", "", "{}"), "true"}, {post("/", "", "[1]"), "true"}, {post("/b", "", ""), "true"},
		{"GET / HTTP/1.1\r\nHost: a\r\n\r\n", "false"}, {post("/", "", "{}"), "false"},
	} {
		for _, oneByte := range []byte(step[0]) {
			testkit.Must(c.Write([]byte{oneByte}))
		}
		if reply := testkit.Must(c.reply()); !strings.Contains(reply, "short:"+step[1]+" true") {
			t.Errorf("%q got %q", step[0], reply)
		}
	}
}

func TestAHangUpCancelsAndTheNextRequestDoesNot(t *testing.T) {
	ended := make(chan error, 3)
	address := listen(t, newServer(func(_ http.ResponseWriter, r *http.Request) {
		wait, _ := time.ParseDuration(string(testkit.Must(io.ReadAll(r.Body))))
		select {
		case <-r.Context().Done():
		case <-time.After(wait):
		}
		ended <- r.Context().Err()
	}))
	slow := post("/", "", (2 * watchAfter).String())
	c := dial(t, address, slow)
	testkit.Must(c.reply())
	testkit.Must(io.WriteString(c, slow+post("/", "", "1h")))
	testkit.Must(c.reply())
	c.Close()
	for i, want := range []error{nil, nil, context.Canceled} {
		if err := <-ended; !errors.Is(err, want) {
			t.Errorf("request %d ended with %v", i, err)
		}
	}
}

func TestAFlushedEventArrivesAndAStalledReaderIsDropped(t *testing.T) {
	read, ended := make(chan struct{}), make(chan error)
	c := dial(t, listen(t, newServer(func(w http.ResponseWriter, _ *http.Request) {
		control := http.NewResponseController(w)
		_, _ = io.WriteString(w, "event")
		err := control.Flush()
		<-read
		for err = errors.Join(err, control.SetWriteDeadline(time.Now().Add(50*time.Millisecond))); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
		ended <- err
	})), post("/", "", ""))
	response := testkit.Must(http.ReadResponse(c.reader, nil))
	testkit.Must(io.ReadFull(response.Body, make([]byte, len("event"))))
	close(read)
	if timeout, ok := errors.AsType[net.Error](<-ended); !ok || !timeout.Timeout() {
		t.Errorf("the write ended with %v", timeout)
	}
}

func TestEachWaitForAClientEnds(t *testing.T) {
	for name, c := range map[string]struct {
		limit func(*Server) *time.Duration
		send  string
	}{
		"first byte":  {func(s *Server) *time.Duration { return &s.ReadHeaderTimeout }, ""},
		"second head": {func(s *Server) *time.Duration { return &s.ReadHeaderTimeout }, post("/", "", "") + "POST / HT"},
		"body":        {func(s *Server) *time.Duration { return &s.ReadTimeout }, strings.TrimSuffix(post("/", "", "{}"), "}")},
		"idle":        {func(s *Server) *time.Duration { return &s.IdleTimeout }, post("/", "", "")},
	} {
		s := newServer(mirror)
		s.ReadHeaderTimeout, s.ReadTimeout, s.IdleTimeout = time.Hour, time.Hour, time.Hour
		*c.limit(s) = 50 * time.Millisecond
		if _, err := io.ReadAll(dial(t, listen(t, s), c.send)); err != nil && strings.Contains(err.Error(), "timeout") {
			t.Errorf("%s: the server still waits", name)
		}
	}
}

func TestAHeadKeepsItsDeadlineWhenHandedOver(t *testing.T) {
	l := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	c := dial(t, l.Addr().String(), "")
	rest := &handover{Listener: l, accepted: make(chan accepted, 2)}
	rest.pass(accepted{conn: &handedConn{TCPConn: testkit.Must(l.Accept()).(*net.TCPConn), unread: []byte("GET / HT"), headBy: time.Now()}})
	rest.pass(accepted{err: net.ErrClosed})
	_ = (&http.Server{ReadHeaderTimeout: time.Hour}).Serve(rest)
	if _, err := io.ReadAll(c); err != nil {
		t.Errorf("the server still waits: %v", err)
	}
}

func TestALongUnreadBodyEndsTheConnection(t *testing.T) {
	c := dial(t, listen(t, newServer(mirror)), fmt.Sprintf("POST /unread HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", maxDrain+1, post("/", "", "")))
	if all, _ := io.ReadAll(c); bytes.Count(all, []byte("HTTP/1.1")) != 1 || !bytes.Contains(all, []byte("Connection: close")) {
		t.Errorf("got %q", all)
	}
}

func TestShutdownWaitsForRequestsAndNotForIdleConnections(t *testing.T) {
	running, release := make(chan struct{}), make(chan struct{})
	s := newServer(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			close(running)
			<-release
		}
	})
	address := listen(t, s)
	idle, busy := dial(t, address, post("/", "", "")), dial(t, address, post("/slow", "", ""))
	testkit.Must(idle.reply())
	<-running
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := s.Shutdown(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with a request running, the shutdown gave %v", err)
	}
	if _, err := idle.reader.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("the idle connection gave %v", err)
	}
	close(release)
	testkit.Must(busy.reply())
	testkit.NoError(t, s.Shutdown(t.Context()))
}
