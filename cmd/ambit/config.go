package main

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
)

// stateCommands work on the state alone, and never reach an upstream. Its secrets
// are often set only in a client's entry, and a revocation must not wait for them.
var stateCommands = []string{"alerts", "approvals", "audit", "backup", "console", "keys", "restore", "revoke", "task"}

var upstreamSecret = regexp.MustCompile(`^/upstreams/[^/]+/(url$|command/|env/|headers/|exchange/)`)

func configPath(cmd *cobra.Command) string { return cmd.Flag("config").Value.String() }

func loadConfig(cmd *cobra.Command) (*config.Config, error) {
	path := configPath(cmd)
	cfg, err := config.Load(path)
	if err != nil && slices.Contains(stateCommands, strings.Fields(cmd.CommandPath())[1]) {
		if partial := loadWithoutUpstreamSecrets(path); partial != nil {
			return partial, nil
		}
	}
	return cfg, app.ConfigError(err)
}

// loadWithoutUpstreamSecrets returns nil if the config has any fault besides their being unset.
func loadWithoutUpstreamSecrets(path string) *config.Config {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // a pipe can be read only once
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	cfg, _ := config.Try(path, text, func(p jsontext.Pointer, name string, optional bool) (string, bool) {
		value, set := os.LookupEnv(name)
		if !set && !optional && upstreamSecret.MatchString(string(p)) {
			return "https://unset.invalid", true // also fits where a whole address is wanted
		}
		return value, set
	})
	return cfg
}
