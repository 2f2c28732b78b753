// Ambit is an authorization gate for AI agents' tool calls. Run `ambit help` for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/buildinfo"
	"github.com/ambit-gate/ambit/internal/terminal"
)

// The exit statuses other than success.
const (
	exitFailed = 1
	exitUsage  = 2
)

// An exit ends a command that has already said all there is to say.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx))
}

func run(ctx context.Context) int {
	began := false
	root := &cobra.Command{
		Use:   "ambit",
		Short: "An authorization gate for AI agents' tool calls",
		Long: `Ambit allows a tool call only inside the person's ceiling, the capability of
every agent acting for them, and the signed scope of the task.

See it work:       ambit demo
Guard a server:    ambit init -- COMMAND`,
		Version:       buildinfo.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), checkNotEmpty(cmd)); err != nil {
				return cmd.FlagErrorFunc()(cmd, err)
			}
			began = true
			return nil
		},
	}
	root.PersistentFlags().StringP("config", "c", "ambit.yaml", "the config `file`")
	addTopic(root, "Set up:", demoCommand(), initCommand(), pinCommand())
	addTopic(root, "Guard calls:", serveCommand(), stdioCommand(), hookCommand())
	addTopic(root, "Tasks and people:", taskCommand(), revokeCommand(), approvalsCommand(), consoleCommand(), auditCommand(), alertsCommand())
	addTopic(root, "Write and try a policy:", explainCommand(), checkCommand(), testCommand(), learnCommand(), replayCommand(),
		setsCommand(), schemaCommand(), policyCommand())
	addTopic(root, "Keep it running:", keysCommand(), backupCommand(), restoreCommand(), moveCommand())
	root.AddCommand(versionCommand())
	showSwitchesPlainly(root)
	explainArguments(root)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exit](err); ok {
		return int(status)
	}
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(os.Stderr, "ambit:", terminal.Safe(line))
		}
	}
	if !began {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	if !began || errors.Is(err, app.ErrConfig) {
		return exitUsage
	}
	return exitFailed
}

// checkNotEmpty refuses what an unset variable leaves, as in --task "$SCOPE".
// Read as no flag, it would drop the scope or stand for the default user.
func checkNotEmpty(cmd *cobra.Command) error {
	for _, name := range []string{"user", "agent", "task"} {
		flag := cmd.Flag(name)
		if flag == nil || !flag.Changed {
			continue
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(interface{ GetSlice() []string }); ok {
			values = list.GetSlice()
		}
		if slices.Contains(values, "") {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

// group returns a command that only holds others, and refuses a word that is none of them.
func group(name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		cmd.SetOut(os.Stderr)
		_ = cmd.Help()
		return exit(exitUsage)
	}}
	cmd.AddCommand(members...)
	return cmd
}
