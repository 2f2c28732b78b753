package app

import (
	"os"
	"path/filepath"
)

// hostSettings are where coding agents keep their hooks and MCP servers, in a project or a home folder.
var hostSettings = []string{
	".claude/settings.json", ".claude/settings.local.json", ".claude.json", ".mcp.json",
	".codex/hooks.json", ".codex/config.toml", ".gemini/settings.json",
	".cursor/hooks.json", ".cursor/mcp.json", ".vscode/mcp.json",
}

// otherHostSettings returns the settings that an administrator manages, and those that a variable has moved.
func otherHostSettings() []string {
	paths := []string{
		"/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/cursor",
		"/Library/Application Support/ClaudeCode", "/Library/Application Support/GeminiCli", "/Library/Application Support/Cursor",
	}
	for variable, names := range map[string][]string{
		"CLAUDE_CONFIG_DIR":               {"settings.json", ".claude.json"},
		"CODEX_HOME":                      {"hooks.json", "config.toml"},
		"GEMINI_CLI_HOME":                 {".gemini/settings.json", ".gemini/trustedFolders.json"},
		"GEMINI_CLI_SYSTEM_SETTINGS_PATH": {""},
		"ProgramData":                     {"ClaudeCode", "Cursor", "gemini-cli"},
	} {
		if folder := os.Getenv(variable); filepath.IsAbs(folder) {
			for _, name := range names {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	// Gemini CLI drops the hooks of a project that is no longer trusted.
	return append(paths, ".gemini/trustedFolders.json")
}
