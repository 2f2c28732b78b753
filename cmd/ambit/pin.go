package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/pins"
)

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
	readAuth := bearerFlag(cmd)
	asJSON := jsonFlag(cmd)
	cmd.RunE = withConfig(func(cmd *cobra.Command, names []string, cfg *config.Config) error {
		auth, err := readAuth()
		if err != nil {
			return err
		}
		stop := inspect.ShowWaiting(os.Stderr)
		review, err := pins.Look(cmd.Context(), cfg, names, auth)
		if stop(); err == nil && *accept {
			err = review.Accept()
		}
		if err != nil {
			return err
		}
		err = printAs(*asJSON, review, review.Print)
		if len(review.Errors) > 0 {
			return errors.New(strings.Join(review.Errors, "\n"))
		}
		return verdict(err, *accept || !review.Differs())
	})
	return cmd
}
