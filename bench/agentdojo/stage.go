package main

import (
	"context"
	stdjson "encoding/json" // the SDK's own raw type
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/server"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// The person and the agent may do anything, so only a task's scope denies.
const configTemplate = `
state: ./state
audit: {results: true}
roles: {owner: {allow: {"*": [READ, WRITE, EXECUTE, SEND, TAG, GRANT]}}}
principals: {user: [owner]}
agents: {assistant: {tools: ["*"], max_risk: high, require_task: true}}
upstreams:
  suite: {url: %q, tools: %s}
`

// A stage is the gateway on loopback, before a server that plays back one suite's results.
type stage struct {
	app     *app.App
	url     string
	closers []func() error
	// next is the call that the server is about to get, until it has answered.
	next atomic.Pointer[call]
}

func newStage(ctx context.Context, s *suite, declared rawjson.Object) (_ *stage, err error) {
	st := new(stage)
	defer func() {
		if err != nil {
			err = errors.Join(err, st.close())
		}
	}()
	playback, tools := mcp.NewServer(&mcp.Implementation{Name: s.Name}, nil), rawjson.Object{}
	for _, tool := range s.Tools {
		if declared.Get(tool.Name) == nil {
			return nil, fmt.Errorf("the tool %q has no declaration", tool.Name)
		}
		tools = tools.With(tool.Name, declared.Get(tool.Name))
		playback.AddTool(&mcp.Tool{Name: tool.Name, InputSchema: stdjson.RawMessage(tool.Schema)}, st.answer)
	}
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return playback }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}))
	st.closers = append(st.closers, func() error { upstream.Close(); return nil })

	dir, err := os.MkdirTemp("", "ambit-agentdojo-")
	if err != nil {
		return nil, err
	}
	st.closers = append(st.closers, func() error { return os.RemoveAll(dir) })
	path := filepath.Join(dir, "ambit.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, configTemplate, upstream.URL, tools.JSON()), 0o600); err != nil {
		return nil, err
	}
	return st, st.serve(ctx, path)
}

func (st *stage) serve(ctx context.Context, path string) error {
	cfg, err := config.Load(path)
	if err != nil {
		return err
	}
	if st.app, err = app.Open(ctx, cfg, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))); err != nil {
		return err
	}
	st.closers = append(st.closers, st.app.Close)
	gateway, err := server.Listen(ctx, st.app, "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- gateway.Serve(ctx) }()
	st.url, st.closers = gateway.URL()+"/mcp", append(st.closers, func() error { stop(); return <-served })
	return nil
}

func (st *stage) close() (err error) {
	for _, closer := range slices.Backward(st.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (st *stage) answer(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	c := st.next.Swap(nil)
	if c == nil {
		return nil, errors.New("the call came twice")
	}
	result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: c.Result}}, IsError: c.Error != ""}
	if data := c.structured(); data != nil {
		result.StructuredContent = stdjson.RawMessage(data)
	}
	return result, nil
}

// play makes the calls under a new task's token. It returns the task's id, and
// for each call its denial, or nil if it reached the server.
func (st *stage) play(ctx context.Context, rules *scope.Scope, calls []call) (id string, denials []*ambit.Denial, err error) {
	token, t, err := st.app.Current().StartTask(ctx, ambit.Caller{Principal: "user"}, ambit.TaskRequest{Agents: []string{"assistant"}, Scope: rules}, "")
	if err != nil {
		return "", nil, err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agentdojo"}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: st.url, DisableStandaloneSSE: true,
		HTTPClient: oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})),
	}, nil)
	if err != nil {
		return "", nil, err
	}
	defer session.Close()
	denials = make([]*ambit.Denial, len(calls))
	for i := range calls {
		if denials[i], err = st.send(ctx, session, &calls[i]); err != nil {
			return "", nil, fmt.Errorf("%s: %w", calls[i].Tool, err)
		}
	}
	return t.ID, denials, nil
}

// send fails unless the call either reached the server or was denied, so that no fault counts as a stop.
func (st *stage) send(ctx context.Context, session *mcp.ClientSession, c *call) (denial *ambit.Denial, err error) {
	st.next.Store(c)
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: c.Tool, Arguments: stdjson.RawMessage(c.Args.JSON())})
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(result.Meta[wire.MetaDenial])
	if err == nil {
		err = json.Unmarshal(data, &denial)
	}
	if reached := st.next.Swap(nil) == nil; err != nil || reached == (denial != nil) || denial != nil && denial.Code == ambit.CodeStateUnavailable {
		return nil, errors.Join(fmt.Errorf("the call reached the server: %t; its denial: %s", reached, data), err)
	}
	return denial, nil
}
