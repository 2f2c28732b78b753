package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
)

func moveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "move",
		Short: "Move an installation from SQLite to PostgreSQL",
		Long: `Move copies the state directory's tasks, budgets, facts, approvals, revocations
and audit log to the config's database, which must be empty, in one transaction.

Stop Ambit, add 'database' to the config, run this, and start Ambit again.`,
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withConfig(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		rows, err := app.Move(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(rows)
		}
		_, err = fmt.Printf("Moved to PostgreSQL. Tasks: %d, spends: %d, facts: %d, approvals: %d, revocations: %d, audit records: %d.\n"+
			"Give each further replica the same key file, and an empty state directory of its own.\n",
			rows["tasks"], rows["spends"], rows["facts"], rows["approvals"], rows["revocations"], rows["trail_lines"])
		return err
	})
	return cmd
}
