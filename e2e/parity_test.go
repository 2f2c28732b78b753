//go:build outside

package e2e

import (
	"context"
	stdjson "encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// A plan is a client's requests to one server: node/drive.ts reads it too.
type plan struct {
	SDK      int               `json:"sdk"`
	URL      string            `json:"url,omitempty"`
	Command  []string          `json:"command,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	Requests []planned         `json:"requests"`
}

type planned struct {
	Method string         `json:"method"`
	Params jsontext.Value `json:"params,omitzero"`
}

func plannedCall(name, arguments string, args ...any) planned {
	return planned{"tools/call", fmt.Appendf(nil, `{"name":%q,"arguments":%s}`, name, fmt.Sprintf(arguments, args...))}
}

type driver func(*testing.T, plan) []map[string]any

func typeScript(sdk int) driver {
	return func(t *testing.T, p plan) (replies []map[string]any) {
		p.SDK = sdk
		runNode(t, p, &replies, "drive.ts")
		return replies
	}
}

func driveWithGo(t *testing.T, p plan) (replies []map[string]any) {
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: p.URL}
	if p.Command != nil {
		cmd := exec.Command(p.Command[0], p.Command[1:]...)
		cmd.Env = os.Environ()
		for name, value := range p.Env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		transport = &mcp.CommandTransport{Command: cmd}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "drive", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada", "check": true}}, nil
		},
	}).Connect(t.Context(), transport, nil)
	testkit.NoError(t, err)
	defer session.Close()
	send := map[string]func(*testing.T, planned) map[string]any{
		"tools/list": typed(session.ListTools), "prompts/list": typed(session.ListPrompts),
		"resources/list": typed(session.ListResources), "resources/templates/list": typed(session.ListResourceTemplates),
		"tools/call": typed(session.CallTool), "prompts/get": typed(session.GetPrompt), "resources/read": typed(session.ReadResource),
	}
	for _, request := range p.Requests {
		replies = append(replies, send[request.Method](t, request))
	}
	return replies
}

func typed[Params, Result any](method func(context.Context, *Params) (*Result, error)) func(*testing.T, planned) map[string]any {
	return func(t *testing.T, request planned) (reply map[string]any) {
		var params Params
		if request.Params != nil {
			testkit.NoError(t, json.Unmarshal(request.Params, &params))
		}
		result, err := method(t.Context(), &params)
		if err == nil {
			var data []byte
			data, _ = stdjson.Marshal(result)
			err = json.Unmarshal(data, &reply)
		}
		if err != nil {
			t.Fatalf("%s %s: %v", request.Method, request.Params, err)
		}
		return reply
	}
}

// TestRepliesEqualDirectOnes puts three real servers behind one gateway.
func TestRepliesEqualDirectOnes(t *testing.T) {
	for name, drive := range map[string]driver{"TypeScript 1": typeScript(1), "TypeScript 2": typeScript(2), "Go": driveWithGo} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, map[string]string{"work/note.txt": "héllo\n" + strings.Repeat("long line ", 200_000)})
			work, memory := p.path("work"), p.path("memory.jsonl")
			servers := []plan{
				{Command: []string{npmProgram(t, "mcp-server-filesystem"), work}, Requests: []planned{
					plannedCall("write_file", `{"path":"%s/new.txt","content":"a\r\nb"}`, work),
					plannedCall("read_text_file", `{"path":"%s/new.txt"}`, work),
					plannedCall("read_text_file", `{"path":"%s/note.txt"}`, work),
					plannedCall("read_text_file", `{"path":"%s/missing"}`, work),
					plannedCall("directory_tree", `{"path":%q}`, work),
				}},
				{Command: []string{npmProgram(t, "mcp-server-memory")}, Env: map[string]string{"MEMORY_FILE_PATH": memory}, Requests: []planned{
					plannedCall("create_entities", `{"entities":[{"name":"Ada","entityType":"person","observations":["counts"]}]}`),
					plannedCall("read_graph", `{}`),
					plannedCall("delete_entities", `{"entityNames":["Ada"]}`),
				}},
				{Command: []string{npmProgram(t, "mcp-server-everything")}, Requests: []planned{
					plannedCall("echo", `{"message":"\u2028 <b> 🙂"}`),
					plannedCall("get-sum", `{"a":0.1,"b":1e21}`),
					plannedCall("get-tiny-image", `{}`),
					plannedCall("get-structured-content", `{"location":"Chicago"}`),
					plannedCall("get-annotated-message", `{"messageType":"error","includeImage":true}`),
					plannedCall("trigger-long-running-operation", `{"duration":0.2,"steps":2}`),
					plannedCall("trigger-elicitation-request", `{}`),
					{"prompts/get", []byte(`{"name":"args-prompt","arguments":{"city":"Oslo"}}`)},
					{"resources/read", []byte(`{"uri":"demo://resource/static/document/features.md"}`)},
					{Method: "prompts/list"},
				}},
			}

			config, through := openToAll+"upstreams:\n", plan{}
			var want []map[string]any
			var tools []any
			for i, server := range servers {
				config += fmt.Sprintf("  server%d:\n    command: %s\n    env: %s%s", i, jsonOf(server.Command), jsonOf(server.Env), declareAll)
				through.Requests = append(through.Requests, server.Requests...)
				server.Requests = append(server.Requests, planned{Method: "tools/list"})
				replies := drive(t, server)
				last := len(replies) - 1
				want, tools = append(want, replies[:last]...), append(tools, replies[last]["tools"].([]any)...)
			}
			want, through.Requests = append(want, map[string]any{"tools": tools}), append(through.Requests, planned{Method: "tools/list"})
			p.write("ambit.yaml", "state: state\n"+config)

			overHTTP, overStdio := through, through
			overHTTP.URL = p.serve("--agent", "assistant").url
			overStdio.Command = []string{binary(t), "stdio", "-c", p.path("ambit.yaml"), "--agent", "assistant"}
			for door, gateway := range map[string]plan{"HTTP": overHTTP, "stdio": overStdio} {
				for i, got := range drive(t, gateway) {
					if got, want := eraless(t, name, got), eraless(t, name, want[i]); got != want {
						t.Errorf("over %s, %s %s:\n got %.2000s\nwant %.2000s", door, through.Requests[i].Method, through.Requests[i].Params, got, want)
					}
				}
			}
		})
	}
}

// eraless drops what only the modern era says. These servers are legacy, and the gateway speaks both.
func eraless(t *testing.T, client string, reply map[string]any) string {
	for _, key := range []string{"resultType", "ttlMs", "cacheScope"} {
		delete(reply, key)
	}
	// The second TypeScript client drops this in the modern era, which has no such field.
	if tools, ok := reply["tools"].([]any); ok && client == "TypeScript 2" {
		for _, tool := range tools {
			delete(tool.(map[string]any), "execution")
		}
	}
	if meta, ok := reply["_meta"].(map[string]any); ok {
		if delete(meta, "io.modelcontextprotocol/serverInfo"); len(meta) == 0 {
			delete(reply, "_meta")
		}
	}
	return string(jsonOf(reply))
}
