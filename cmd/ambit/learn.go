package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/auditview"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/learn"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/internal/trail"
	"github.com/spf13/cobra"
)

func init() { register(learnCommand) }

func learnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn [EXPORT...]",
		Short: "Draft a scope from recorded good runs",
		Long: `Learn prints a scope that the chosen runs pass, and little else does. It reads
the config's audit log, or files from "ambit audit export" (- is standard input).`,
		Example: "  ambit learn --task TASK_ID --prompt 'Refund Dana for the dinner' > refund.yaml",
	}
	chosen := recordFlags(cmd)
	cmd.Flags().StringVar(&chosen.Task, "task", "", "only the task with this `id`")
	prompt := cmd.Flags().String("prompt", "", "the task in the user's own `words`; values that they name are pinned")
	offline := cmd.Flags().Bool("offline", false, "do not ask the upstreams for their tools' schemas")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		if paths, err = chosen.resolve(cmd.Context(), cfg, paths); err != nil {
			return err
		}
		defer chosen.close()
		snapshot, err := app.Detached(cfg, ambit.Config{})
		if err != nil {
			return err
		}
		learner, reader := learn.New(snapshot), auditview.Reader{Warnings: os.Stderr, Shared: chosen.shared}
		learner.Prompt = *prompt
		for _, path := range paths {
			for e, err := range reader.Read(cmd.Context(), path) {
				if err == nil && chosen.Keeps(e) {
					err = learner.Add(e)
				}
				if err != nil {
					return err
				}
			}
			learner.EndRuns()
		}
		if !*offline {
			if err := learner.AskServers(cmd.Context()); err != nil {
				fmt.Fprintln(os.Stderr, "ambit: without a schema, arguments that no run used are refused:", terminal.Safe(audit.Scrub(err.Error())))
			}
		}
		yaml, notes, err := learner.Scope()
		for _, note := range notes {
			fmt.Fprintln(os.Stderr, "ambit:", terminal.Safe(note))
		}
		if err != nil {
			return err
		}
		return printScope(yaml, *asJSON)
	}
	return cmd
}

func printScope(yaml []byte, asJSON bool) error {
	if !asJSON {
		_, err := os.Stdout.Write(yaml)
		return err
	}
	file, err := source.Read("the learned scope", yaml)
	if err != nil {
		return err
	}
	return printJSON(file.JSON)
}

// chosenRecords is which attempts learn and replay read.
type chosenRecords struct {
	audit.Filter
	since  string
	logs   []string
	shared *trail.Index
}

func recordFlags(cmd *cobra.Command) *chosenRecords {
	c := new(chosenRecords)
	cmd.Flags().StringVar(&c.Principal, "user", "", "only for the person with this `id`")
	cmd.Flags().StringVar(&c.Agent, "agent", "", "only with the agent of this `id` in the chain")
	cmd.Flags().StringVar(&c.Session, "session", "", "only in the session with this `id`")
	cmd.Flags().StringVar(&c.since, "since", "", "only from this `time` on: 2h, 7d, a date, or RFC 3339")
	cmd.Flags().StringArrayVar(&c.logs, "log", nil, "a state directory or an export at this `path`, in place of the config's own log")
	return c
}

func (c *chosenRecords) close() {
	if c.shared != nil {
		_ = c.shared.Close() // it was only read
	}
}

// resolve completes the filter, and returns where to read.
func (c *chosenRecords) resolve(ctx context.Context, cfg *config.Config, paths []string) (_ []string, err error) {
	if c.since != "" {
		if c.Since, err = auditview.ParseSince(c.since, time.Now()); err != nil {
			return nil, app.ConfigError(fmt.Errorf("--since: %w", err))
		}
	}
	if paths = append(paths, c.logs...); len(paths) == 0 && cfg.Database != "" {
		c.shared, err = app.OpenShared(ctx, cfg, slog.Default())
		return []string{auditview.SharedTrail}, err
	} else if len(paths) == 0 {
		dir := app.AuditDir(cfg)
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("nothing has been recorded in %s; name another log with --log", dir)
		}
		return []string{dir}, nil
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && path != auditview.Stdin {
			return nil, app.ConfigError(err)
		}
	}
	return paths, nil
}
