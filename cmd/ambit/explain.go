package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/explain"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain TOOL [ARGS_JSON]",
		Short: "Show how a call would be decided, layer by layer, without making it",
		Long: `Show how a call would be decided now, with the file and line of each rule.
It runs, spends and records nothing. It exits with 0 if the call is allowed, and 1 if not.`,
		Example: `  ambit explain --agent assistant read_text_file '{"path": "notes.txt"}'
  ambit explain --agent assistant --task scope.yaml send_money '{"amount": 500}'
  ambit explain --agent assistant --resource crm://customers/7`,
		Args: cobra.RangeArgs(1, 2),
	}
	who, asJSON := whoFlags(cmd), jsonFlag(cmd)
	resource := cmd.Flags().Bool("resource", false, "the name is a resource's URI")
	prompt := cmd.Flags().Bool("prompt", false, "the name is a prompt's")
	withToken := cmd.Flags().Bool("token-stdin", false, "call with the task token on standard input, and what it has spent")
	cmd.MarkFlagsMutuallyExclusive("resource", "prompt")
	cmd.MarkFlagsMutuallyExclusive("task", "token-stdin")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		q := &explain.Question{Who: *who, Kind: policy.Tool, Name: args[0]}
		if *resource {
			q.Kind = policy.Resource
		} else if *prompt {
			q.Kind = policy.Prompt
		}
		if len(args) > 1 {
			if q.Arguments, err = rawjson.Parse([]byte(args[1])); err != nil {
				return app.ConfigError(fmt.Errorf(`the arguments must be one JSON object, such as '{"path": "a.txt"}': %w`, err))
			}
		}
		cfg, err := loadConfig(cmd)
		if err == nil && *withToken {
			q.Token, err = readToken()
		}
		if err != nil {
			return app.ConfigError(err)
		}
		answer, err := explain.Ask(cmd.Context(), cfg, q)
		if err != nil {
			return err
		}
		return verdict(printAs(*asJSON, answer, answer.Print), answer.Allowed)
	}
	return cmd
}
