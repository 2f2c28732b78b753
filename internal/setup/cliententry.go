package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/joho/godotenv"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/shell"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

const isDisabled = "it is disabled"

// add reads one server's entry, or says why not.
func (f *ClientFile) add(member rawjson.Member) {
	entry := member.Object()
	if entry.True("disabled") || string(entry.Get("enabled")) == "false" {
		f.Skipped = append(f.Skipped, Skipped{Name: member.Name, Reason: isDisabled})
		return
	}
	switch s, err := f.server(member.Name, entry); {
	case err != nil:
		f.Skipped = append(f.Skipped, Skipped{Name: member.Name, Reason: err.Error(), Failed: true})
	case runsAmbit(s.Command):
		f.Skipped = append(f.Skipped, Skipped{Name: member.Name, Reason: "it is Ambit already"})
	default:
		f.Servers = append(f.Servers, s)
	}
}

func (f *ClientFile) server(name string, entry rawjson.Object) (_ *Server, err error) {
	text := func(key string) string { return f.withPlaces(scalar(entry.Get(key))) }
	s := &Server{Name: name, file: f.Path, Env: f.table(entry.Object("env")), Headers: f.table(entry.Object("headers"))}
	switch kind := strings.ToLower(text("type")); {
	case kind == "sse" || kind == "ws" || kind == "sdk":
		return nil, fmt.Errorf("Ambit speaks stdio and Streamable HTTP, not %s; use the server's /mcp address if it has one", kind) //nolint:staticcheck // a proper name
	case text("command") == "":
		if s.URL, s.Env = cmp.Or(text("url"), text("serverUrl"), text("httpUrl")), nil; s.URL == "" {
			return nil, errors.New("it has no command and no url")
		}
		return s, nil
	}
	s.Headers = nil
	if s.Dir, err = f.path(text("cwd")); err != nil {
		return nil, fmt.Errorf("cwd: %w", err)
	}
	args, err := rawjson.Elements(entry.Get("args"))
	if kind := entry.Get("args").Kind(); err != nil && kind != 0 && kind != 'n' {
		return nil, errors.New("args is not a list")
	}
	s.Command = commandWords(text("command"), s.Dir)
	for _, arg := range args {
		if f.Client == claudeDesktop {
			// It expands nothing, so a reference there is for the server itself, as mcp-remote's are.
			s.Command = append(s.Command, literal(scalar(arg)))
		} else {
			s.Command = append(s.Command, f.withPlaces(scalar(arg)))
		}
	}
	if s.envFile = scalar(entry.Get("envFile")); s.envFile != "" {
		if err := f.addEnvFile(s); err != nil {
			return nil, fmt.Errorf("envFile: %w", err)
		}
	}
	return s, nil
}

// commandWords splits a whole command line, which Cursor takes as a command.
func commandWords(command, dir string) []string {
	if !strings.Contains(command, " ") || strings.Contains(command, "${") || exists(inDir(dir, command)) {
		return []string{command}
	}
	if commands := shell.Analyze(command, "", nil).Commands; len(commands) > 0 && strings.HasPrefix(command, commands[0].Words[0]) && !strings.ContainsAny(command, ";|&<>$`\\") {
		return commands[0].Words
	}
	return []string{command}
}

func runsAmbit(command []string) bool {
	self, _ := os.Executable()
	i := slices.IndexFunc(command, func(word string) bool { return shell.Package(word) == "ambit" || word == self })
	return i >= 0 && slices.Contains(command[i:], "stdio")
}

// scalar returns a string's text, or a number or boolean as it is written.
func scalar(v jsontext.Value) string {
	if text, ok := rawjson.Text(v); ok || v.Kind() == 'n' {
		return text
	}
	return string(v)
}

func (f *ClientFile) table(o rawjson.Object) map[string]string {
	table := map[string]string{}
	for _, m := range o {
		if m.Value.Kind() != 'n' {
			table[m.Name] = f.withPlaces(scalar(m.Value))
		}
	}
	return table
}

// withPlaces fills in the variables that only the client knows.
func (f *ClientFile) withPlaces(text string) string {
	home, _ := os.UserHomeDir()
	separator := string(filepath.Separator)
	return strings.NewReplacer(
		"${workspaceFolder}", f.workspace, "${workspaceRoot}", f.workspace, "${CLAUDE_PROJECT_DIR}", f.workspace, "${cwd}", f.workspace,
		"${workspaceFolderBasename}", filepath.Base(f.workspace), "${userHome}", home, "${pathSeparator}", separator, "${/}", separator,
	).Replace(text)
}

func (f *ClientFile) path(text string) (string, error) {
	path, err := config.Expand(variables{}.translate(text), nil)
	return inDir(f.workspace, path), err
}

func (f *ClientFile) addEnvFile(s *Server) error {
	path, err := f.path(f.withPlaces(s.envFile))
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = source.Text(path, data)
	}
	if err != nil {
		return err
	}
	values, err := godotenv.UnmarshalBytes(data)
	if err != nil {
		return fmt.Errorf("%s is not made of NAME=value lines", path) // The parser's own error quotes the line.
	}
	s.fromEnvFile = map[string]bool{}
	for name, value := range values {
		if _, set := s.Env[name]; !set && value != "" {
			s.Env[name], s.fromEnvFile[name] = literal(value), true
		}
	}
	return nil
}
