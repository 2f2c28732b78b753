package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/tailscale/hujson"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/statedir"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
)

// cursorMCPPrefix starts an MCP tool's name in Cursor's general event, which does not name the server.
const cursorMCPPrefix = "MCP:"

func (e *event) isMCP() bool {
	return strings.HasPrefix(e.tool, e.host.mcpPrefix) || strings.HasPrefix(e.tool, cursorMCPPrefix)
}

// toolOf returns the tool's own name, if it may be one of the named server's.
func (e *event) toolOf(server string) (string, bool) {
	if e.server.name != "" && e.server.name != server {
		return "", false
	}
	if e.server.tool != "" {
		return e.server.tool, e.server.name == server
	}
	// Hosts replace what a tool's name cannot hold, and Codex a hyphen too.
	for _, name := range []string{server, underscored(server, "-"), underscored(server, "")} {
		if tool, ok := strings.CutPrefix(e.tool, e.host.mcpPrefix+name+e.host.mcpSeparator); ok {
			return tool, true
		}
	}
	return "", false
}

func underscored(name, kept string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || strings.ContainsRune(kept, r) {
			return r
		}
		return '_'
	}, name)
}

// route returns the declaration of the upstream that has the server's name.
// Of the servers a and a__b, mcp__a__b__c is taken for the second's.
func (e *event) route(s *app.Snapshot) (app.Route, bool) {
	var owner *config.Upstream
	var ownName string
	for _, u := range s.Config.Upstreams {
		if tool, ok := e.toolOf(u.Name); ok && (owner == nil || len(tool) < len(ownName)) {
			owner, ownName = u, tool
		}
	}
	if owner == nil {
		return app.Route{}, false
	}
	return s.Declared(owner, policy.Tool, ownName)
}

// judgedElsewhere reports whether Ambit will judge this call anyway. It believes
// only the config, the host's own word, and files that no call may change.
func (e *event) judgedElsewhere(cfg *config.Config, root string) bool {
	if !e.isMCP() {
		return false
	}
	if e.host.Name == config.Cursor && strings.HasPrefix(e.tool, cursorMCPPrefix) {
		// The event that names the server is still to come.
		return slices.ContainsFunc(settingsFolders(root), func(folder string) bool {
			return e.host.hooksEveryServer(readSettings(filepath.Join(folder, e.host.Settings)))
		})
	}
	if slices.ContainsFunc(cfg.Hook.Gateways, e.surelyOf) {
		return true
	}
	if len(e.server.command) > 1 || e.server.url != "" {
		return runsGateway(e.server.command, cfg, root)
	}
	if !slices.Contains([]string{"", "project", "user", "local"}, e.server.source) {
		return false
	}
	// Which definition wins differs by host, so every one must be a gateway.
	found := false
	for _, entry := range e.host.servers(root) {
		if _, ok := e.toolOf(entry.Name); ok {
			command := append(stringsIn(entry.Object().Get("command")), stringsIn(entry.Object().Get("args"))...)
			if !runsGateway(command, cfg, root) {
				return false
			}
			found = found || e.surelyOf(entry.Name)
		}
	}
	return found
}

// surelyOf reports whether the tool is the server's, and not that of another whose name starts alike.
func (e *event) surelyOf(server string) bool {
	tool, ok := e.toolOf(server)
	return ok && (e.server.name != "" || !strings.Contains(tool, e.host.mcpSeparator))
}

// servers returns the entries of the host's MCP files.
func (h *Host) servers(root string) (entries rawjson.Object) {
	for _, folder := range settingsFolders(root) {
		for _, name := range h.mcpFiles {
			file := readSettings(filepath.Join(folder, name))
			entries = slices.Concat(entries, file.Object("mcpServers"), file.Object("projects").Object(root).Object("mcpServers"))
		}
	}
	return entries
}

func settingsFolders(root string) []string {
	if home, err := os.UserHomeDir(); err == nil && home != root {
		return []string{root, home}
	}
	return []string{root}
}

// readSettings returns nil for a file that cannot be read, which then is evidence of nothing.
func readSettings(path string) rawjson.Object {
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = source.Text(path, data)
	}
	if err == nil {
		data, err = hujson.Standardize(data)
	}
	if err != nil {
		return nil
	}
	settings, _ := rawjson.Parse(data)
	return settings
}

// runsGateway reports whether a command is this program's `stdio` on this
// config. Another config is not guarded, so the agent could have written it.
func runsGateway(command []string, cfg *config.Config, root string) bool {
	if len(command) == 0 || !isSelf(command[0]) {
		return false
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags, flags.Usage = true, func() {}
	path := flags.StringP("config", "c", "ambit.yaml", "")
	if flags.Parse(command[1:]) != nil || !slices.Equal(flags.Args(), []string{"stdio"}) {
		return false
	}
	if !filepath.IsAbs(*path) {
		*path = filepath.Join(root, *path)
	}
	return statedir.SameFile(*path, cfg.Path)
}

// isSelf reports whether a command's first word starts this very program.
func isSelf(program string) bool {
	self, _ := os.Executable()
	path, err := exec.LookPath(program)
	return err == nil && filepath.IsAbs(path) && statedir.SameFile(path, self)
}
