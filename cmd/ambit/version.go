package main

import (
	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/buildinfo"
)

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Say which build this is", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		build := buildinfo.Describe()
		return printAs(*asJSON, build, text(build.String()+"\n"))
	}
	return cmd
}
