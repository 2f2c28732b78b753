package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
)

// stateCommands work on the state alone, and never reach an upstream. Secrets are often
// set only in a client's entry or for a service, and a revocation must not wait for them.
var stateCommands = []string{"alerts", "approvals", "audit", "backup", "console", "keys", "replay", "restore", "revoke", "task"}

// gatewaySecret matches the values that only a running gateway uses, and `alerts` those of its webhook.
var gatewaySecret = regexp.MustCompile(`^/(upstreams/[^/]+/(url$|command/|env/|headers/|exchange/)|api/enforcement_points/|console/client_secret$|alerts/(url$|secret$|headers/))`)

func configPath(cmd *cobra.Command) string { return cmd.Flag("config").Value.String() }

func loadConfig(cmd *cobra.Command) (*config.Config, error) {
	path := configPath(cmd)
	cfg, err := config.Load(path)
	if errors.Is(err, fs.ErrNotExist) && !cmd.Flag("config").Changed {
		// It is only named: a folder above may be someone else's, and a config starts programs.
		if above := findAbove(path); above != "" {
			return nil, app.ConfigError(fmt.Errorf("this folder has no %s; to use the one above it, add -c %s", path, above))
		}
	}
	name := strings.Fields(cmd.CommandPath())[1]
	if err != nil && (slices.Contains(stateCommands, name) || name == "learn" && cmd.Flag("offline").Value.String() == "true") {
		if partial := loadWithoutGatewaySecrets(path, name); partial != nil {
			return partial, nil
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

// loadWithoutGatewaySecrets returns nil if the config has any fault besides their being unset.
func loadWithoutGatewaySecrets(path, command string) *config.Config {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // a pipe can be read only once
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	cfg, _ := config.Try(path, text, func(p jsontext.Pointer, name string, optional bool) (string, bool) {
		value, set := os.LookupEnv(name)
		needed := command == "alerts" && strings.HasPrefix(string(p), "/alerts/")
		if !set && !optional && !needed && gatewaySecret.MatchString(string(p)) {
			return "https://unset.invalid", true // also fits where a whole address is wanted
		}
		return value, set
	})
	return cfg
}
