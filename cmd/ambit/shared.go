package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/task"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
)

func configPath(cmd *cobra.Command) string { return cmd.Flag("config").Value.String() }

func loadConfig(cmd *cobra.Command) (*config.Config, error) {
	cfg, err := config.Load(configPath(cmd))
	return cfg, app.ConfigError(err)
}

// withApp returns a command's body that runs with the config loaded and its state open.
func withApp(run func(cmd *cobra.Command, args []string, a *app.App) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		log, err := newLogger(cmd)
		if err != nil {
			return err
		}
		a, err := app.Open(cmd.Context(), cfg, log)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, a.Close()) }()
		return run(cmd, args, a)
	}
}

// whoFlags adds the flags that say who is calling.
func whoFlags(cmd *cobra.Command) *app.Who {
	who := new(app.Who)
	cmd.Flags().StringVar(&who.User, "user", "", "the person's `id` (default: the config's user)")
	cmd.Flags().StringArrayVar(&who.Agents, "agent", nil, "an agent's `id`; repeat it for a chain, oldest first")
	cmd.Flags().StringVar(&who.ScopeFile, "task", "", "a scope `file` that calls are held to")
	completeNames(cmd)
	return who
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON(v any) error {
	data, err := json.Marshal(v, jsontext.WithIndent("  "), json.Deterministic(true))
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s\n", terminal.SafeJSON(data))
	return err
}

// bearerFlag adds the flag of the commands that ask upstreams what they offer.
func bearerFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("token-stdin", false, "read your own bearer token, for an upstream that takes each person's")
}

func readToken() (string, error) {
	// There is room for the longest token in UTF-16, which some shells write.
	data, err := io.ReadAll(io.LimitReader(os.Stdin, 4*task.MaxSize))
	if err == nil {
		data, err = source.Text("standard input", data)
	}
	token := strings.TrimSpace(string(data))
	if err == nil && token == "" {
		err = errors.New("expected a task token on standard input")
	}
	return token, err
}
