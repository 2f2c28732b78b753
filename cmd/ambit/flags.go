package main

import (
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/auditview"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/task"
)

// whoFlags adds the flags that say who is calling.
func whoFlags(cmd *cobra.Command) *app.Who {
	who := new(app.Who)
	cmd.Flags().StringVar(&who.User, "user", "", "the person's `id` (default: the config's user)")
	cmd.Flags().StringArrayVar(&who.Agents, "agent", nil, "an agent's `id`; repeat it for a chain, oldest first")
	cmd.Flags().StringVar(&who.ScopeFile, "task", "", "a scope `file` that calls are held to")
	completeNames(cmd)
	return who
}

// completeNames has a shell complete --user and --agent from the config.
func completeNames(cmd *cobra.Command) {
	complete := func(flag string, names func(*config.Config) []string) {
		// This fails only for a flag that does not exist.
		_ = cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return slices.DeleteFunc(names(cfg), func(name string) bool { return terminal.Safe(name) != name }), cobra.ShellCompDirectiveNoFileComp
		})
	}
	complete("user", func(cfg *config.Config) []string { return slices.Sorted(maps.Keys(cfg.Principals)) })
	complete("agent", func(cfg *config.Config) []string { return slices.Sorted(maps.Keys(cfg.Agents)) })
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func alwaysJSON(cmd *cobra.Command) { cmd.Flags().Bool("json", true, "print JSON, as it always does") }

// filterFlags adds the flags that choose among recorded attempts.
func filterFlags(cmd *cobra.Command) *audit.Filter {
	filter := new(audit.Filter)
	cmd.Flags().StringVar(&filter.Principal, "user", "", "only for the person with this `id`")
	cmd.Flags().StringVar(&filter.Agent, "agent", "", "only with the agent of this `id` in the chain")
	cmd.Flags().StringVar(&filter.Task, "task", "", "only in the task with this `id`")
	cmd.Flags().Func("since", "only from this `time` on: 2h, 7d, a date, or RFC 3339", func(since string) (err error) {
		if since != "" {
			filter.Since, err = auditview.ParseSince(since, time.Now())
		}
		return err
	})
	return filter
}

// recordFlags adds the flags of the commands that read other logs too. It returns their filter and those logs.
func recordFlags(cmd *cobra.Command) (*audit.Filter, *[]string) {
	filter := filterFlags(cmd)
	cmd.Flags().StringVar(&filter.Session, "session", "", "only in the session with this `id`")
	return filter, cmd.Flags().StringArray("log", nil, "a state directory or an export at this `path`, in place of the config's own log")
}

// bearerFlag adds the flag of the commands that ask upstreams what they offer, and returns what reads the token.
func bearerFlag(cmd *cobra.Command) func() (upstream.Auth, error) {
	given := cmd.Flags().Bool("token-stdin", false, "read your own bearer token, for an upstream that takes each person's")
	return func() (auth upstream.Auth, err error) {
		if *given {
			auth.Bearer, err = readToken()
		}
		return auth, app.ConfigError(err)
	}
}

func readToken() (string, error) {
	// There is room for the longest token in UTF-16, which some shells write.
	data, err := io.ReadAll(io.LimitReader(os.Stdin, 4*task.MaxSize))
	if err == nil {
		data, err = source.Text("standard input", data)
	}
	token := strings.TrimSpace(string(data))
	if err == nil && token == "" {
		err = errors.New("expected a token on standard input")
	}
	return token, err
}
