package ambitmcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/ambitmcp"
	"github.com/ambit-gate/ambit/ambittest"
	"github.com/ambit-gate/ambit/internal/testkit"
)

// A shop is a protected server, on which billing may do anything and the verifier only read.
type shop struct {
	*ambittest.Gate
	t      *testing.T
	server *mcp.Server
	// version is the revision that its clients speak.
	version string
}

type order struct {
	To     string `json:"to,omitempty"`
	Amount int    `json:"amount,omitempty"`
}

func inBothEras(t *testing.T, options ambitmcp.Options, test func(*testing.T, *shop)) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			s := newShop(t, options)
			s.version = version
			test(t, s)
		})
	}
}

func newShop(t *testing.T, options ambitmcp.Options) *shop {
	read, write := ambit.Declaration{Action: "view", Target: "order", Risk: "low"}, ambit.Declaration{Action: "send", Target: "order", Risk: "high"}
	all := []string{"*"}
	s := &shop{t: t, Gate: ambittest.New(t, ambit.Config{
		Tools:      map[string]ambit.Declaration{"read*": read, "pay*": write},
		Resources:  map[string]ambit.Declaration{"shop://open/*": read, "shop://till": write},
		Prompts:    map[string]ambit.Declaration{"greet": read, "haggle": write},
		Roles:      map[string]ambit.Role{"owner": {Allow: map[string][]string{"*": {"READ", "SEND"}}}},
		Principals: map[string][]string{"alice": {"owner"}},
		Agents: map[string]ambit.Agent{
			"billing":  {Capability: &ambit.Capability{Tools: all, Resources: all, Prompts: all, MaxRisk: "high"}},
			"verifier": {Capability: &ambit.Capability{Tools: all, Resources: all, Prompts: all, MaxRisk: "low"}},
		},
	})}
	s.server = mcp.NewServer(&mcp.Implementation{Name: "shop"}, &mcp.ServerOptions{PageSize: 1})
	mcp.AddTool(s.server, &mcp.Tool{Name: "pay"}, func(_ context.Context, _ *mcp.CallToolRequest, o order) (*mcp.CallToolResult, order, error) {
		return nil, o, nil
	})
	s.addTool("read")
	for _, uri := range []string{"shop://open/hours", "shop://till", "shop://undeclared"} {
		s.server.AddResource(&mcp.Resource{Name: uri, URI: uri}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "text"}}}, nil
		})
	}
	for _, name := range []string{"greet", "haggle"} {
		s.server.AddPrompt(&mcp.Prompt{Name: name}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{}, nil
		})
	}
	options.Log = slog.New(slog.DiscardHandler)
	testkit.NoError(t, ambitmcp.Protect(t.Context(), s.server, s.Gate.Gate, &options))
	return s
}

// addTool adds one that returns its caller, and any of Ambit's keys that reached it.
func (s *shop) addTool(name string) {
	schema := json.RawMessage(`{"type":"object","properties":{"limit":{"default":10}}}`)
	s.server.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		caller := ambit.CallerFrom(ctx)
		return &mcp.CallToolResult{StructuredContent: map[string]any{
			"who": fmt.Sprint(caller.Principal, caller.Agents()), "leaked": r.Params.Meta["dev.ambit/task"],
		}}, nil
	})
}

// serve puts the server on HTTP, behind the verifier if there is one.
func (s *shop) serve(verifier auth.TokenVerifier) (url string) {
	var handler http.Handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.server },
		&mcp.StreamableHTTPOptions{Stateless: s.version >= "2026"})
	if verifier != nil {
		handler = auth.RequireBearerToken(verifier, nil)(handler)
	}
	site := httptest.NewServer(handler)
	s.t.Cleanup(site.Close)
	return site.URL
}

func (s *shop) connect(ctx context.Context, transport mcp.Transport, middleware ...mcp.Middleware) (*mcp.ClientSession, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
	})
	client.AddSendingMiddleware(middleware...)
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: s.version})
	if err == nil {
		s.t.Cleanup(func() { session.Close() })
	}
	return session, err
}

func (s *shop) dial(ctx context.Context, url, token string) (*mcp.ClientSession, error) {
	return s.connect(ctx, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: &ambitmcp.Transport{Token: token}}})
}

// pipe connects a client that uses Forward, as billing, to the server, which runs under ctx.
func (s *shop) pipe(ctx context.Context) *mcp.ClientSession {
	near, far := mcp.NewInMemoryTransports()
	must(s.server.Connect(ctx, far, nil))
	return must(s.connect(ambit.WithAgent(s.t.Context(), "billing"), near, ambitmcp.Forward))
}

// verdict is "ok", a denial's code, or a protocol error's number.
func verdict(result any, err error) string {
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok {
		var denial ambit.Denial
		if json.Unmarshal(e.Data, &denial) == nil && denial.Code != "" {
			return string(denial.Code)
		}
		return fmt.Sprint(e.Code)
	} else if err != nil {
		return err.Error()
	}
	if r, ok := result.(*mcp.CallToolResult); ok && r.IsError {
		if denial := ambitmcp.DenialOf(r); denial != nil {
			return string(denial.Code)
		}
		return "isError"
	}
	return "ok"
}

func call(ctx context.Context, session *mcp.ClientSession, name, arguments string) string {
	return verdict(session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}))
}

func want(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}
