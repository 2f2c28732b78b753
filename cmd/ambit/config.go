package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
)

// stateCommands work on the state alone, and never reach an upstream. Secrets are often
// set only in a client's entry or for a service, and a revocation must not wait for them.
var stateCommands = []string{"alerts", "approvals", "audit", "backup", "console", "keys", "replay", "restore", "revoke", "task"}

func configPath(cmd *cobra.Command) string { return cmd.Flag("config").Value.String() }

func loadConfig(cmd *cobra.Command) (*config.Config, error) {
	path, name := configPath(cmd), strings.Fields(cmd.CommandPath())[1]
	var lookup config.Lookup
	if slices.Contains(stateCommands, name) || name == "learn" && cmd.Flag("offline").Value.String() == "true" {
		lookup = config.WithoutGatewaySecrets(name == "alerts")
	}
	cfg, err := config.LoadWith(path, lookup)
	if errors.Is(err, fs.ErrNotExist) && !cmd.Flag("config").Changed {
		// It is only named: a folder above may be someone else's, and a config starts programs.
		if above := findAbove(path); above != "" {
			return nil, app.ConfigError(fmt.Errorf("this folder has no %s; to use the one above it, add -c %s", path, above))
		}
	}
	return cfg, app.ConfigError(err)
}

// findAbove returns the nearest file of a name in the folders above this one, or "".
func findAbove(name string) string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		path := filepath.Join(filepath.Dir(dir), name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
