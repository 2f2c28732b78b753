package main

import (
	"errors"
	"os"
	"strings"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/pins"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/spf13/cobra"
)

func init() { register(pinCommand) }

func pinCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pin [NAME...]",
		Short: "Show how servers' tools and prompts differ from their pins, and accept that",
		Long: `Ask the upstreams what they offer, and show what changed, is new or is gone.
A NAME is a tool's, a prompt's or an upstream's. It exits with 1 if anything differs.

With --accept it rewrites the pins that changed, and no other byte of the config.
A tool that is new or has no pin is accepted only by its own name.`,
	}
	accept := cmd.Flags().Bool("accept", false, "approve what the servers offer now")
	withToken := bearerFlag(cmd)
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		var auth upstream.Auth
		if *withToken {
			if auth.Bearer, err = readToken(); err != nil {
				return app.ConfigError(err)
			}
		}
		stop := inspect.ShowWaiting(os.Stderr)
		review, err := pins.Look(cmd.Context(), cfg, names, auth)
		if stop(); err == nil && *accept {
			err = review.Accept()
		}
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(review)
		} else {
			review.Print(os.Stdout)
		}
		if len(review.Errors) > 0 {
			return errors.New(strings.Join(review.Errors, "\n"))
		}
		if err == nil && review.Differs() && !*accept {
			return exit(exitFailed)
		}
		return err
	}
	return cmd
}
