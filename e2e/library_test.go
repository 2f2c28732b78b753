package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/ambitmcp"
	"github.com/ambit-gate/ambit/ambittest"
	"github.com/ambit-gate/ambit/internal/testkit"
)

const modulePath = "github.com/ambit-gate/ambit"

func goOffline(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func TestLibraryRunsTheManualsProgramInAnotherModule(t *testing.T) {
	t.Parallel()
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```\n+```text\n(.*?)```").FindStringSubmatch(readRepositoryFile(t, "docs/library.md"))
	if lines := strings.Count(blocks[1], "\n"); lines > 40 {
		t.Errorf("the program has %d lines", lines)
	}
	checkout, err := filepath.Abs("..")
	testkit.NoError(t, err)
	// It starts from our requirements, which are in the module cache, in place of `go mod tidy`.
	p := newProject(t, map[string]string{"main.go": blocks[1], "go.mod": readRepositoryFile(t, "go.mod"), "go.sum": readRepositoryFile(t, "go.sum")})
	goOffline(t, p.dir, "mod", "edit", "-module=example.test/clinic", "-require="+modulePath+"@v0.0.0", "-replace="+modulePath+"="+checkout)
	wantEqual(t, "output", goOffline(t, p.dir, "run", "."), blocks[2])
}

func TestLibraryLinksNoDatabaseConsoleOrProxy(t *testing.T) {
	t.Parallel()
	heavy := regexp.MustCompile(`(?m)^(database/sql|html/template|.*(sqlite|/pgx|/goose|/cobra).*|` +
		modulePath + `/internal/(store|console|relay|upstream|server|app|config))$`)
	wantEqual(t, "linked", heavy.FindAllString(goOffline(t, "..", "list", "-deps", ".", "./ambitmcp", "./ambittest"), -1), nil)
	if root := goOffline(t, "..", "list", "-deps", "."); strings.Contains(root, "modelcontextprotocol") || strings.Contains(root, "httputil") {
		t.Error("the root package links an MCP SDK or a reverse proxy")
	}
	if len(heavy.FindAllString(goOffline(t, "..", "list", "-deps", "./cmd/ambit"), -1)) < 10 {
		t.Error("the pattern no longer finds what the binary links")
	}
}

// libraryGate is relayPolicy as Go, with the keys of the project's gateway.
func libraryGate(t *testing.T, p *project) *ambittest.Gate {
	keys, err := ambit.OpenKeys(p.path("state"))
	testkit.NoError(t, err)
	reads := ambit.Agent{Capability: &ambit.Capability{Tools: []string{"*"}, Categories: []string{"READ"}, MaxRisk: "high"}}
	return ambittest.New(t, ambit.Config{
		Tools: map[string]ambit.Declaration{
			"*": {Action: "view", Target: "thing", Risk: "low"}, "delete_*": {Action: "delete", Target: "thing", Risk: "high"},
		},
		Roles:      map[string]ambit.Role{"staff": {Allow: map[string][]string{"*": {"READ", "WRITE"}}}},
		Principals: map[string][]string{"alice": {"staff"}},
		Agents:     map[string]ambit.Agent{"bot": reads, "helper": reads},
		Keys:       keys,
	})
}

// libraryServer serves tools that say who called them.
func libraryServer(t *testing.T, gate *ambit.Gate) (url string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "helper"}, nil)
	for _, name := range []string{"echo", "delete_all"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(ambit.CallerFrom(ctx).Agents())}}}, nil, nil
		})
	}
	testkit.NoError(t, ambitmcp.Protect(t.Context(), server, gate, nil))
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(site.Close)
	return site.URL
}

func libraryTask(t *testing.T, upstreams ...string) (p *project, token string) {
	p = newProject(t, map[string]string{
		"ambit.yaml": relayConfig(append(upstreams, "state: ./state\n")...),
		"scope.yaml": "tools: {'*echo': {args: {n: {max: 5, optional: true}}}, delete_all: {}}",
	})
	return p, p.ambit("task", "new", "--user", "alice", "--agent", "bot", "scope.yaml")
}

func TestLibraryServerDeniesAsTheGatewayDoes(t *testing.T) {
	t.Parallel()
	p, token := libraryTask(t, newMock(t, mockScript{Tools: []string{"echo", "delete_all"}}).upstream("files", relayTools))
	gateway, embedded := p.serve(), &served{project: p, url: libraryServer(t, libraryGate(t, p).Gate)}
	ids := regexp.MustCompile(`"id":"[a-z0-9]{16}"`)
	for _, row := range []struct{ chain, method, params, want string }{
		{"", "tools/call", `{"name":"delete_all"}`, "capability"},
		{"", "tools/call", `{"name":"echo","arguments":{"n":6}}`, "argument-out-of-scope"},
		{"stranger", "tools/call", `{"name":"echo"}`, "capability"},
		{"a,,b", "tools/call", `{"name":"echo"}`, "identity-unreadable"},
		{"", "tools/call", `{"name":"echo","_meta":{"dev.ambit/task":"ambit_x"}}`, "task-invalid"},
		{"", "prompts/get", `{"name":"secret"}`, "tool-undeclared"},
	} {
		options := clientOptions{bearer: token}
		if row.chain != "" {
			options.header = http.Header{"Ambit-Chain": {row.chain}}
		}
		var replies [2]any
		for i, s := range []*served{gateway, embedded} {
			reply := s.connect(options).request(row.method, jsonText(row.params))
			wantContains(t, reply, `"code":"`+row.want+`"`)
			testkit.NoError(t, json.Unmarshal(ids.ReplaceAll([]byte(reply), []byte(`"id":"-"`)), &replies[i]))
		}
		wantEqual(t, row.params, replies[1], replies[0])
	}
}

func TestLibraryServerIsADelegateAndItsClientSigns(t *testing.T) {
	t.Parallel()
	p, token := libraryTask(t, newMock(t, mockScript{}).upstream("files", relayTools))
	gate, files := libraryGate(t, p), newMock(t, mockScript{})
	p.write("ambit.yaml", strings.Replace(relayPolicy, "agents:\n", "agents:\n  helper: {tools: [echo], max_risk: low}\n", 1)+
		fmt.Sprintf("state: ./state\nupstreams:\n  helper: {url: %q, credential: {delegate: helper}, tools: {echo: %s}}\n", libraryServer(t, gate.Gate), relayRead)+
		files.upstream("files", "prefix: files_", relayTools))
	url := p.serve().url
	for _, row := range []struct{ token, tool, want string }{
		{token, "echo", "[bot helper]"},
		{p.run(token, "task", "narrow", "--agent", "bot", "--proof").stdout, "files_echo", `{"n":1}`},
	} {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "bot"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{
			Endpoint: url, HTTPClient: &http.Client{Transport: &ambitmcp.Transport{Token: row.token}},
		}, nil)
		testkit.NoError(t, err)
		defer session.Close()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: row.tool, Arguments: map[string]int{"n": 1}})
		testkit.NoError(t, err)
		wantEqual(t, row.tool, result.Content[0].(*mcp.TextContent).Text, row.want)
	}
	gate.Saw("echo ok")
}
