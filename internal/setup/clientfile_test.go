package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestClientFiles(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", filepath.Join(dir, "home"))
	testkit.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), []byte("\ufeff# keys\r\nexport A='1 2'\r\nB=file\r\n"), 0o600))
	for _, c := range []struct{ path, text, want string }{
		{
			".vscode/mcp.json",
			"\ufeff" + `{"inputs": [], /* c */ "servers": {"a": {"command": "x", "args": ["${workspaceFolder}${/}w", 1,], "cwd": "sub",
			"envFile": "${workspaceFolder}/.env", "env": {"B": true, "C": null}},},} // end`,
			`VS Code: a ["x" "DIR/w" "1"] in DIR/sub map[A:1 2 B:true]`,
		},
		{"settings.json", `{"mcp": {"servers": {"a": {"type": "http", "url": "http://h"}}}}`, "VS Code: a http://h"},
		{".cursor/mcp.json", `{"mcpServers": {"a": {"command": "npx -y 'my server'"}}}`, `Cursor: a ["npx" "-y" "my server"] in DIR map[]`},
		{"claude_desktop_config.json", `{"mcpServers": {"a": {"command": "x", "args": ["${H}"]}}}`, `Claude Desktop: a ["x" "$${H}"] in DIR/here map[]`},
		{
			".mcp.json",
			`{"mcpServers": {"a": {"command": "x", "disabled": true}, "b": {"command": "/bin/ambit", "args": ["stdio"]}, "c": {"type": "sse"}, "d": 1,
			"e": {"command": "x", "args": "y"}, "f": {"command": "x", "envFile": "none"}}}`,
			"Claude Code: -a -b !c !d !e !f",
		},
		{
			"home/.claude.json",
			`{"mcpServers": {"a": {"url": "http://user"}, "b": {"url": "http://b"}}, "projects": {
			"DIR": {"history": ["\ud83d"], "mcpServers": {"a": {"url": "http://local"}}, "disabledMcpServers": ["b"]},
			"/other": {"mcpServers": {"c": {"url": "http://c"}}}}}`,
			"Claude Code: a http://local -the servers of project /other -b",
		},
		{"a.json", "{\n\"mcpServers\": {\"a\": {\"env\": {\"K\": hunter2}}}}", "a.json:2: this is not JSON, at column 35; look there for a missing comma, quote or bracket"},
		{"a.json", `{"mcpServers": {}}`, `a.json names no server under "mcpServers" or "servers"`},
		{"a.json", strings.Repeat("[", maxBrackets+1), "a.json has more than 500000 objects and lists"},
	} {
		path := c.path
		if path != "a.json" {
			path = filepath.Join(dir, path)
		}
		f, err := parseClientFile(path, []byte(strings.ReplaceAll(c.text, "DIR", dir)), filepath.Join(dir, "here"))
		if got := strings.ReplaceAll(summary(f, err), dir, "DIR"); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.path, got, c.want)
		}
	}
}

func summary(f *ClientFile, err error) string {
	if err != nil {
		return err.Error()
	}
	text := string(f.Client) + ":"
	for _, s := range f.Servers {
		if text += " " + s.Name + " " + s.URL; s.URL == "" {
			text += fmt.Sprintf("%q in %s %v", s.Command, s.Dir, s.Env)
		}
	}
	for _, s := range f.Skipped {
		text += map[bool]string{true: " !", false: " -"}[s.Failed] + s.Name
	}
	return text
}

func FuzzClientFile(f *testing.F) {
	f.Add(`{"servers": {"a": {"command": "x y", "args": ["--key", "${input:k}"], "env": {"A": "${B:-c}"}}, "b": {"url": "http://u:p@h?k=v", "headers": {"A": "Bearer x"}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "envFile") {
			t.Skip() // It would read whatever file the text names.
		}
		file, err := parseClientFile("mcp.json", []byte(text), t.TempDir())
		if err != nil {
			return
		}
		for _, s := range file.Servers {
			for _, line := range s.withoutSecrets(s.label(), variables{}).address("") {
				if strings.ContainsAny(line, "\r\n") {
					t.Fatalf("%q is more than a line", line)
				}
			}
		}
	})
}
