//go:build unix

package upstream

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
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

func TestAKnownHeadGivesItsOwnLength(t *testing.T) {
	const head = "HTTP/1.1 200 OK\r\nMcp-Session-Id: a\r\nContent-Length: "
	conn := new(directConn)
	conn.limit.R = strings.NewReader(head + "2\r\n\r\n{}" + head + "11\r\n\r\n[123456789]" + head + "0\r\n\r\n" + head + "1\r\n\r\n7" + head + "3\r\n\r\n{}")
	conn.reader = bufio.NewReader(&conn.limit)
	for _, want := range []string{"{}", "[123456789]", "", "7"} {
		response := testkit.Must(conn.readHead())
		body, err := io.ReadAll(response.Body)
		if err != nil || string(body) != want || response.ContentLength != int64(len(want)) || response.Header.Get(wire.HeaderSession) != "a" {
			t.Fatalf("read %q (%v) under %+v, want %q", body, err, response, want)
		}
	}
	if _, err := io.ReadAll(testkit.Must(conn.readHead()).Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a body that was cut short gave %v", err)
	}
}

func TestAKnownHeadGivesItsOwnValues(t *testing.T) {
	const reply = "HTTP/1.1 200 OK\r\nMcp-Session-Id: $\r\nContent-Length: 2\r\n\r\n{}"
	conn := new(directConn)
	conn.reader = bufio.NewReader(&conn.limit)
	for _, session := range []string{"a", "bb", "bb", "a"} {
		conn.limit.R = strings.NewReader(strings.Replace(reply, "$", session, 1))
		response := testkit.Must(conn.readHead())
		if testkit.Must(io.ReadAll(response.Body)); response.Header.Get(wire.HeaderSession) != session {
			t.Errorf("got %v, want the session %s", response.Header, session)
		}
	}
}

func TestRequestIsReadBackAsItWasMeant(t *testing.T) {
	for _, size := range []int{0, 100 << 10, 10, 2 << 20, 5000} {
		m := &wire.Message{Method: "ping", Params: rawjson.Object{{Name: "a", Value: rawjson.Quote(strings.Repeat("y", size))}}}
		header := http.Header{"Authorization": {strings.Repeat("x", size)}, "Content-Length": {"1"}, "Baggage": {"a=1", "b=2"}}
		request, err := encodeRequest(http.MethodPost, "example.test", "/mcp?a=b", header, m)
		testkit.NoError(t, err)
		var sent bytes.Buffer
		testkit.NoError(t, request.writeTo(&sent))
		reader := bufio.NewReader(&sent)
		r, err := http.ReadRequest(reader)
		testkit.NoError(t, err)
		body, _ := io.ReadAll(r.Body)
		if !bytes.Equal(body, m.Append(nil)) || reader.Buffered()+sent.Len() > 0 || r.Host != "example.test" || r.RequestURI != "/mcp?a=b" ||
			len(r.Header.Get("Authorization")) != size || len(r.Header["Baggage"]) != 2 {
			t.Fatalf("with %d bytes in a header and in the body: %.200v", size, r)
		}
	}
	if _, err := encodeRequest(http.MethodPost, "example.test", "/", http.Header{"Authorization": {"a\r\nX: b"}}, nil); err == nil {
		t.Error("a line break in a header was sent")
	}
}
