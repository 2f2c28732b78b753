package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/auditview"
	"github.com/ambit-gate/ambit/internal/keys"
	"github.com/spf13/cobra"
)

func init() { register(auditCommand) }

func auditCommand() *cobra.Command {
	return group("audit", "Read and verify the audit log", auditTailCommand(), auditExportCommand(), auditVerifyCommand(), auditCheckpointCommand())
}

func auditTailCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tail", Short: "Show the latest attempts", Args: cobra.NoArgs}
	n := cmd.Flags().UintP("lines", "n", 20, "how many attempts to show")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on showing attempts as they come")
	asJSON := jsonFlag(cmd)
	return withAuditView(cmd, func(view *auditview.View) error {
		return view.Tail(cmd.Context(), int(min(*n, 1<<31-1)), *follow, *asJSON)
	})
}

func auditExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Print every attempt as JSON Lines", Args: cobra.NoArgs}
	cmd.Flags().Bool("json", true, "print JSON, as it always does")
	return withAuditView(cmd, func(view *auditview.View) error { return view.Export(cmd.Context()) })
}

// withAuditView gives a command the filter flags, and a body that reads the log through them.
func withAuditView(cmd *cobra.Command, run func(*auditview.View) error) *cobra.Command {
	view := &auditview.View{Out: os.Stdout, Warnings: os.Stderr}
	since := cmd.Flags().String("since", "", "only from this `time` on: 2h, 7d, a date, or RFC 3339")
	cmd.Flags().StringVar(&view.Filter.Principal, "user", "", "only for the person with this `id`")
	cmd.Flags().StringVar(&view.Filter.Agent, "agent", "", "only with the agent of this `id` in the chain")
	cmd.Flags().StringVar(&view.Filter.Task, "task", "", "only in the task with this `id`")
	cmd.Flags().StringVar(&view.Filter.Tool, "tool", "", "only for tools that match this `pattern`")
	cmd.Flags().BoolVar(&view.Filter.Denied, "denied", false, "only what the gate or the tool server refused")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		if *since != "" {
			if view.Filter.Since, err = auditview.ParseSince(*since, time.Now()); err != nil {
				return app.ConfigError(fmt.Errorf("--since: %w", err))
			}
		}
		view.Dir = app.AuditDir(cfg)
		if _, err := os.Stat(view.Dir); errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintln(os.Stderr, "ambit: nothing has been recorded in", view.Dir)
		}
		return run(view)
	}
	return cmd
}

func auditVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify", Short: "Check that no record was edited, removed or reordered", Args: cobra.NoArgs}
	file := cmd.Flags().String("checkpoint", "", "a `file` of checkpoints, one a line, that the log must hold")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withAuditKey(func(dir string, key []byte) (err error) {
		var checkpoints [][]byte
		if cmd.Flags().Changed("checkpoint") {
			if checkpoints, err = auditview.ReadCheckpoints(*file); err != nil {
				return app.ConfigError(err)
			}
		}
		report, err := audit.Verify(dir, key, checkpoints...)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(struct {
				OK bool `json:"ok"`
				*audit.Report
			}{report.Intact(), report})
		} else {
			_, err = fmt.Print(auditview.Summary(report))
		}
		if err == nil && !report.Intact() {
			return exit(exitFailed)
		}
		return err
	})
	return cmd
}

func auditCheckpointCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "checkpoint", Short: "Print a signed line to keep elsewhere, so that a cut-off log shows", Args: cobra.NoArgs}
	cmd.Flags().Bool("json", true, "print JSON, as it always does")
	cmd.RunE = withAuditKey(func(dir string, key []byte) error {
		line, err := audit.Checkpoint(dir, key)
		if err == nil {
			_, err = os.Stdout.Write(line)
		}
		return err
	})
	return cmd
}

// withAuditKey never makes a key: a new one would only hide that the old one is lost.
func withAuditKey(run func(dir string, key []byte) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		ring, err := keys.OpenFile(cmp.Or(cfg.Keys, filepath.Join(cfg.State, keys.FileName)))
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s has no key file: nothing has been recorded there, or the key is lost", cfg.State)
		} else if err != nil {
			return err
		}
		return run(app.AuditDir(cfg), ring.Audit())
	}
}
