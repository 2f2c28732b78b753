package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/auditview"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/learn"
	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
)

func learnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn [EXPORT...]",
		Short: "Draft a scope from recorded good runs",
		Long: `Learn prints a scope that the chosen runs pass, and little else does. It reads
the config's audit log, or files from "ambit audit export" (- is standard input).`,
		Example: "  ambit learn --task TASK_ID --prompt 'Refund Dana for the dinner' > refund.yaml",
	}
	filter, logs := recordFlags(cmd)
	prompt := cmd.Flags().String("prompt", "", "the task in the user's own `words`; values that they name are pinned")
	offline := cmd.Flags().Bool("offline", false, "do not ask the upstreams for their tools' schemas")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withConfig(func(cmd *cobra.Command, paths []string, cfg *config.Config) error {
		log, err := auditview.OpenPaths(cmd.Context(), cfg, append(paths, *logs...), os.Stderr)
		if err != nil {
			return err
		}
		defer log.Close()
		snapshot, err := app.Detached(cfg, ambit.Config{})
		if err != nil {
			return err
		}
		learner := learn.New(snapshot)
		learner.Prompt = *prompt
		for _, part := range log.Parts(cmd.Context()) {
			if err := learner.Read(part, *filter); err != nil {
				return err
			}
		}
		if !*offline {
			if err := learner.AskServers(cmd.Context()); err != nil {
				fmt.Fprintln(os.Stderr, "ambit: without a schema, arguments that no run used are refused:", terminal.Safe(secret.Scrub(err.Error())))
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
	})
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
