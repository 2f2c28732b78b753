package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/commandset"
)

func setsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sets [NAME]",
		Short: "Print the command sets that a scope can name, such as @git",
		Long: `Print the command sets that a scope can name, such as @git.

In each line "|" parts a command's first words, and "," the choices for them.
A last "$" lets only options follow.`,
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		sets := commandset.All()
		if len(args) == 1 {
			set, err := commandset.Find("@" + strings.TrimPrefix(args[0], "@"))
			if err != nil {
				return app.ConfigError(err)
			}
			sets = []commandset.Set{set}
		}
		if *asJSON {
			return printJSON(sets)
		}
		for _, set := range sets {
			fmt.Println(set)
		}
		return nil
	}
	return cmd
}
