package setup

import (
	"path/filepath"
	"strings"

	"github.com/ambit-gate/ambit/rawjson"
)

// A Client is a program that keeps a file of MCP servers. The zero value is any that takes the common shape.
type Client string

// The clients whose files are read.
const (
	ClaudeDesktop Client = "Claude Desktop"
	ClaudeCode    Client = "Claude Code"
	Cursor        Client = "Cursor"
	VSCode        Client = "VS Code"
)

// clientOf goes by a file's shape, and then by its name.
func clientOf(path string, file rawjson.Object) Client {
	text := string(file.Get("mcpServers"))
	switch {
	case file.Get("mcpServers") == nil && file.Get("projects") == nil:
		return VSCode
	case strings.Contains(strings.ToLower(filepath.Base(path)), "desktop"):
		return ClaudeDesktop
	case filepath.Base(path) == ".mcp.json" || filepath.Base(path) == ".claude.json":
		return ClaudeCode
	case filepath.Base(filepath.Dir(path)) == ".cursor" || strings.Contains(text, "${env:") || strings.Contains(text, `"envFile"`):
		return Cursor
	}
	return ClaudeCode
}

func (c Client) serversKey() string {
	if c == VSCode {
		return "servers"
	}
	return "mcpServers"
}

// valueOf returns what the client's entry says for a variable, which is never its value. It may be nothing.
func (c Client) valueOf(v *Variable) string {
	switch {
	case v.input != "":
		return "${input:" + v.input + "}"
	case v.CopyFrom != "" && c != "":
		return "<copy from " + v.CopyFrom + ">"
	case c == Cursor || c == VSCode:
		return "${env:" + v.Name + "}"
	case v.optional:
		return "" // Claude Code passes its environment on, and the others would pass the reference as text.
	case c == ClaudeDesktop:
		return "<the value of " + v.Name + ">"
	}
	return "${" + v.Name + "}"
}
