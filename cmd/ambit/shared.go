package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
)

// withApp returns a command's body that runs with the config loaded and its state open.
func withApp(run func(cmd *cobra.Command, args []string, a *app.App) error) func(*cobra.Command, []string) error {
	return withConfig(func(cmd *cobra.Command, args []string, cfg *config.Config) (err error) {
		log, err := newLogger(cmd)
		if err != nil {
			return err
		}
		a, err := app.Open(cmd.Context(), cfg, log)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, a.Close()) }()
		return run(cmd, args, a)
	})
}

// withConfig returns a command's body that runs with the config loaded.
func withConfig(run func(cmd *cobra.Command, args []string, cfg *config.Config) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		return run(cmd, args, cfg)
	}
}

// outlivingPipes ends the context when the terminal closes, and keeps a closed
// pipe from ending the process, so that the command can clean up after either.
func outlivingPipes(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}
