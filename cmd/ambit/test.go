package main

import (
	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/tabletest"
)

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test FILE...",
		Short: "Run tables of calls, and compare each decision with the one expected",
		Long: `Run YAML tables of who calls, their calls in order, and the decisions expected.
It starts no upstream and touches no state. It exits with 1 if a case fails.`,
		Example: `  ambit test policy_test.yaml`,
		Args:    cobra.MinimumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		report, err := tabletest.Run(cmd.Context(), configPath(cmd), files)
		if err != nil {
			return err
		}
		return verdict(printAs(*asJSON, report, report.Print), report.OK)
	}
	return cmd
}
