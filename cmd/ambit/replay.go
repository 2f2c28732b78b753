package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/auditview"
	"github.com/ambit-gate/ambit/internal/replay"
	"github.com/spf13/cobra"
)

func init() { register(replayCommand) }

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [EXPORT...]",
		Short: "Show what a new config or scope would change about recorded calls",
		Long: `Replay judges recorded calls again, under the config that -c names, and runs
and records nothing. It reads that config's audit log, or what --log names, or
files from "ambit audit export" (- is standard input).`,
		Example: "  ambit replay -c candidate.yaml --since 7d\n  ambit replay --scope refund.yaml --agent payer",
	}
	chosen := recordFlags(cmd)
	scopeFile := cmd.Flags().String("scope", "", "a scope `file` to try in place of each task's own")
	task := cmd.Flags().String("task", "", "only the task with this `id`; or a scope file, as for --scope")
	strict := cmd.Flags().Bool("fail-on-change", false, "exit 1 if any call is newly denied, newly allowed or unknown")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		o := replay.Options{Progress: replayProgress()}
		if o.Config, err = loadConfig(cmd); err != nil {
			return err
		}
		// Other commands take a scope file here, and no task's id holds these characters.
		if !strings.ContainsAny(*task, `./\`) {
			chosen.Task = *task
		} else if *scopeFile == "" {
			*scopeFile = *task
		} else {
			return app.ConfigError(errors.New("--task and --scope both name a scope file"))
		}
		if *scopeFile != "" {
			if o.Scope, err = app.LoadScope(*scopeFile); err != nil {
				return err
			}
		}
		if paths, err = chosen.resolve(cmd.Context(), o.Config, paths); err != nil {
			return err
		}
		defer chosen.close()
		o.Filter = chosen.Filter

		// Little is live and much is passing through, so a little more memory saves much collecting.
		debug.SetGCPercent(300)
		reader := auditview.Reader{Warnings: os.Stderr, Shared: chosen.shared}
		report, err := replay.Run(cmd.Context(), reader.Read(cmd.Context(), paths...), o)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(report)
		} else {
			err = report.Print(os.Stdout)
		}
		switch {
		case err != nil:
			return err
		case reader.Skipped > 0:
			return fmt.Errorf("the report leaves out the lines that could not be read: %d", reader.Skipped)
		case report.Calls == 0:
			return errors.New("no recorded call was chosen, so nothing was tried")
		case *strict && report.Unchanged < report.Calls:
			return exit(exitFailed)
		}
		return nil
	}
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
