package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/agentid"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/taskview"
	"github.com/ambit-gate/ambit/task"
)

func taskCommand() *cobra.Command {
	return group("task", "Start, narrow and inspect tasks", taskNewCommand(), taskNarrowCommand(), taskShowCommand(), taskListCommand())
}

const proofUsage = "make the token usable only through signed calls"

func taskNewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new SCOPE_FILE",
		Short: "Start a task, and print its token",
		Long: `Start a task, and print its token. Send it to the gateway as
'Authorization: Bearer TOKEN': it needs no identity provider.`,
		Example: `  ambit task new --user alice --agent assistant refund.yaml > token`,
		Args:    cobra.ExactArgs(1),
	}
	var who app.Who
	cmd.Flags().StringVar(&who.User, "user", "", "the person's `id` (default: the config's user)")
	cmd.Flags().StringArrayVar(&who.Agents, "agent", nil, "the `id` of the agent that gets the token; repeat it for a chain")
	proof, asJSON := cmd.Flags().Bool("proof", false, proofUsage), jsonFlag(cmd)
	cmd.RunE = withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
		s := a.Current()
		holder, err := s.Caller(&who)
		if err != nil {
			return err
		}
		rules, err := app.LoadScope(args[0])
		if err != nil {
			return err
		}
		request := ambit.TaskRequest{Agents: who.Agents, Scope: rules, Proof: *proof}
		token, _, err := s.StartTask(cmd.Context(), ambit.Caller{Principal: holder.Principal}, request, "")
		if err != nil {
			return err
		}
		for _, warning := range s.Unknown(holder) {
			warn(warning)
		}
		for _, warning := range s.Config.LintScope(rules) {
			warn(args[0] + ": " + warning)
		}
		return printToken(token, *asJSON)
	})
	return cmd
}

func taskNarrowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "narrow [SCOPE_FILE]",
		Short:   "Read a token on standard input, and print a narrower one",
		Long:    "Read a token on standard input, and print a narrower one. It needs no key and no config.",
		Example: `  ambit task narrow --agent checker --ttl 5m < token > checker.token`,
		Args:    cobra.MaximumNArgs(1),
	}
	agents := cmd.Flags().StringArray("agent", nil, "the `id` of the agent that gets the token; repeat it for a chain")
	ttl := cmd.Flags().String("ttl", "", "end the new token after this `time`, such as 10m")
	proof, asJSON := cmd.Flags().Bool("proof", false, proofUsage), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		n := task.Narrowing{Proof: *proof}
		if len(args) == 1 {
			if task.IsToken(args[0]) {
				return app.ConfigError(errors.New("the token goes on standard input, and the argument is a scope file"))
			}
			if n.Scope, err = app.LoadScope(args[0]); err != nil {
				return err
			}
			if n.Scope.Silent() {
				warn(args[0] + ` has neither tools nor allow, so it allows nothing; to keep the rest of the task, add allow: ["*"]`)
			}
		}
		if cmd.Flags().Changed("ttl") {
			life, err := source.ParseDuration(*ttl)
			if err != nil || life <= 0 {
				return app.ConfigError(fmt.Errorf("--ttl: expected a time such as 10m, not %q", *ttl))
			}
			n.Expires = time.Now().Add(life)
		}
		if len(*agents) == 0 && n == (task.Narrowing{}) {
			return app.ConfigError(errors.New("say how to narrow the token: with --agent, a scope file, --ttl or --proof"))
		}
		token, err := readToken()
		for _, agent := range *agents {
			if err := agentid.Check(agent); err != nil {
				return app.ConfigError(err)
			}
			if n.Agent != "" && err == nil {
				token, err = task.Narrow(token, task.Narrowing{Agent: n.Agent})
			}
			n.Agent = agent
		}
		if err == nil {
			token, err = task.Narrow(token, n)
		}
		if err != nil {
			return app.ConfigError(err)
		}
		return printToken(token, *asJSON)
	}
	return cmd
}

func printToken(token string, asJSON bool) error {
	started, err := app.Describe(token)
	if err != nil {
		return err
	}
	if !time.Now().Before(started.Expires) {
		warn("the token expired at " + phrase.Time(started.Expires))
	}
	if asJSON {
		return printJSON(started)
	}
	_, err = fmt.Println(token)
	return err
}

func taskShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [ID]",
		Short: "Show a task, or the token on standard input",
		Long: `Show a task, or the token on standard input. With a config at hand, a token is
verified and its budgets are shown. The exit status is 1 if it is not genuine.`,
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	show := func(cmd *cobra.Command, args []string, a *app.App) (err error) {
		var report *taskview.Report
		switch {
		case len(args) == 0:
			var token string
			if token, err = readToken(); err == nil {
				report, err = taskview.OfToken(cmd.Context(), a, token)
			}
		case task.IsToken(args[0]):
			report, err = taskview.OfToken(cmd.Context(), a, args[0])
		default:
			if report, err = taskview.OfID(cmd.Context(), a, args[0]); errors.Is(err, store.ErrNotFound) {
				return fmt.Errorf("no task has the id %q: see `ambit task list --all`, or give a token on standard input", args[0])
			}
		}
		if err != nil {
			return err
		}
		return verdict(printReport(*asJSON, report, report.Rows()), report.Status != taskview.Invalid)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, err := os.Stat(configPath(cmd))
		if errors.Is(err, fs.ErrNotExist) && !cmd.Flag("config").Changed && (len(args) == 0 || task.IsToken(args[0])) {
			return show(cmd, args, nil)
		}
		return withApp(show)(cmd, args)
	}
	return cmd
}

func taskListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List tasks, newest first", Args: cobra.NoArgs}
	var filter store.TaskFilter
	cmd.Flags().StringVar(&filter.Principal, "user", "", "only those of the person with this `id`")
	cmd.Flags().IntVarP(&filter.Limit, "lines", "n", 1000, "the `number` of tasks to show")
	all, asJSON := cmd.Flags().Bool("all", false, "also those that expired in the last day"), jsonFlag(cmd)
	cmd.RunE = withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		filter.Live = !*all
		tasks, err := taskview.List(cmd.Context(), a, filter)
		if err != nil {
			return err
		}
		if len(tasks) == filter.Limit {
			warn("there may be more tasks: raise --lines")
		}
		rows := [][]string{{"ID", "STATUS", "USER", "CHAIN", "EXPIRES", "DESCRIPTION"}}
		for _, t := range tasks {
			rows = append(rows, []string{t.ID, t.Status, t.Principal, strings.Join(t.Chain, " > "), phrase.Time(t.Expires), t.Description})
		}
		return printReport(*asJSON, tasks, rows)
	})
	return cmd
}
