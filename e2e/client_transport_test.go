package e2e

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// send sends any text. What comes back goes to whoever waits for it, or to the inbox.
func (c *client) send(ctx context.Context, body jsonText) {
	if c.stdin != nil {
		_, _ = io.WriteString(c.stdin, string(body)+"\n")
		return
	}
	response, err := c.do(ctx, http.MethodPost, body, nil)
	if err != nil {
		c.deliver(body.at("id"), jsonf(`{"error":{"code":0,"message":%s}}`, jsonOf(err.Error())))
		return
	}
	defer response.Body.Close()
	if id := response.Header.Get("Mcp-Session-Id"); id != "" {
		c.session = id
	}
	if response.Header.Get("Content-Type") == "text/event-stream" {
		c.read(response.Body, "data:")
	} else if data, _ := io.ReadAll(response.Body); len(data) > 0 {
		c.deliver(body.at("id"), jsonText(data))
	}
}

// An httpReply is a whole HTTP response.
type httpReply struct {
	status int
	header http.Header
	body   jsonText
}

// post sends exactly body. The headers replace the usual ones, and a nil value removes one.
func (c *client) post(body jsonText, header http.Header) httpReply {
	c.t.Helper()
	return c.fetch(http.MethodPost, body, header)
}

func (c *client) fetch(method string, body jsonText, header http.Header) httpReply {
	c.t.Helper()
	response, err := c.do(c.t.Context(), method, body, header)
	testkit.NoError(c.t, err)
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return httpReply{response.StatusCode, response.Header, jsonText(data)}
}

// fetch makes a plain request, with a bearer unless it is empty. With a body it is a POST of JSON.
func fetch(t testing.TB, url, bearer string, body jsonText, header http.Header) httpReply {
	t.Helper()
	c := &client{clientOptions: clientOptions{bearer: bearer}, t: t, url: url}
	if body == "" {
		return c.fetch(http.MethodGet, "", header)
	}
	return c.post(body, header)
}

// rawHTTP keeps no idle connection, since one that never carried a request would hold up a shutdown.
var rawHTTP = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (c *client) do(ctx context.Context, method string, body jsonText, header http.Header) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, method, c.url, strings.NewReader(string(body)))
	if err != nil {
		return nil, err
	}
	set := func(name, value string) {
		if value != "" {
			r.Header.Set(name, value)
		}
	}
	set("Content-Type", "application/json")
	set("Accept", "application/json, text/event-stream")
	if c.bearer != "" {
		set("Authorization", "Bearer "+c.bearer)
	}
	if c.modern {
		set("Mcp-Protocol-Version", modernVersion)
		set("Mcp-Method", body.str("method"))
		set("Mcp-Name", mirroredName(body))
	} else if c.session != "" {
		set("Mcp-Protocol-Version", legacyVersion)
		set("Mcp-Session-Id", c.session)
	}
	maps.Copy(r.Header, c.header)
	maps.Copy(r.Header, header)
	r.Host = r.Header.Get("Host")
	return rawHTTP.Do(r)
}

func mirroredName(request jsonText) string {
	params := request.at("params")
	return cmp.Or(params.str("name"), params.str("uri"), params.str("taskId"))
}

func (c *client) read(r io.Reader, prefix string) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		if data, ok := strings.CutPrefix(lines.Text(), prefix); ok {
			message := jsonText(strings.TrimSpace(data))
			c.deliver(message.at("id"), message)
		}
	}
}

func (c *client) deliver(id, message jsonText) {
	if message.at("method") == "" {
		if waiting, ok := c.waiting.LoadAndDelete(id); ok {
			waiting.(chan jsonText) <- message
			return
		}
	}
	c.mu.Lock()
	c.inbox = append(c.inbox, message)
	c.mu.Unlock()
	if message.at("method") != "" && id != "" && c.answer != nil {
		go c.send(c.t.Context(), jsonf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, id, c.answer(message)))
	}
}
