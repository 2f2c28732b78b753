package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/check"
	"github.com/ambit-gate/ambit/internal/config"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [SCOPE_FILE...]",
		Short: "Find mistakes in the config and in scopes, against the live upstreams",
		Long: `Find what the config and the given scopes would deny or allow by mistake.
It asks each upstream for its lists, and calls no tool. It exits with 1 if it finds an error or a warning.`,
		Example: `  ambit check
  ambit check --offline --agent assistant scopes/*.yaml`,
	}
	o := check.Options{Progress: os.Stderr}
	cmd.Flags().StringArrayVar(&o.Scopes, "task", nil, "a scope `file` to check, as an argument is")
	cmd.Flags().StringArrayVar(&o.Agents, "agent", nil, "the `id` of an agent that the scopes are for (default: every agent)")
	cmd.Flags().BoolVar(&o.Offline, "offline", false, "start and ask no upstream")
	readAuth := bearerFlag(cmd)
	asJSON := jsonFlag(cmd)
	cmd.RunE = withConfig(func(cmd *cobra.Command, files []string, cfg *config.Config) (err error) {
		if o.Auth, err = readAuth(); err != nil {
			return err
		}
		o.Dir, o.Scopes = filepath.Dir(configPath(cmd)), append(o.Scopes, files...)
		report, err := check.Run(cmd.Context(), cfg, o)
		if err != nil {
			return err
		}
		return verdict(printAs(*asJSON, report, report.Print), report.OK)
	})
	return cmd
}
