package main

import (
	"fmt"

	"github.com/ambit-gate/ambit/policy"
	"github.com/spf13/cobra"
)

func init() { register(policyCommand) }

func policyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "policy",
		Short: "Print the shipped Rego policy, to load into an OPA server",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Print(policy.Shipped())
			return err
		},
	}
}
