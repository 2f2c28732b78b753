package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/source"
)

// addTopic adds commands that the help lists under one title.
func addTopic(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// showSwitchesPlainly has the help of every command write --json, and not --json[=true|false].
func showSwitchesPlainly(root *cobra.Command) {
	usage := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		var text strings.Builder
		out := cmd.OutOrStderr()
		cmd.SetOut(&text)
		defer cmd.SetOut(out)
		if err := usage(cmd); err != nil {
			return err
		}
		// Spaces in its place keep the columns.
		const values = "[=true|false]"
		_, err := fmt.Fprint(out, strings.ReplaceAll(text.String(), values, strings.Repeat(" ", len(values))))
		return err
	})
}

// explainArguments makes a command say what it takes, where cobra only counts.
func explainArguments(cmd *cobra.Command) {
	for _, member := range cmd.Commands() {
		explainArguments(member)
	}
	check := cmd.Args
	if check == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case check(cmd, args) == nil:
			return nil
		case len(args) > 0 && cmd.HasSubCommands():
			var names []string
			for _, member := range cmd.Commands() {
				names = append(names, member.Name())
			}
			return source.Unknown("command", args[0], names)
		}
		return fmt.Errorf("expected: %s", cmd.UseLine())
	}
}
