package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/approvalview"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/state"
)

func approvalsCommand() *cobra.Command {
	return group("approvals", "See and answer the calls that wait for a person",
		approvalsListCommand(), approvalsShowCommand(),
		approvalsDecideCommand("allow", "Let a waiting call through, once, within ten minutes"),
		approvalsDecideCommand("deny", "Refuse a waiting call"))
}

func approvalsListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the calls that wait, newest first", Args: cobra.NoArgs}
	all := cmd.Flags().Bool("all", false, "also list those that were answered or have expired")
	user := cmd.Flags().String("user", "", "list only what the person with this `id` asked for or may answer")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		filter := store.ApprovalFilter{Status: state.Pending, Live: true}
		if *all {
			filter = store.ApprovalFilter{}
		}
		found, err := a.Store.Approvals(cmd.Context(), filter)
		if err != nil {
			return err
		}
		listed := []state.Approval{}
		for _, approval := range found {
			if *user == "" || *user == approval.Principal || a.Current().Gate.MayApprove(cmd.Context(), ambit.Caller{Principal: *user}, &approval) == nil {
				listed = append(listed, approvalview.AsItStands(approval))
			}
		}
		switch {
		case *asJSON:
			return printJSON(listed)
		case len(listed) == 0:
			fmt.Println("No call is waiting.")
		}
		for i := range listed {
			fmt.Print(approvalview.Text(&listed[i]))
		}
		return nil
	})
	return cmd
}

func approvalsShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show one call, with its arguments whole", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
		return showApproval(cmd, a, args[0], *asJSON)
	})
	return cmd
}

func approvalsDecideCommand(answer, short string) *cobra.Command {
	cmd := &cobra.Command{Use: answer + " ID", Short: short, Args: cobra.ExactArgs(1)}
	user := cmd.Flags().String("user", "", "the `id` of who decides (default: the config's user, or else the person the call is for)")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
		s := a.Current()
		approval, err := findApproval(cmd, a, args[0])
		if err != nil {
			return err
		}
		by := ambit.Caller{Principal: cmp.Or(*user, s.Config.User, approval.Principal)}
		if err := s.Gate.Approve(cmd.Context(), by, &approval, answer == "allow"); err != nil {
			if *user == "" && !errors.Is(err, state.ErrNotPending) {
				err = fmt.Errorf("as %s: %w (say who decides with --user)", by.Principal, err)
			}
			return err
		}
		return showApproval(cmd, a, approval.ID, *asJSON)
	})
	return cmd
}

func findApproval(cmd *cobra.Command, a *app.App, id string) (state.Approval, error) {
	// An id is often copied from the end of a sentence.
	approval, err := a.Store.ApprovalByID(cmd.Context(), strings.ToLower(strings.Trim(id, " .`")))
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("no approval has the id %q: see `ambit approvals list --all`", id)
	}
	return approval, err
}

func showApproval(cmd *cobra.Command, a *app.App, id string, asJSON bool) error {
	approval, err := findApproval(cmd, a, id)
	if err != nil {
		return err
	}
	approval = approvalview.AsItStands(approval)
	return printAs(asJSON, approval, text(approvalview.Text(&approval)))
}
