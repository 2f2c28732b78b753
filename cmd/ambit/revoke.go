package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

func revokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke --task ID | --agent ID | --user ID",
		Short: "Deny every further call by a task, an agent or a person",
	}
	reason := cmd.Flags().String("reason", "", "the `text` to record with it")
	force := cmd.Flags().Bool("force", false, "revoke a task even if it is not in 'task list --all'")
	withRevocations(cmd, "revoked", func(cmd *cobra.Command, a *app.App, r *state.Revocation) error {
		s := a.Current()
		warning, err := s.CheckKnown(cmd.Context(), *r)
		if errors.Is(err, store.ErrNotFound) && !*force {
			return fmt.Errorf("no task has the id %q, so it was not revoked: see `ambit task list`, or use --force", r.ID)
		}
		if warning != "" {
			warn(warning)
		}
		r.Reason = *reason
		return s.Revoke(cmd.Context(), s.Operator(), *r)
	})
	cmd.AddCommand(revokeListCommand(), revokeUndoCommand())
	return cmd
}

func revokeUndoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "undo --task ID | --agent ID | --user ID", Short: "Lift a revocation"}
	withRevocations(cmd, "restored", func(cmd *cobra.Command, a *app.App, r *state.Revocation) error {
		s := a.Current()
		return s.Unrevoke(cmd.Context(), s.Operator(), r.Subject, r.ID)
	})
	return cmd
}

// withRevocations gives a command the flags that say what to revoke, and a body that acts on each of them.
func withRevocations(cmd *cobra.Command, done string, act func(*cobra.Command, *app.App, *state.Revocation) error) {
	subjects := []state.Subject{state.SubjectTask, state.SubjectAgent, state.SubjectUser}
	ids := make([]*[]string, len(subjects))
	for i, subject := range subjects {
		ids[i] = cmd.Flags().StringArray(string(subject), nil, fmt.Sprintf("the %s's `id`; repeat it for several", subject))
	}
	cmd.Args = cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
		if !slices.ContainsFunc(ids, func(given *[]string) bool { return len(*given) > 0 }) {
			return errors.New("nothing is named")
		}
		return nil
	})
	// Together, they could be taken to mean one agent's calls for one person.
	cmd.MarkFlagsMutuallyExclusive("task", "agent", "user")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		var errs []error
		for i, subject := range subjects {
			for _, id := range *ids[i] {
				r, err := revocationOf(subject, id)
				if err == nil {
					err = act(cmd, a, &r)
				}
				if err == nil {
					result := map[string]string{"subject": string(subject), "id": r.ID, "status": done}
					err = printReport(*asJSON, result, [][]string{{fmt.Sprintf("%s %s %s", done, subject, r.ID)}})
				}
				errs = append(errs, err)
			}
		}
		return errors.Join(errs...)
	})
}

// revocationOf takes a token for its task's id, so that a leaked one can be pasted as it is.
func revocationOf(subject state.Subject, id string) (state.Revocation, error) {
	r := state.Revocation{Subject: subject, ID: strings.TrimSpace(id)}
	if subject == state.SubjectTask && task.IsToken(id) {
		t, err := task.Inspect(id)
		if err != nil {
			return r, app.ConfigError(err)
		}
		r.ID = t.ID
	}
	return r, app.ConfigError(r.Check())
}

func revokeListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List what is revoked, newest first", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		list, err := a.Store.Revocations(cmd.Context())
		if err != nil {
			return err
		}
		rows := [][]string{{"WHAT", "ID", "SINCE", "BY", "REASON"}}
		for _, r := range list {
			rows = append(rows, []string{string(r.Subject), r.ID, phrase.Time(r.At), r.By, r.Reason})
		}
		return printReport(*asJSON, list, rows)
	})
	return cmd
}
