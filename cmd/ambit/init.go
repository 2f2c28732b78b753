package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/preset"
	"github.com/ambit-gate/ambit/internal/setup"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init (-- COMMAND... | URL | --from FILE | --preset coding)",
		Short: "Put a server behind Ambit: draft a config, and print the client's entry",
		Long: `Ask a server what it offers, and write a config with a draft declaration and a pin
for each tool, you as its user, and a read-only agent named assistant.

If the config is there, the server is added to it and your text is kept.
A secret is written as ${VARIABLE}, never as itself.`,
		Example: `  ambit init -- npx -y @modelcontextprotocol/server-filesystem ./work
  ambit init --env API_KEY -- uvx some-server
  ambit init https://crm.example.com/mcp --header "Authorization: Bearer $CRM_TOKEN"
  ambit init --from .mcp.json
  ambit init --preset coding`,
	}
	flags, asJSON := cmd.Flags(), jsonFlag(cmd)
	from := flags.String("from", "", "add the servers in the MCP `file` of Claude Desktop, Claude Code, Cursor or VS Code")
	name := flags.String("name", "", "the upstream's `name` (default: from its address)")
	user := flags.String("user", setup.LocalUser(), "the person's `id` in a new config")
	headers := flags.StringArrayP("header", "H", nil, "a `\"Name: value\"` to send to the URL; may be repeated")
	env := flags.StringArrayP("env", "e", nil, "a variable to give the command, as `NAME` or NAME=value; may be repeated")
	preset := flags.String("preset", "", "`coding` guards this project's coding agent, through its hooks")
	hosts := flags.StringSlice("host", nil, "with --preset, the coding agent's `name`: claude, codex, gemini or cursor (default: those that the project uses)")
	for _, flag := range []string{"name", "header", "env"} {
		cmd.MarkFlagsMutuallyExclusive("from", "preset", flag)
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return errors.Join(err, errors.New("put -- before a server's command: ambit init -- npx -y PACKAGE"))
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request := &setup.Request{Config: configPath(cmd), User: *user, Progress: os.Stderr}
		cwd, err := os.Getwd()
		switch {
		case err != nil:
			return err
		case (*from+*preset == "") == (len(args) == 0):
			err = errors.New("name one thing to guard: ambit init -- COMMAND..., ambit init URL, --from FILE or --preset coding")
		case *preset != "":
			return initPreset(cmd, *preset, *user, *hosts, *asJSON)
		case len(*hosts) > 0:
			err = errors.New("--host goes with --preset")
		case *from != "":
			if request.From, err = setup.ReadClientFile(*from, cwd); err == nil {
				request.Servers = request.From.Servers
			}
		default:
			request.Servers = make([]*setup.Server, 1)
			request.Servers[0], err = setup.Given(*name, args, *headers, *env)
		}
		if err != nil {
			return app.ConfigError(err)
		}
		report, err := setup.Init(cmd.Context(), request)
		if err != nil {
			return err
		}
		return printAs(*asJSON, report, report.Print)
	}
	return cmd
}

// initPreset sets the project in the current folder up for coding agents.
func initPreset(cmd *cobra.Command, name, user string, hosts []string, asJSON bool) error {
	if name != "coding" {
		return app.ConfigError(fmt.Errorf("no preset is named %q; there is only \"coding\"", name))
	}
	coding, err := preset.Here(configPath(cmd), user, hosts)
	if err != nil {
		return err
	}
	files, err := coding.Install()
	if err != nil {
		return err
	}
	return printAs(asJSON, files, text(coding.Summary(files)))
}
