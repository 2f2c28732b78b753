package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/auditview"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/trail"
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
	return withAuditSource(cmd, func(source auditSource) (err error) {
		if *since != "" {
			if view.Filter.Since, err = auditview.ParseSince(*since, time.Now()); err != nil {
				return app.ConfigError(fmt.Errorf("--since: %w", err))
			}
		}
		view.Dir, view.Shared = source.dir, source.shared
		if _, err := os.Stat(view.Dir); view.Shared == nil && errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintln(os.Stderr, "ambit: nothing has been recorded in", view.Dir)
		}
		return run(view)
	})
}

func auditVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify", Short: "Check that no record was edited, removed or reordered", Args: cobra.NoArgs}
	file := cmd.Flags().String("checkpoint", "", "a `file` of checkpoints, one a line, that the log must hold")
	asJSON := jsonFlag(cmd)
	return withAuditSource(cmd, func(source auditSource) (err error) {
		var checkpoints [][]byte
		if cmd.Flags().Changed("checkpoint") {
			if checkpoints, err = auditview.ReadCheckpoints(*file); err != nil {
				return app.ConfigError(err)
			}
		}
		report, err := source.verify(cmd.Context(), checkpoints)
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
}

func auditCheckpointCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "checkpoint", Short: "Print a signed line to keep elsewhere, so that a cut-off log shows", Args: cobra.NoArgs}
	cmd.Flags().Bool("json", true, "print JSON, as it always does")
	return withAuditSource(cmd, func(source auditSource) error {
		line, err := source.checkpoint(cmd.Context())
		if err == nil {
			_, err = os.Stdout.Write(line)
		}
		return err
	})
}

// An auditSource is the trail that replicas share or, if that is nil, the log in dir.
type auditSource struct {
	cfg    *config.Config
	dir    string
	shared *trail.Index
}

// withAuditSource gives a command the --local flag, and a body that reads what that chooses.
func withAuditSource(cmd *cobra.Command, run func(auditSource) error) *cobra.Command {
	local := cmd.Flags().Bool("local", false, "with a database, read only this state directory's own log")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		source := auditSource{cfg: cfg, dir: app.AuditDir(cfg)}
		if cfg.Database != "" && !*local {
			if source.shared, err = app.OpenShared(cmd.Context(), cfg, slog.Default()); err != nil {
				return err
			}
			defer source.shared.Close()
		}
		return run(source)
	}
	return cmd
}

func (s auditSource) verify(ctx context.Context, checkpoints [][]byte) (*audit.Report, error) {
	key, err := app.AuditKey(s.cfg)
	if err != nil {
		return nil, err
	} else if s.shared != nil {
		return s.shared.Verify(ctx, checkpoints...)
	}
	return audit.Verify(s.dir, key, checkpoints...)
}

func (s auditSource) checkpoint(ctx context.Context) ([]byte, error) {
	key, err := app.AuditKey(s.cfg)
	if err != nil {
		return nil, err
	} else if s.shared != nil {
		return s.shared.Checkpoint(ctx)
	}
	return audit.Checkpoint(s.dir, key)
}
