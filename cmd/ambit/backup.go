package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/backup"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/rawjson"
)

func backupCommand() *cobra.Command {
	write := withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
		s := a.Current()
		finish, err := s.Gate.RecordAction(s.Operator(), "backup", rawjson.Object{{Name: "file", Value: rawjson.Quote(args[0])}})
		if err != nil {
			// A full disk is when a backup is wanted most.
			a.Log.Warn("this backup is not in the audit log", "error", err)
		}
		if args[0] == "-" {
			err = backup.Write(cmd.Context(), a, os.Stdout)
		} else {
			err = backup.Create(args[0], func(w io.Writer) error { return backup.Write(cmd.Context(), a, w) })
		}
		if finish(err); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Backed up %q. Keep the backup as secret as the directory.\n", s.Config.State)
		if s.Config.Database != "" {
			fmt.Fprintln(os.Stderr, "Budgets, revocations and tasks are in PostgreSQL, and not in this backup: use pg_dump.")
		}
		if s.Config.Keys != "" {
			fmt.Fprintln(os.Stderr, "The mounted key file is not in this backup, and the audit log cannot be verified without it.")
		}
		return nil
	})
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the keys, database and audit log into a new file, while Ambit runs",
		Long:  "Copy the keys, database and audit log into a new file, while Ambit runs.\nWith - for FILE, it goes to standard output.",
		Args:  cobra.ExactArgs(1),
		RunE: withConfig(func(cmd *cobra.Command, args []string, cfg *config.Config) error {
			// Opening the state would make a new one, and back that up.
			if _, err := os.Stat(app.AuditDir(cfg)); err != nil {
				return fmt.Errorf("there is no state to back up: %w", err)
			}
			return write(cmd, args)
		}),
	}
}

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Unpack a backup into an empty state directory",
		Long:  "Unpack a backup into the config's state directory, which must be missing or empty.\nWith - for FILE, it comes from standard input.",
		Args:  cobra.ExactArgs(1),
		RunE: withConfig(func(cmd *cobra.Command, args []string, cfg *config.Config) (err error) {
			from := os.Stdin
			if args[0] != "-" {
				if from, err = os.Open(args[0]); err != nil {
					return app.ConfigError(err)
				}
				defer from.Close()
			}
			manifest, err := backup.Restore(from, cfg.State)
			if err != nil {
				return err
			}
			made := manifest.Made.Format(time.RFC3339)
			fmt.Printf("Restored %q to how it was at %s.\n", cfg.State, made)
			if cfg.Database == "" {
				fmt.Println("What was revoked or spent since then is forgotten. Before you serve, revoke it again,\nand end the live tasks with 'ambit keys rotate' and 'ambit keys retire'.")
			}
			return withApp(func(_ *cobra.Command, _ []string, a *app.App) error {
				s := a.Current()
				finish, err := s.Gate.RecordAction(s.Operator(), "restore", rawjson.Object{{Name: "made", Value: rawjson.Quote(made)}})
				finish(nil)
				return err
			})(cmd, args)
		}),
	}
}
