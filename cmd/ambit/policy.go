package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/policy"
)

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
