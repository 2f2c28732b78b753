package setup

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tailscale/hujson"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

// A ClientFile is a client's list of MCP servers. It is only ever read.
type ClientFile struct {
	Path    string
	Client  Client
	Servers []*Server
	Skipped []Skipped

	// workspace is the folder that the client starts servers in.
	workspace string
}

// ReadClientFile reads the MCP file of Claude Desktop, Claude Code, Cursor or VS Code.
// Cwd stands for the project where the file's own place does not name one.
func ReadClientFile(path, cwd string) (*ClientFile, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseClientFile(path, data, cwd)
}

func parseClientFile(path string, data []byte, cwd string) (*ClientFile, error) {
	file, err := parseSettings(path, data)
	if err != nil {
		return nil, err
	}
	absolute := inDir(cwd, path)
	f := &ClientFile{Path: path, Client: clientOf(absolute, file), workspace: workspaceOf(absolute, cwd)}
	entries := slices.Concat(file.Object("mcpServers"), file.Object("servers"), file.Object("mcp").Object("servers"))
	project := f.chooseProject(file.Object("projects"), cwd, len(entries) == 0)
	for _, entry := range project.Object("mcpServers") {
		entries = entries.With(entry.Name, entry.Value)
	}
	var disabled []string
	_ = json.Unmarshal(project.Get("disabledMcpServers"), &disabled) // It is absent, most often.
	for _, entry := range entries {
		if slices.Contains(disabled, entry.Name) {
			f.Skipped = append(f.Skipped, Skipped{Name: entry.Name, Reason: isDisabled})
		} else {
			f.add(entry)
		}
	}
	if len(f.Servers)+len(f.Skipped) == 0 {
		return nil, fmt.Errorf(`%s names no server under "mcpServers" or "servers"`, path)
	}
	return f, nil
}

// parseSettings reads JSON with comments and trailing commas. Its errors quote nothing, since a fault may be in a secret.
func parseSettings(path string, data []byte) (rawjson.Object, error) {
	text, err := source.Text(path, data)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("%s has more than %d objects and lists", path, maxBrackets)
	}
	// A line comment needs its line's end.
	if text, err = hujson.Standardize(append(text, '\n')); err != nil {
		var line, column int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
		return nil, fmt.Errorf("%s:%d: this is not JSON, at column %d; look there for a missing comma, quote or bracket", path, line, column)
	}
	file, err := rawjson.ParseLoose(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// maxBrackets bounds the nesting too, which the parser follows on the stack.
const maxBrackets = 500_000

func workspaceOf(path, cwd string) string {
	dir := filepath.Dir(path)
	home, _ := os.UserHomeDir()
	switch folder := filepath.Base(dir); {
	case (folder == ".vscode" || folder == ".cursor") && filepath.Dir(dir) != home:
		return filepath.Dir(dir)
	case filepath.Base(path) == ".mcp.json":
		return dir
	}
	return cwd
}

// chooseProject returns the part of ~/.claude.json for the project that holds cwd or, if the file has
// nothing else to offer, for the only one with servers. It says which others have some.
func (f *ClientFile) chooseProject(projects rawjson.Object, cwd string, needed bool) rawjson.Object {
	var chosen rawjson.Member
	var withServers []rawjson.Member
	for _, project := range projects {
		if rest, err := filepath.Rel(project.Name, cwd); err == nil && filepath.IsLocal(rest) && len(project.Name) > len(chosen.Name) {
			chosen = project
		}
		if len(project.Object().Object("mcpServers")) > 0 {
			withServers = append(withServers, project)
		}
	}
	if needed && len(withServers) == 1 {
		chosen = withServers[0]
	}
	for _, project := range withServers {
		if project.Name != chosen.Name {
			f.Skipped = append(f.Skipped, Skipped{Name: "the servers of project " + project.Name, Reason: "run this in that folder to add them"})
		} else if exists(chosen.Name) {
			f.workspace = filepath.Clean(chosen.Name)
		}
	}
	return chosen.Object()
}

func inDir(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
