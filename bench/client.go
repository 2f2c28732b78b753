package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

// A client is one connection. It writes requests by hand, to leave the CPU to the contenders.
type client struct {
	conn           net.Conn
	reader         *bufio.Reader
	session        string
	request, reply bytes.Buffer
}

// A caller is the credentials of one person on one task.
type caller struct{ bearer, task string }

func dial(address string) (*client, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return &client{conn: conn, reader: bufio.NewReaderSize(conn, 64<<10)}, nil
}

// post returns the reply's body, which is good until the next request.
func (c *client) post(path string, who caller, body []byte) ([]byte, error) {
	c.request.Reset()
	fmt.Fprintf(&c.request, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"+
		"Mcp-Protocol-Version: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n", path, c.conn.RemoteAddr(), wire.LatestLegacy, who.bearer, len(body))
	if who.task != "" {
		fmt.Fprintf(&c.request, "%s: %s\r\n", wire.HeaderTask, who.task)
	}
	if c.session != "" {
		fmt.Fprintf(&c.request, "%s: %s\r\n", wire.HeaderSession, c.session)
	}
	c.request.WriteString("\r\n")
	c.request.Write(body)
	if err := c.conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return nil, err
	}
	if _, err := c.conn.Write(c.request.Bytes()); err != nil {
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

func (c *client) initialize(who caller) error {
	_, err := c.post("/mcp", who, []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"`+
		wire.LatestLegacy+`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`))
	if err == nil {
		_, err = c.post("/mcp", who, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	}
	return err
}
