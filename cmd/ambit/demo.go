package main

import (
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/demo"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a real gateway before example servers, and show each kind of decision",
		Long: `Run a real gateway before an example catalog and bank, and show each kind of decision.

It needs no config, listens on loopback only, and leaves nothing behind.
It exits with status 1 if any result is not the expected one.`,
		Args: cobra.NoArgs,
	}
	keep := cmd.Flags().Bool("keep", false, "stay up, and print the address and tokens for your own client")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx, stop := outlivingPipes(cmd.Context())
		defer stop()
		var level slog.LevelVar
		level.Set(slog.LevelWarn)
		stage, err := demo.Start(ctx, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: &level})))
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stage.Close()) }()
		report, err := stage.Play(ctx)
		if err == nil && *keep && report.OK {
			report.Invitation, err = stage.Invite(ctx)
		}
		if err != nil {
			return err
		}
		level.Set(slog.LevelInfo)
		if err = verdict(printAs(*asJSON, report, text(report)), report.OK); err == nil && *keep {
			<-ctx.Done()
		}
		return err
	}
	return cmd
}
