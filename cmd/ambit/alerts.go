package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/alert"
	"github.com/ambit-gate/ambit/internal/app"
)

func alertsCommand() *cobra.Command {
	return group("alerts", "Post to the config's webhook", alertsSendCommand())
}

func alertsSendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send",
		Short: "Post the alerts that are unsent, where no gateway runs to do it",
		Args:  cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		sent, err := alert.Send(cmd.Context(), a)
		if err != nil {
			return err
		}
		return printReport(*asJSON, map[string]int{"sent": sent}, [][]string{{fmt.Sprint("alerts sent: ", sent)}})
	})
	return cmd
}
