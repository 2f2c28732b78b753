package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/auditview"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/replay"
)

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [EXPORT...]",
		Short: "Show what a new config or scope would change about recorded calls",
		Long: `Replay judges recorded calls again, under the config that -c names, and runs
and records nothing. It reads that config's audit log, or what --log names, or
files from "ambit audit export" (- is standard input).`,
		Example: "  ambit replay -c candidate.yaml --since 7d\n  ambit replay --scope refund.yaml --agent payer",
	}
	filter, logs := recordFlags(cmd)
	scopeFile := cmd.Flags().String("scope", "", "a scope `file` to try in place of each task's own")
	cmd.Flag("task").Usage += "; or a scope file, as for --scope"
	strict := cmd.Flags().Bool("fail-on-change", false, "exit 1 if any call is newly denied, newly allowed or unknown")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withConfig(func(cmd *cobra.Command, paths []string, cfg *config.Config) (err error) {
		// Other commands take a scope file here, and no task's id holds these characters.
		if strings.ContainsAny(filter.Task, `./\`) {
			if *scopeFile != "" {
				return app.ConfigError(errors.New("--task and --scope both name a scope file"))
			}
			*scopeFile, filter.Task = filter.Task, ""
		}
		o := replay.Options{Config: cfg, Filter: *filter, Progress: replayProgress()}
		if *scopeFile != "" {
			if o.Scope, err = app.LoadScope(*scopeFile); err != nil {
				return err
			}
		}
		log, err := auditview.OpenPaths(cmd.Context(), cfg, append(paths, *logs...), os.Stderr)
		if err != nil {
			return err
		}
		defer log.Close()
		// Little is live and much is passing through, so a little more memory saves much collecting.
		debug.SetGCPercent(300)
		report, err := replay.Run(cmd.Context(), log.All(cmd.Context()), o)
		if err != nil {
			return err
		}
		switch err := printAs(*asJSON, report, report.Print); {
		case err != nil:
			return err
		case log.Skipped > 0:
			return fmt.Errorf("the report leaves out the lines that could not be read: %d", log.Skipped)
		case report.Calls == 0:
			return errors.New("no recorded call was chosen, so nothing was tried")
		}
		return verdict(nil, !*strict || report.Unchanged == report.Calls)
	})
	return cmd
}

// replayProgress prints a line a second, and so none for a short log.
func replayProgress() func(records int) {
	last := time.Now()
	return func(records int) {
		if time.Since(last) >= time.Second {
			last = time.Now()
			fmt.Fprintf(os.Stderr, "ambit: replayed %d records\n", records)
		}
	}
}
