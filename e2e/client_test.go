package e2e

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
)

const (
	legacyVersion = "2025-11-25"
	modernVersion = "2026-07-28"
	mcpMeta       = "io.modelcontextprotocol/"
)

// clientOptions say who a client is. The zero value is a legacy client with no token.
type clientOptions struct {
	modern bool
	bearer string
	header http.Header
	// capabilities is JSON, {} by default.
	capabilities jsonText
	// answer gives the result for a request from the server. Without it, such requests only reach the inbox.
	answer func(request jsonText) jsonText
}

// A client speaks MCP as raw JSON, over HTTP or to `ambit stdio`:
//
//	c := s.connect(clientOptions{bearer: token})
//	c.call("echo", `{"a":1}`).verdict() // "ok", or such as "tool-gate/ceiling"
type client struct {
	clientOptions
	t            testing.TB
	url, session string
	// introduction is the reply to initialize or server/discover.
	introduction jsonText

	// These are for stdio.
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stderr lockedBuffer

	lastID  atomic.Int64
	waiting sync.Map
	mu      sync.Mutex
	inbox   []jsonText
}

// client returns an HTTP client that has sent nothing yet.
func (s *served) client(options clientOptions) *client {
	return &client{clientOptions: options, t: s.t, url: s.url}
}

// connect returns an HTTP client that has introduced itself.
func (s *served) connect(options clientOptions) *client {
	s.t.Helper()
	return s.client(options).introduce()
}

// stdio starts `ambit stdio` with args, and returns its client, which has introduced itself.
func (p *project) stdio(options clientOptions, args ...string) *client {
	p.t.Helper()
	c := &client{clientOptions: options, t: p.t, cmd: p.command(append([]string{"stdio"}, args...)...)}
	c.cmd.Stderr, c.cmd.WaitDelay = &c.stderr, time.Second
	c.stdin, _ = c.cmd.StdinPipe()
	stdout, _ := c.cmd.StdoutPipe()
	testkit.NoError(p.t, c.cmd.Start())
	go c.read(stdout, "")
	p.t.Cleanup(func() {
		c.hangUp()
		if log := c.stderr.String(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") || p.t.Failed() {
			p.t.Errorf("the gateway's log:\n%s", log)
		}
	})
	return c.introduce()
}

// hangUp closes a stdio client's end, and waits for the gateway to exit.
func (c *client) hangUp() {
	_ = c.stdin.Close()
	_ = c.cmd.Wait()
}

func (c *client) introduce() *client {
	c.t.Helper()
	if c.modern {
		c.introduction = c.request("server/discover", "{}")
	} else {
		c.introduction = c.request("initialize", jsonf(`{"protocolVersion":%q,"capabilities":%s,"clientInfo":{"name":"raw","version":"1"}}`,
			legacyVersion, cmp.Or(c.capabilities, "{}")))
	}
	if c.introduction.verdict() != "ok" {
		c.t.Fatalf("the client could not connect: %s", c.introduction)
	}
	if !c.modern {
		c.notify("notifications/initialized", "{}")
	}
	return c
}

// call calls a tool with arguments in JSON, and returns the whole reply.
func (c *client) call(name, arguments string) jsonText {
	c.t.Helper()
	return c.request("tools/call", jsonf(`{"name":%s,"arguments":%s}`, jsonOf(name), arguments))
}

func (c *client) toolNames() []string {
	c.t.Helper()
	return c.listed("tools/list", "tools", "name")
}

// listed walks every page of a list, and returns one field of each entry.
func (c *client) listed(method, key, field string) (names []string) {
	c.t.Helper()
	for params := jsonText("{}"); ; {
		reply := c.request(method, params)
		if reply.verdict() != "ok" {
			c.t.Fatalf("%s: %s", method, reply)
		}
		for _, entry := range reply.at("result", key).elements() {
			names = append(names, entry.str(field))
		}
		cursor := reply.at("result", "nextCursor")
		if cursor == "" {
			return names
		}
		params = params.with("cursor", cursor)
	}
}

func (c *client) request(method string, params jsonText) jsonText {
	c.t.Helper()
	return c.start(c.message(method, params)).wait()
}

// message makes a request with a new id, and the _meta that the client's era needs.
func (c *client) message(method string, params jsonText) jsonText {
	if c.modern {
		params = params.with("_meta", params.at("_meta").with(mcpMeta+"protocolVersion", jsonOf(modernVersion)).
			with(mcpMeta+"clientCapabilities", cmp.Or(c.capabilities, "{}")))
	}
	return jsonf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID.Add(1), method, params)
}

func (c *client) notify(method string, params jsonText) {
	c.send(c.t.Context(), jsonf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params))
}

// A pendingCall is a request that was sent.
type pendingCall struct {
	c      *client
	id     jsonText
	reply  chan jsonText
	hangUp context.CancelFunc
}

// start sends a request and does not wait for the reply.
func (c *client) start(request jsonText) *pendingCall {
	ctx, hangUp := context.WithCancel(c.t.Context())
	p := &pendingCall{c, request.at("id"), make(chan jsonText, 1), hangUp}
	c.waiting.Store(p.id, p.reply)
	if c.stdin != nil {
		c.send(ctx, request)
	} else {
		go c.send(ctx, request)
	}
	return p
}

func (p *pendingCall) wait() jsonText {
	p.c.t.Helper()
	select {
	case reply := <-p.reply:
		return reply
	case <-time.After(time.Minute):
		p.c.t.Fatalf("request %s got no reply", p.id)
		return ""
	}
}

// cancel cancels the request in the way of the client's era and transport.
func (p *pendingCall) cancel() {
	if p.c.modern && p.c.stdin == nil {
		p.hangUp()
	} else {
		p.c.notify("notifications/cancelled", jsonf(`{"requestId":%s}`, p.id))
	}
}

// listen opens the stream on which the client hears of changes to its lists.
func (c *client) listen() {
	c.t.Helper()
	if c.modern {
		c.start(c.message("subscriptions/listen", `{"notifications":{"toolsListChanged":true,"promptsListChanged":true,"resourcesListChanged":true}}`))
		c.await("notifications/subscriptions/acknowledged")
	} else if c.stdin == nil {
		response, err := c.do(c.t.Context(), http.MethodGet, "", nil)
		if err != nil || response.StatusCode != http.StatusOK {
			c.t.Fatalf("the stream did not open: %v %v", response, err)
		}
		go func() {
			defer response.Body.Close()
			c.read(response.Body, "data:")
		}()
	}
}

// await takes the first message with this method from the inbox, once there is one.
// A reply that nobody waits for has the method "".
func (c *client) await(method string) (message jsonText) {
	c.t.Helper()
	testkit.Eventually(c.t, "the client gets "+cmp.Or(method, "a reply"), func() bool {
		message = c.take(method)
		return message != ""
	})
	return message
}

// take is await without the wait.
func (c *client) take(method string) (message jsonText) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.inbox, func(m jsonText) bool { return m.str("method") == method }); i >= 0 {
		message = c.inbox[i]
		c.inbox = slices.Delete(c.inbox, i, i+1)
	}
	return message
}
