package main

import (
	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/keys"
	"github.com/ambit-gate/ambit/internal/phrase"
)

func keysCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the keys, the current one first", Args: cobra.NoArgs}
	rotate := &cobra.Command{Use: "rotate", Short: "Sign new tasks with a new key; live tasks carry on", Args: cobra.NoArgs}
	retire := &cobra.Command{Use: "retire ID", Short: "Remove a key, and end every task that it signed", Args: cobra.ExactArgs(1)}
	create := &cobra.Command{
		Use: "new FILE", Short: "Write a key file for replicas to share; it needs no config", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return keys.New(args[0]) },
	}
	return group("keys", "Manage the keys that sign tasks", create,
		thenListKeys(list, func(*app.Snapshot, []string) error { return nil }),
		thenListKeys(rotate, func(s *app.Snapshot, _ []string) error { return s.RotateKey(rotate.Context(), s.Operator()) }),
		thenListKeys(retire, func(s *app.Snapshot, args []string) error { return s.RetireKey(s.Operator(), args[0]) }),
	)
}

// thenListKeys gives a command a body that makes a change, and prints the keys as they then are.
func thenListKeys(cmd *cobra.Command, change func(*app.Snapshot, []string) error) *cobra.Command {
	asJSON := jsonFlag(cmd)
	cmd.RunE = withApp(func(_ *cobra.Command, args []string, a *app.App) error {
		if err := change(a.Current(), args); err != nil {
			return err
		}
		list, err := a.Keys.List()
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "CREATED", "USE"}}
		for _, key := range list {
			use := "signs new tasks"
			if !key.Expires.IsZero() {
				use = "verifies until " + phrase.Time(key.Expires)
			}
			rows = append(rows, []string{key.ID, phrase.Time(key.Created), use})
		}
		return printReport(*asJSON, list, rows)
	})
	return cmd
}
