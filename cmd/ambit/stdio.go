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
		Use:     "stdio",
		Short:   "Run the gateway on standard input and output, for a desktop client",
		Example: `  ambit stdio -c /home/alice/ambit.yaml --agent assistant`,
		Args:    cobra.NoArgs,
	}
	who := whoFlags(cmd)
	logFlags(cmd)
	cmd.RunE = withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		if err := a.RunAs(cmd.Context(), who); err != nil {
			return err
		}
		if len(who.Agents) == 0 && len(a.Current().Config.Agents) > 0 {
			a.Log.Warn("with no --agent, calls are the person's own, and no agent's profile limits them")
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
