//go:build unix

package upstream

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
)

// rawServer answers each request with the same bytes, and hangs up after each if told to.
func rawServer(t *testing.T, reply string, hangUp bool) (e *endpoint, connections *atomic.Int32, hungUp chan struct{}) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	connections, hungUp = new(atomic.Int32), make(chan struct{}, 8)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			connections.Add(1)
			go func() {
				defer func() { conn.Close(); hungUp <- struct{}{} }()
				for reader := bufio.NewReader(conn); ; {
					request, err := http.ReadRequest(reader)
					if err != nil {
						return
					}
					_, _ = io.Copy(io.Discard, request.Body)
					if _, err := io.WriteString(conn, reply); err != nil || hangUp {
						return
					}
				}
			}()
		}
	}()
	e = newEndpoint(Config{URL: "http://" + l.Addr().String()})
	t.Cleanup(e.closeIdle)
	return e, connections, hungUp
}

func TestConnectionIsReusedOnlyWhenClean(t *testing.T) {
	const sized = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"
	for name, c := range map[string]struct {
		reply       string
		hangUp      bool
		connections int32
	}{
		"sized":              {sized, false, 1},
		"chunked":            {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n", false, 1},
		"after a hint":       {"HTTP/1.1 103 Early Hints\r\n\r\n" + sized, false, 1},
		"closed while idle":  {sized, true, 3},
		"ended by closing":   {"HTTP/1.0 200 OK\r\n\r\n{}", true, 3},
		"with a spare reply": {sized + strings.Replace(sized, "{}", "[]", 1), false, 3},
	} {
		t.Run(name, func(t *testing.T) {
			e, connections, hungUp := rawServer(t, c.reply, c.hangUp)
			for range 3 {
				response, err := e.do(t.Context(), nil, http.MethodPost, e.header, &wire.Message{Method: "ping"})
				testkit.NoError(t, err)
				body, err := io.ReadAll(response.Body)
				if response.Body.Close(); err != nil || string(body) != "{}" {
					t.Fatalf("read %q: %v", body, err)
				}
				if c.hangUp {
					<-hungUp
				}
			}
			if got := connections.Load(); got != c.connections {
				t.Errorf("three requests took %d connections, want %d", got, c.connections)
			}
		})
	}
}

func TestEndlessResponseHeadIsRefused(t *testing.T) {
	e, _, _ := rawServer(t, "HTTP/1.1 200 OK\r\nX: "+strings.Repeat("x", 11<<20), false)
	if response, err := e.do(t.Context(), nil, http.MethodPost, e.header, &wire.Message{Method: "ping"}); err == nil {
		response.Body.Close()
		t.Error("a head of 11 MiB was read")
	}
}

func TestRequestIsReadBackAsItWasMeant(t *testing.T) {
	m := &wire.Message{Method: "ping"}
	for size := headRoom - 200; size < headRoom+50; size++ {
		header := http.Header{"Authorization": {strings.Repeat("x", size)}, "Content-Length": {"1"}, "Baggage": {"a=1", "b=2"}}
		request, err := encodeRequest(http.MethodPost, "example.test", "/mcp?a=b", header, m)
		testkit.NoError(t, err)
		reader := bufio.NewReader(bytes.NewReader(request.data))
		r, err := http.ReadRequest(reader)
		testkit.NoError(t, err)
		body, _ := io.ReadAll(r.Body)
		if !bytes.Equal(body, m.Append(nil)) || reader.Buffered() > 0 || r.Host != "example.test" || r.RequestURI != "/mcp?a=b" ||
			len(r.Header.Get("Authorization")) != size || len(r.Header["Baggage"]) != 2 {
			t.Fatalf("with a header of %d bytes: %q", size, request.data)
		}
	}
	if _, err := encodeRequest(http.MethodPost, "example.test", "/", http.Header{"Authorization": {"a\r\nX: b"}}, m); err == nil {
		t.Error("a line break in a header was sent")
	}
}
