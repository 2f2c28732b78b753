package e2e

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// A mockServer is the MCP behind a mock, on either transport. Its script and its log are files in dir.
type mockServer struct {
	dir string
	// streams holds the ways to tell clients something outside a request.
	sessions, streams, running, asked, jobs sync.Map
}

func (s *mockServer) script() (script mockScript) {
	data, _ := os.ReadFile(filepath.Join(s.dir, "script"))
	_ = json.Unmarshal(data, &script)
	if len(script.Tools) == 0 {
		script.Tools = []string{"echo"}
	}
	return script
}

func (s *mockServer) record(r mockReceipt) {
	r.PID = os.Getpid()
	if log, err := os.OpenFile(filepath.Join(s.dir, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = log.WriteString(string(jsonOf(r)) + "\n")
		_ = log.Close()
	}
}

// A mockRequest is one request to a mock. send reaches its client.
type mockRequest struct {
	*mockServer
	mockScript
	ctx        context.Context
	id, params jsonText
	send       func(jsonText)
}

// accept takes in a message, and returns the work of answering if it is a request.
func (s *mockServer) accept(ctx context.Context, session string, m jsonText, send func(jsonText)) func() {
	id, method := m.at("id"), m.str("method")
	if waiting, ok := s.asked.Load(id); ok && method == "" {
		waiting.(chan jsonText) <- m
	}
	if cancel, ok := s.running.Load(session + string(m.at("params", "requestId"))); ok && method == "notifications/cancelled" {
		cancel.(context.CancelFunc)()
	}
	if id == "" || method == "" {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	s.running.Store(session+string(id), cancel)
	r := &mockRequest{s, s.script(), ctx, id, m.at("params"), send}
	return func() {
		defer cancel()
		if r.Hung {
			<-ctx.Done()
			return
		}
		if r.Noisy {
			r.notify("notifications/message", `{"level":"debug","data":"noise"}`)
		}
		key, result := "result", r.answer(method)
		switch {
		case ctx.Err() != nil:
			s.record(mockReceipt{Message: jsonf(`{"method":"gave up","id":%s}`, id)})
			return
		case result.at("code") != "":
			key = "error"
		case r.Modern && result.at("resultType") == "":
			result = result.with("resultType", `"complete"`)
		}
		send(jsonf(`{"jsonrpc":"2.0","id":%s,%q:%s}`, id, key, result))
	}
}

func (r *mockRequest) notify(method string, params jsonText) {
	r.send(jsonf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params))
}

const (
	mockCapabilities = `"tools":{"listChanged":true},"prompts":{},"resources":{"subscribe":true},"completions":{},"logging":{},"experimental":{"x":{}}`
	mockUnknown      = `{"code":-32601,"message":"unknown method"}`
)

// answer returns a result, or an error, which has a code.
func (r *mockRequest) answer(method string) jsonText {
	if r.Modern != (r.params.str("_meta", mcpMeta+"protocolVersion") == modernVersion) {
		return mockUnknown
	}
	switch method {
	case "initialize":
		return jsonf(`{"protocolVersion":%s,"serverInfo":{"name":"mock","version":"1"},"capabilities":{%s,"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}}}`,
			r.params.at("protocolVersion"), mockCapabilities)
	case "server/discover":
		return jsonf(`{"supportedVersions":[%q],"capabilities":{%s,"extensions":{"%stasks":{}}},"ttlMs":0,"cacheScope":"public"}`, modernVersion, mockCapabilities, mcpMeta)
	case "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		return "{}"
	case "tools/list":
		if r.Unlisting {
			return `{"code":-32603,"message":"the mock cannot list"}`
		}
		return r.page("tools", `{"name":%q,"inputSchema":{"type":"object"}}`, r.Tools)
	case "prompts/list":
		return r.page("prompts", `{"name":%q}`, r.Prompts)
	case "resources/list":
		return r.page("resources", `{"uri":%q,"name":"r"}`, r.Resources)
	case "resources/templates/list":
		return r.page("resourceTemplates", `{"uriTemplate":%q,"name":"t"}`, r.Templates)
	case "tools/call":
		return r.call(r.params.str("name"), cmp.Or(r.params.at("arguments"), "{}"))
	case "prompts/get":
		return jsonf(`{"messages":[{"role":"user","content":{"type":"text","text":%s}}]}`, r.params.at("name"))
	case "resources/read":
		return r.cacheable(jsonf(`{"contents":[{"uri":%s,"text":"content"}]}`, r.params.at("uri")))
	case "completion/complete":
		return `{"completion":{"values":["one"]}}`
	case "subscriptions/listen":
		return r.listen()
	case "tasks/get", "tasks/cancel", "tasks/result", "tasks/update", "tasks/list":
		return r.followJob(method)
	}
	return mockUnknown
}

func (r *mockRequest) cacheable(result jsonText) jsonText {
	if !r.Modern {
		return result
	}
	return result.with("ttlMs", "60000").with("cacheScope", `"public"`)
}

func (r *mockRequest) page(key, format string, names []string) jsonText {
	start, _ := strconv.Atoi(r.params.str("cursor"))
	end := min(start+cmp.Or(r.PageSize, len(names)), len(names))
	var entries []string
	for _, entry := range names[min(start, end):end] {
		if !strings.HasPrefix(entry, "{") {
			entry = fmt.Sprintf(format, entry)
		}
		entries = append(entries, entry)
	}
	result := r.cacheable(jsonf(`{%q:[%s]}`, key, strings.Join(entries, ",")))
	if r.StuckCursor {
		return result.with("nextCursor", `"0"`)
	} else if end < len(names) {
		return result.with("nextCursor", jsonf(`"%d"`, end))
	}
	return result
}

func mockText(text string) jsonText {
	return jsonf(`{"content":[{"type":"text","text":%s}]}`, jsonOf(text))
}

func (r *mockRequest) call(name string, arguments jsonText) jsonText {
	if result, ok := r.Results[name]; ok {
		return jsonText(result)
	}
	switch name {
	case "big": // returns a text of {size} bytes
		size, _ := strconv.Atoi(string(arguments.at("size")))
		return mockText(strings.Repeat("x", size))
	case "pid":
		return mockText(strconv.Itoa(os.Getpid()))
	case "exit":
		os.Exit(1)
	case "wait": // reports progress and logs, then runs until it is released or cancelled
		if token := r.params.at("_meta", "progressToken"); token != "" {
			r.notify("notifications/progress", jsonf(`{"progressToken":%s,"progress":1,"message":%s}`, token, jsonOf(arguments)))
			r.notify("notifications/message", jsonf(`{"level":"error","data":%s}`, arguments))
		}
		for !r.script().Released && r.ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
	case "ask": // puts its arguments, a {method, params}, to the client, and returns the answer
		return r.ask(arguments)
	case "announce": // sends its arguments, a {method, params}, on every open stream
		r.streams.Range(func(_, send any) bool {
			send.(func(jsonText))(arguments.with("jsonrpc", `"2.0"`))
			return true
		})
	case "say": // sends a {message} on the call's own stream, {times} times
		times, _ := strconv.Atoi(string(arguments.at("times")))
		for range times {
			r.send(arguments.at("message").with("jsonrpc", `"2.0"`))
		}
	case "job": // becomes a task with the given {id}
		r.jobs.Store(arguments.at("id"), arguments)
		if r.Modern {
			return mockJob(arguments.at("id"), "working").with("resultType", `"task"`)
		}
		return jsonf(`{"task":%s}`, mockJob(arguments.at("id"), "working"))
	}
	return mockText(string(arguments)).with("structuredContent", arguments)
}

func (r *mockRequest) ask(question jsonText) jsonText {
	if r.Modern {
		if r.params.str("requestState") != "mock state" {
			return jsonf(`{"resultType":"input_required","inputRequests":{"q":%s},"requestState":"mock state"}`, question)
		}
		return mockText(string(r.params.at("inputResponses", "q")))
	}
	id, answer := jsonOf(rand.Text()), make(chan jsonText, 1)
	r.asked.Store(id, answer)
	for r.AskAfter != "" && r.ctx.Err() == nil && !strings.Contains((&mock{dir: r.dir}).log(), r.AskAfter) {
		time.Sleep(10 * time.Millisecond)
	}
	r.send(question.with("jsonrpc", `"2.0"`).with("id", id))
	r.record(mockReceipt{Message: `{"method":"asked"}`})
	select {
	case reply := <-answer:
		if reply.at("error") != "" {
			return mockText(string(reply.at("error"))).with("isError", "true")
		}
		return mockText(string(reply.at("result")))
	case <-r.ctx.Done():
		return ""
	}
}

func (r *mockRequest) listen() jsonText {
	send := func(m jsonText) {
		r.send(m.with("params", m.at("params").with("_meta", jsonf(`{"%ssubscriptionId":%s}`, mcpMeta, r.id))))
	}
	r.streams.Store(r, send)
	defer r.streams.Delete(r)
	send(jsonf(`{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"notifications":%s}}`, r.params.at("notifications")))
	<-r.ctx.Done()
	return ""
}

func mockJob(id jsonText, status string) jsonText {
	return jsonf(`{"taskId":%s,"status":%q,"createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z","ttl":null}`, id, status)
}

func (r *mockRequest) followJob(method string) jsonText {
	if method == "tasks/list" {
		var all []string
		r.jobs.Range(func(id, _ any) bool {
			all = append(all, string(mockJob(id.(jsonText), "completed")))
			return true
		})
		return r.page("tasks", "", all)
	}
	id := r.params.at("taskId")
	arguments, ok := r.jobs.Load(id)
	if !ok {
		return `{"code":-32602,"message":"the mock has no such task"}`
	}
	result := r.call("echo", arguments.(jsonText))
	switch {
	case method == "tasks/result":
		return result.with("_meta", jsonf(`{"%srelated-task":{"taskId":%s}}`, mcpMeta, id))
	case method == "tasks/get" && r.Modern:
		return mockJob(id, "completed").with("result", result)
	}
	return mockJob(id, "completed")
}
