package main

import (
	"fmt"

	"github.com/ambit-gate/ambit/internal/buildinfo"
	"github.com/spf13/cobra"
)

func init() { register(versionCommand) }

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Say which build this is", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if *asJSON {
			return printJSON(buildinfo.Describe())
		}
		_, err := fmt.Println(buildinfo.Describe())
		return err
	}
	return cmd
}
