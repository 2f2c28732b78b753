package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/rawjson"
)

const maxEventSize = 32 << 20

// Cursor's events for one kind of tool.
const (
	cursorMCP   = "beforeMCPExecution"
	cursorShell = "beforeShellExecution"
	cursorRead  = "beforeReadFile"
)

// An event is a call that a host is about to make.
type event struct {
	host       *Host
	name       string
	session    string
	cwd        string
	workspaces []string
	mode       string
	// agentID is set within a sub-agent. agentType may also name the session's main agent.
	agentID, agentType string

	tool  string
	input rawjson.Object
	// server is what the host says of an MCP tool's server, if anything.
	server server
}

// A server is one of the host's MCP servers.
type server struct {
	name string
	// tool is the called tool's own name there, if the host gives it.
	tool string
	// source is where Claude Code found the server's definition.
	source string
	// command is how the host started it, and url where it reached it.
	command []string
	url     string
}

func readEvent(host *Host, r io.Reader) (*event, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxEventSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading the event: %w", err)
	}
	if len(data) > maxEventSize {
		return nil, fmt.Errorf("the event is over the limit of %d MiB", maxEventSize>>20)
	}
	e, err := parseEvent(host, data)
	if err != nil {
		return nil, fmt.Errorf("the event on standard input is not one of %s's: %w", host.Name, err)
	}
	return e, nil
}

var byteOrderMark = []byte("\uFEFF")

func parseEvent(host *Host, data []byte) (*event, error) {
	o, err := rawjson.Parse(bytes.TrimPrefix(data, byteOrderMark))
	if err != nil {
		return nil, err
	}
	f := &fields{}
	e := &event{
		host: host, name: f.text(o, "hook_event_name"), cwd: f.text(o, "cwd"), mode: f.text(o, "permission_mode"),
		session: cmp.Or(f.text(o, "conversation_id"), f.text(o, "session_id")), workspaces: f.texts(o, "workspace_roots"),
		agentID: f.text(o, "agent_id"), agentType: f.text(o, "agent_type"), tool: f.text(o, "tool_name"),
	}
	// Cursor also runs the hooks in Claude Code's settings, and sends them its own events.
	if host.Name == config.Claude && o.Get("cursor_version") != nil {
		e.host, _ = FindHost(config.Cursor)
	}
	if e.name != "" && !slices.Contains(e.host.events, e.name) && !slices.Contains(e.host.otherEvents, e.name) {
		return nil, fmt.Errorf("the hook answers %s, not %.40q", strings.Join(e.host.events, " and "), e.name)
	}
	switch e.name {
	case cursorShell:
		e.tool, e.input = "Shell", e.input.With("command", rawjson.Quote(f.text(o, "command")))
	case cursorRead:
		e.tool, e.input = "Read", e.input.With("file_path", rawjson.Quote(f.text(o, "file_path")))
	default:
		e.input, e.server = f.input(e.tool, f.get(o, "tool_input")), f.server(e, o)
	}
	switch {
	case f.err != nil:
		return nil, f.err
	case e.tool == "":
		return nil, errors.New("it has no tool_name")
	case e.cwd != "" && !filepath.IsAbs(e.cwd):
		return nil, errors.New("its cwd is not an absolute path")
	}
	return e, nil
}

// fields reads members of an event, and keeps the first error.
type fields struct{ err error }

func (f *fields) fail(err error) { f.err = cmp.Or(f.err, err) }

// get returns nil for a member that is missing or null.
func (f *fields) get(o rawjson.Object, name string) jsontext.Value {
	f.fail(o.CheckCase(name))
	if v := o.Get(name); v.Kind() != 'n' {
		return v
	}
	return nil
}

func (f *fields) text(o rawjson.Object, name string) string {
	v := f.get(o, name)
	text, ok := rawjson.Text(v)
	if v != nil && !ok {
		f.fail(fmt.Errorf("its %s is not a string", name))
	}
	return text
}

func (f *fields) texts(o rawjson.Object, name string) (texts []string) {
	if v := f.get(o, name); v != nil && json.Unmarshal(v, &texts) != nil {
		f.fail(fmt.Errorf("its %s is not a list of strings", name))
	}
	return texts
}

// input reads a tool's arguments: an object, or a string that holds one. A patch may come bare.
func (f *fields) input(tool string, v jsontext.Value) rawjson.Object {
	if text, ok := rawjson.Text(v); ok {
		if isPatchTool(tool) && !strings.HasPrefix(text, "{") {
			return rawjson.Object{{Name: "command", Value: v}}
		}
		v = jsontext.Value(cmp.Or(text, "{}"))
	}
	input, err := rawjson.Parse(v)
	if err != nil {
		f.fail(errors.New("its tool_input is not a JSON object with each key once"))
	}
	return input
}

func (f *fields) server(e *event, o rawjson.Object) (s server) {
	if e.name == cursorMCP {
		s = server{name: f.text(o, "mcp_server_name"), tool: e.tool, url: f.text(o, "url")}
		// It stays nil for text that is not one plain command.
		s.command, _ = shell.Split(f.text(o, "command"))
		// A server's tool must not pass for a built-in one of the same name.
		if e.tool != "" {
			e.tool = e.host.mcpPrefix + s.name + e.host.mcpSeparator + e.tool
		}
		return s
	}
	if about := o.Object("mcp_context"); about != nil {
		s = server{name: f.text(about, "server_name"), tool: f.text(about, "tool_name"), url: f.text(about, "url")}
		if program := f.text(about, "command"); program != "" {
			s.command = append([]string{program}, f.texts(about, "args")...)
		}
		if !strings.HasPrefix(e.tool, e.host.mcpPrefix) {
			e.tool = e.host.mcpPrefix + s.name + e.host.mcpSeparator + s.tool
		}
		return s
	}
	about := o.Object("mcp_server")
	return server{name: f.text(about, "name"), source: f.text(about, "source")}
}
