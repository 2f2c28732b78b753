package ambitmcp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/ambitmcp"
	"github.com/ambit-gate/ambit/scope"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	ctx := context.Background()
	gate := must(ambit.New(ambit.Config{
		Tools:      map[string]ambit.Declaration{"read_record": {Action: "view", Target: "patient", Risk: "medium"}},
		Roles:      map[string]ambit.Role{"clerk": {Allow: map[string][]string{"patient": {"READ"}}}},
		Principals: map[string][]string{"alice": {"clerk"}},
		Agents: map[string]ambit.Agent{
			"billing":  {Capability: &ambit.Capability{Tools: []string{"*"}, MaxRisk: "medium"}},
			"verifier": {Capability: &ambit.Capability{Tools: []string{"*"}, MaxRisk: "low"}},
		},
	}))

	// The server.
	server := mcp.NewServer(&mcp.Implementation{Name: "records"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "read_record"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		return nil, map[string]any{"read by": ambit.CallerFrom(ctx).Agents()}, nil
	})
	if err := ambitmcp.Protect(ctx, server, gate, nil); err != nil {
		log.Fatal(err)
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	site := httptest.NewServer(auth.RequireBearerToken(ambitmcp.Verifier(gate, nil), nil)(handler))
	defer site.Close()

	// The client, which holds only a task's token.
	rules := must(scope.Load("scope.yaml", []byte("allow: [READ]")))
	token, _, err := gate.StartTask(ctx, ambit.Caller{Principal: "alice"}, ambit.TaskRequest{Agents: []string{"billing"}, Scope: rules})
	if err != nil {
		log.Fatal(err)
	}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "billing"}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: site.URL, HTTPClient: &http.Client{Transport: &ambitmcp.Transport{Token: token}},
	}, nil))
	defer session.Close()

	call := &mcp.CallToolParams{Name: "read_record"}
	fmt.Println(must(session.CallTool(ctx, call)).Content[0].(*mcp.TextContent).Text)
	fmt.Println(ambitmcp.DenialOf(must(session.CallTool(ambit.WithAgent(ctx, "verifier"), call))))
	// Output:
	// {"read by":["billing"]}
	// Denied by Ambit (tool-gate: capability). Agent "verifier" may not use tool "read_record". Carry on without it, or tell the user.
}
