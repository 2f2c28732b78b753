package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/auditview"
	"github.com/ambit-gate/ambit/internal/config"
)

func auditCommand() *cobra.Command {
	return group("audit", "Read and verify the audit log", auditTailCommand(), auditExportCommand(), auditVerifyCommand(), auditCheckpointCommand())
}

func auditTailCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tail", Short: "Show the latest attempts", Args: cobra.NoArgs}
	n := cmd.Flags().UintP("lines", "n", 20, "the `number` of attempts to show")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on showing attempts as they come")
	asJSON := jsonFlag(cmd)
	filter := auditFilterFlags(cmd)
	return withLog(cmd, func(log *auditview.Log) error {
		return log.Tail(cmd.Context(), os.Stdout, *filter, int(min(*n, 1<<31-1)), *follow, *asJSON)
	})
}

func auditExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Print every attempt as JSON Lines", Args: cobra.NoArgs}
	alwaysJSON(cmd)
	filter := auditFilterFlags(cmd)
	return withLog(cmd, func(log *auditview.Log) error { return log.Export(cmd.Context(), os.Stdout, *filter) })
}

func auditFilterFlags(cmd *cobra.Command) *audit.Filter {
	filter := filterFlags(cmd)
	cmd.Flags().StringVar(&filter.Tool, "tool", "", "only for tools that match this `pattern`")
	cmd.Flags().BoolVar(&filter.Denied, "denied", false, "only what the gate or the tool server refused")
	return filter
}

func auditVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify", Short: "Check that no record was edited, removed or reordered", Args: cobra.NoArgs}
	file := cmd.Flags().String("checkpoint", "", "a `file` of checkpoints, one a line, that the log must hold")
	asJSON := jsonFlag(cmd)
	return withLog(cmd, func(log *auditview.Log) (err error) {
		var checkpoints [][]byte
		if cmd.Flags().Changed("checkpoint") {
			if checkpoints, err = auditview.ReadCheckpoints(*file); err != nil {
				return app.ConfigError(err)
			}
		}
		report, err := log.Verify(cmd.Context(), checkpoints)
		if err != nil {
			return err
		}
		result := struct {
			OK bool `json:"ok"`
			*audit.Report
		}{report.Intact(), report}
		return verdict(printAs(*asJSON, result, text(auditview.Summary(report))), result.OK)
	})
}

func auditCheckpointCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "checkpoint", Short: "Print a signed line to keep elsewhere, so that a cut-off log shows", Args: cobra.NoArgs}
	alwaysJSON(cmd)
	return withLog(cmd, func(log *auditview.Log) error {
		line, err := log.Checkpoint(cmd.Context())
		if err == nil {
			_, err = os.Stdout.Write(line)
		}
		return err
	})
}

// withLog gives a command the --local flag, and a body that reads what that chooses.
func withLog(cmd *cobra.Command, run func(*auditview.Log) error) *cobra.Command {
	local := cmd.Flags().Bool("local", false, "with a database, read only this state directory's own log")
	cmd.RunE = withConfig(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		log, err := auditview.Open(cmd.Context(), cfg, *local, os.Stderr)
		if err != nil {
			return err
		}
		defer log.Close()
		return run(log)
	})
	return cmd
}
