package ambitmcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/ambitmcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// BenchmarkProtect times a call and a list through the SDK's own client, with the gate and without.
func BenchmarkProtect(b *testing.B) {
	for _, tools := range []int{100, 1000, 10_000} {
		for _, name := range []string{"bare", "protected"} {
			session := connectTo(b, tools, name == "protected")
			for _, size := range []int{200, 100_000} {
				arguments := fmt.Sprintf(`{"note":%q}`, strings.Repeat("for lunch ", size/10))
				b.Run(fmt.Sprintf("%d tools/call of %d bytes/%s", tools, size, name), func(b *testing.B) {
					for b.Loop() {
						if got := call(b.Context(), session, "tool7", arguments); got != "ok" {
							b.Fatal(got)
						}
					}
				})
			}
			b.Run(fmt.Sprintf("%d tools/list/%s", tools, name), func(b *testing.B) {
				for b.Loop() {
					if listed := len(must(session.ListTools(b.Context(), nil)).Tools); listed != tools {
						b.Fatal(listed)
					}
				}
			})
		}
	}
}

func connectTo(b *testing.B, tools int, protected bool) *mcp.ClientSession {
	server, declared := mcp.NewServer(&mcp.Implementation{Name: "shop"}, &mcp.ServerOptions{PageSize: tools}), map[string]ambit.Declaration{}
	for i := range tools {
		tool := &mcp.Tool{Name: fmt.Sprint("tool", i), InputSchema: json.RawMessage(`{"type":"object"}`)}
		declared[tool.Name] = ambit.Declaration{Action: "view", Target: "order", Risk: "low"}
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{}, nil
		})
	}
	if protected {
		gate := must(ambit.New(ambit.Config{
			Tools: declared, Principals: map[string][]string{"alice": {"reader"}},
			Roles:  map[string]ambit.Role{"reader": {Allow: map[string][]string{"*": {"READ"}}}},
			Agents: map[string]ambit.Agent{"billing": {Capability: &ambit.Capability{Tools: []string{"*"}, MaxRisk: "low"}}},
		}))
		if err := ambitmcp.Protect(b.Context(), server, gate, nil); err != nil {
			b.Fatal(err)
		}
	}
	near, far := mcp.NewInMemoryTransports()
	must(server.Connect(ambit.WithCaller(b.Context(), ambit.Caller{Principal: "alice"}.Through("billing")), far, nil))
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(b.Context(), near, nil))
	b.Cleanup(func() { session.Close() })
	return session
}
