package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/server"
	"github.com/ambit-gate/ambit/internal/web"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway over HTTP",
		Long: `Run the gateway over HTTP, with MCP at /mcp.

Callers bring a token from a configured issuer, or from 'ambit task new'.
With --agent, every request runs as that agent and needs no token; the gateway
then listens on loopback only.`,
		Example: `  ambit serve
  ambit serve --agent assistant --listen 9000`,
		Args: cobra.NoArgs,
	}
	who := whoFlags(cmd)
	logFlags(cmd)
	listen := cmd.Flags().String("listen", "", "the `address`, or loopback port, to listen on (default: the config's listen)")
	cmd.RunE = withApp(func(cmd *cobra.Command, _ []string, a *app.App) (err error) {
		if *listen != "" {
			if *listen, err = web.ListenAddress(*listen); err != nil {
				return app.ConfigError(fmt.Errorf("--listen: %w", err))
			}
		}
		if who.Given() {
			if len(who.Agents) == 0 {
				return app.ConfigError(errors.New("with --user or --task, --agent is required: any program on this machine could call as that person"))
			}
			if len(a.Current().Config.Issuers) > 0 {
				return app.ConfigError(errors.New("with --agent no token is checked, so the config must have no issuers"))
			}
			if err := a.RunAs(cmd.Context(), who); err != nil {
				return err
			}
		}
		defer a.Trace(cmd.Context())()
		s, err := server.Listen(cmd.Context(), a, *listen)
		if err != nil {
			return err
		}
		server.KeepHeapFloor()
		a.Log.Info("serving", "url", s.URL()+"/mcp")
		return s.Serve(cmd.Context())
	})
	return cmd
}
