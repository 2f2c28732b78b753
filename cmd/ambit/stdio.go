package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/alert"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/relay"
)

func stdioCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stdio",
		Short: "Run the gateway on standard input and output, for a desktop client",
		Args:  cobra.NoArgs,
	}
	who := whoFlags(cmd)
	logFlags(cmd)
	cmd.RunE = withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		if err := a.RunAs(cmd.Context(), who); err != nil {
			return err
		}
		ctx, stop := outlivingPipes(cmd.Context())
		defer stop()
		defer a.Trace(ctx)()
		gateway, err := relay.Start(ctx, a)
		if err != nil {
			return err
		}
		defer alert.Start(a)()
		defer gateway.Close()
		return gateway.ServeStdio(ctx, os.Stdin, os.Stdout)
	})
	return cmd
}
