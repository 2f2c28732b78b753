package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/ambit-gate/ambit/internal/demo"
	"github.com/spf13/cobra"
)

func init() { register(demoCommand) }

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
		// A closed pipe or terminal must not end the process before its folder is removed.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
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
		if *asJSON {
			err = printJSON(report)
		} else {
			_, err = fmt.Print(report)
		}
		switch {
		case err != nil:
			return err
		case !report.OK:
			return exit(exitFailed)
		case *keep:
			<-ctx.Done()
		}
		return nil
	}
	return cmd
}
