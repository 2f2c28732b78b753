package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/preset"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/spf13/cobra"
)

// initPreset sets the project in the current folder up for coding agents.
func initPreset(cmd *cobra.Command, name, user string, hosts []string) error {
	if name != "coding" {
		return app.ConfigError(fmt.Errorf("no preset is named %q; there is only \"coding\"", name))
	}
	project, dirErr := os.Getwd()
	config, err := filepath.Abs(configPath(cmd))
	if err := errors.Join(dirErr, err); err != nil {
		return err
	}
	coding := preset.Coding{Project: project, Config: config, User: user, Hosts: hosts}
	files, err := coding.Files()
	if err != nil {
		return app.ConfigError(err)
	}
	for _, f := range files {
		verb := "Kept "
		if !f.Kept {
			if err := f.Write(); err != nil {
				return err
			}
			verb = "Wrote"
		}
		shown, err := filepath.Rel(project, f.Path)
		if err != nil {
			shown = f.Path
		}
		fmt.Println(verb, terminal.Safe(shown))
	}
	fmt.Println("\nRestart your coding agent, and trust the hook if it asks. `ambit audit tail` shows each decision.")
	return nil
}
