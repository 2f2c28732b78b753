package main

import (
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/spf13/cobra"
)

// logFlags is for the commands that keep running.
func logFlags(cmd *cobra.Command) {
	cmd.Flags().String("log-format", "text", "the log's `format`: text or json")
	cmd.Flags().String("log-level", "info", "the least `level` that is logged: debug, info, warn or error")
}

// newLogger returns the log that the command's flags ask for, and makes it the default.
func newLogger(cmd *cobra.Command) (*slog.Logger, error) {
	format, level := "text", slog.LevelInfo
	if flag := cmd.Flag("log-format"); flag != nil {
		format = strings.ToLower(flag.Value.String())
		if name := cmd.Flag("log-level").Value.String(); level.UnmarshalText([]byte(name)) != nil {
			return nil, app.ConfigError(fmt.Errorf("--log-level is debug, info, warn or error, not %q", name))
		}
	}
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, options)))
	case "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, options)))
	default:
		return nil, app.ConfigError(fmt.Errorf("--log-format is text or json, not %q", format))
	}
	return slog.Default(), nil
}
