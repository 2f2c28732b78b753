package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/preset"
	"github.com/ambit-gate/ambit/internal/statedir"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/spf13/cobra"
)

// initPreset sets the project in the current folder up for coding agents.
func initPreset(cmd *cobra.Command, name, user string, hosts []string, asJSON bool) error {
	if name != "coding" {
		return app.ConfigError(fmt.Errorf("no preset is named %q; there is only \"coding\"", name))
	}
	project, projectErr := os.Getwd()
	path, pathErr := filepath.Abs(configPath(cmd))
	state, stateErr := config.DefaultState()
	if err := errors.Join(projectErr, pathErr, stateErr); err != nil {
		return err
	}
	program, _, err := statedir.Program(state)
	if err != nil {
		return err
	}
	files, err := preset.Coding{Project: project, Config: path, Program: program, User: user, Hosts: hosts}.Files()
	if err != nil {
		return app.ConfigError(err)
	}
	for _, f := range files {
		if err := f.Write(); err != nil {
			return err
		}
	}
	if asJSON {
		return printJSON(files)
	}
	for _, f := range files {
		verb := "Wrote"
		if f.Kept {
			verb = "Kept "
		}
		fmt.Println(verb, terminal.Safe(strings.TrimPrefix(f.Path, project+string(filepath.Separator))))
	}
	fmt.Println("\nRestart your coding agent, and trust the hook if it asks. `ambit audit tail` shows each decision.")
	return nil
}
