package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/console"
	"github.com/ambit-gate/ambit/internal/terminal"
)

func consoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Print a one-time link that signs in to the web console",
		Long: `Print a link that signs a person in to the console of a running 'ambit serve'.

It works once, within ten minutes, for whoever has it.`,
		Args: cobra.NoArgs,
	}
	var who app.Who
	cmd.Flags().StringVar(&who.User, "user", "", "the person's `id` (default: the config's user)")
	address := cmd.Flags().String("url", "", "the gateway's `address` (default: the config's url, or else its listen)")
	cmd.RunE = withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		s := a.Current()
		person, err := s.Caller(&who)
		if err != nil {
			return err
		}
		link, err := console.Link(cmd.Context(), a, cmp.Or(*address, s.Address()), person.Principal)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "This link signs %s in once, within %.0f minutes, while `ambit serve` runs:\n", terminal.Safe(person.Principal), console.LinkLife.Minutes())
		_, err = fmt.Println(link)
		return err
	})
	return cmd
}
