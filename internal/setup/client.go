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
	claudeDesktop Client = "Claude Desktop"
	claudeCode    Client = "Claude Code"
	cursor        Client = "Cursor"
	vsCode        Client = "VS Code"
)

// clientOf goes by a file's shape, and then by its name.
func clientOf(path string, file rawjson.Object) Client {
	text := string(file.Get("mcpServers"))
	switch {
	case file.Get("mcpServers") == nil && file.Get("projects") == nil:
		return vsCode
	case strings.Contains(strings.ToLower(filepath.Base(path)), "desktop"):
		return claudeDesktop
	case filepath.Base(path) == ".mcp.json" || filepath.Base(path) == ".claude.json":
		return claudeCode
	case filepath.Base(filepath.Dir(path)) == ".cursor" || strings.Contains(text, "${env:") || strings.Contains(text, `"envFile"`):
		return cursor
	}
	return claudeCode
}

func (c Client) serversKey() string {
	if c == vsCode {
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
	case c == cursor || c == vsCode:
		return "${env:" + v.Name + "}"
	case v.optional:
		return "" // Claude Code passes its environment on, and the others would pass the reference as text.
	case c == claudeDesktop:
		return "<the value of " + v.Name + ">"
	}
	return "${" + v.Name + "}"
}
