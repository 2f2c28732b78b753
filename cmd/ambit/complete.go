package main

import (
	"maps"
	"slices"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/spf13/cobra"
)

// completeNames has a shell complete --user and --agent from the config.
func completeNames(cmd *cobra.Command) {
	complete := func(flag string, names func(*config.Config) []string) {
		// This fails only for a flag that does not exist.
		_ = cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return slices.DeleteFunc(names(cfg), func(name string) bool { return terminal.Safe(name) != name }), cobra.ShellCompDirectiveNoFileComp
		})
	}
	complete("user", func(cfg *config.Config) []string { return slices.Sorted(maps.Keys(cfg.Principals)) })
	complete("agent", func(cfg *config.Config) []string { return slices.Sorted(maps.Keys(cfg.Agents)) })
}
