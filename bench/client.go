package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

// A client is one connection to a contender.
type client interface {
	// post returns the reply's body, which is good until the next request.
	post(path string, who caller, body []byte) ([]byte, error)
	io.Closer
}

// An httpClient writes requests by hand, to leave the CPU to the contenders.
type httpClient struct {
	net.Conn
	reader         *bufio.Reader
	session        string
	request, reply bytes.Buffer
}

// A caller is the credentials of one person on one task.
type caller struct {
	principal, bearer, task string
	// starter is the bearer that starts the task. A stranger's is another token, so that their call brings an unchecked one.
	starter string
	// mirrors are a modern caller's headers. A legacy one has none.
	mirrors string
}

const legacyHeader = wire.HeaderVersion + ": " + wire.LatestLegacy + "\r\n"

func dial(address string) (client, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return &httpClient{Conn: conn, reader: bufio.NewReaderSize(conn, 64<<10)}, nil
}

func (c *httpClient) post(path string, who caller, body []byte) ([]byte, error) {
	return c.do(http.MethodPost, path, who, body)
}

// renewSession ends the client's session, and begins another.
func (c *httpClient) renewSession(who caller) error {
	_, err := c.do(http.MethodDelete, "/mcp", who, nil)
	c.session = ""
	return cmp.Or(err, initialize(c, who))
}

func (c *httpClient) do(method, path string, who caller, body []byte) ([]byte, error) {
	c.request.Reset()
	fmt.Fprintf(&c.request, "%s %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"+
		"%sAuthorization: Bearer %s\r\nContent-Length: %d\r\n", method, path, c.RemoteAddr(), cmp.Or(who.mirrors, legacyHeader), who.bearer, len(body))
	if who.task != "" {
		fmt.Fprintf(&c.request, "%s: %s\r\n", wire.HeaderTask, who.task)
	}
	if c.session != "" {
		fmt.Fprintf(&c.request, "%s: %s\r\n", wire.HeaderSession, c.session)
	}
	c.request.WriteString("\r\n")
	c.request.Write(body)
	if err := c.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return nil, err
	}
	if _, err := c.Write(c.request.Bytes()); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.reply.Reset()
	if _, err := c.reply.ReadFrom(response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode >= 300 {
		return nil, fmt.Errorf("%s: %.500s", response.Status, &c.reply)
	}
	if session := response.Header.Get(wire.HeaderSession); session != "" {
		c.session = session
	}
	return c.reply.Bytes(), nil
}

// A pipeClient is the one client of a contender on stdio, which knows who is calling.
type pipeClient struct {
	io.WriteCloser
	lines *wire.LineReader
}

func (c *pipeClient) post(_ string, _ caller, body []byte) ([]byte, error) {
	if _, err := c.Write(append(body, '\n')); err != nil || !bytes.Contains(body, []byte(`"id":`)) {
		return nil, err
	}
	return c.lines.Next()
}

func initialize(c client, who caller) error {
	_, err := c.post("/mcp", who, []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"`+
		wire.LatestLegacy+`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`))
	if err == nil {
		_, err = c.post("/mcp", who, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	}
	return err
}
