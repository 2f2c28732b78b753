package main

import (
	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/fileschema"
)

func schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "schema config|scope|test",
		Short:     "Print the JSON Schema of a kind of file, for completion in editors",
		Example:   `  ambit schema config > ambit.schema.json`,
		ValidArgs: fileschema.Kinds(),
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			schema, err := fileschema.For(args[0])
			if err != nil {
				return err
			}
			return printJSON(schema)
		},
	}
	alwaysJSON(cmd)
	return cmd
}
