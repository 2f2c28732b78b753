package e2e

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// subAgent serves one tool, which calls back through the gateway and returns the verdict and its token.
func subAgent() *mcp.Server {
	type errand struct {
		Gateway string `json:"gateway"`
		Tool    string `json:"tool"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "sub-agent", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "ask_checker"}, func(ctx context.Context, r *mcp.CallToolRequest, e errand) (*mcp.CallToolResult, any, error) {
		token, _ := r.Params.Meta["dev.ambit/task"].(string)
		if r.Extra != nil {
			token = cmp.Or(token, strings.TrimPrefix(r.Extra.Header.Get("Authorization"), "Bearer "))
		}
		c := &client{clientOptions: clientOptions{modern: true, bearer: token}, url: e.Gateway}
		response, err := c.do(ctx, http.MethodPost, c.message("tools/call", jsonf(`{"name":%q}`, e.Tool)), http.Header{"Accept": {"application/json"}})
		if err != nil {
			return nil, nil, err
		}
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		// In two halves, it is not taken for a leak and screened out.
		text := jsonText(reply).verdict() + " " + token[:len(token)/2] + " " + token[len(token)/2:]
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
	})
	return server
}

func init() {
	programs["sub-agent"] = func([]string) { _ = subAgent().Run(context.Background(), &mcp.StdioTransport{}) }
}

func delegateDesk(t *testing.T, address string) *desk {
	return newDesk(t, "  sub: {"+address+", credential: {delegate: checker}, tools: {ask_checker: {action: run, target: agent, risk: low}}}\n")
}

func TestTaskIsDelegatedOverStdio(t *testing.T) {
	t.Parallel()
	checkDelegation(t, delegateDesk(t, "command: "+string(jsonOf(program("sub-agent")))))
}

func TestTaskIsDelegatedOverHTTP(t *testing.T) {
	t.Parallel()
	for name, stateless := range map[string]bool{"modern": true, "with sessions": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var bearers sync.Map
			handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return subAgent() }, &mcp.StreamableHTTPOptions{Stateless: stateless})
			// Like any server with authorization, it wants a token for its handshake and lists too.
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
				if !ok {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				bearers.Store(token, true)
				handler.ServeHTTP(w, r)
			}))
			t.Cleanup(server.Close)
			d := delegateDesk(t, "url: "+server.URL)
			checkDelegation(t, d)
			bearers.Range(func(token, _ any) bool {
				if verdict := d.as(token.(string)).call("list_mail", "{}").verdict(); verdict != outOfTask && verdict != "task-gate/task-expired" {
					t.Errorf("outside a call, the sub-agent's token %s gets %s", d.shown(token.(string)), verdict)
				}
				return true
			})
		})
	}
}

func checkDelegation(t *testing.T, d *desk) {
	c := d.as(d.newTask("{allow: [EXECUTE, SEND, list_mail], tools: {read_mail: {max_calls: 2}}}", "--agent", "planner"), "Ambit-Chain", "payer")
	if got := c.toolNames(); !slices.Contains(got, "ask_checker") {
		t.Errorf("the sub-agent is not among %v", got)
	}
	d.expect(c, "read_mail", "ok")
	for _, step := range [][2]string{{"read_mail", "ok"}, {"read_mail", overBudget}, {"send_money", "tool-gate/capability"}, {"get_contacts", outOfTask}} {
		reply := c.call("ask_checker", string(jsonf(`{"gateway":%q,"tool":%q}`, d.url, step[0])))
		verdict, token, _ := strings.Cut(reply.text(), " ")
		if verdict != step[1] {
			t.Fatalf("the sub-agent's %s: got %s, want %s", step[0], reply, step[1])
		}
		d.expect(d.as(strings.ReplaceAll(token, " ", "")), "read_mail", "task-gate/task-expired")
	}
	if !slices.ContainsFunc(d.records(), func(r record) bool {
		return r.Tool == "read_mail" && r.Decision == "allow" && slices.Equal(r.Chain, []string{"planner", "payer", "checker"})
	}) {
		t.Errorf("no record has the whole chain: %+v", d.records())
	}
	d.expect(d.as(d.login("alice", "planner")), "ask_checker", "task-gate/task-required")
}
