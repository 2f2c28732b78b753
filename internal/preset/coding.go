// Package preset writes a ready config and scope, and sets a project's coding agents up to use them.
package preset

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/hook"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/statedir"
	"github.com/ambit-gate/ambit/internal/terminal"
)

var (
	//go:embed config.yaml
	configText string
	//go:embed scope.yaml
	scopeText []byte
)

// Coding is the preset for coding agents in one project.
type Coding struct {
	// Project, Config and Program, which is Ambit itself, are absolute paths.
	Project, Config, Program string
	User                     string
	// Hosts defaults to those that the project has settings for, or else Claude Code.
	Hosts []string
}

// A File is what a preset wants a file to hold.
type File struct {
	Path string `json:"path"`
	Text []byte `json:"-"`
	// Kept says that it is right as it is.
	Kept bool `json:"kept"`
}

// Here returns the preset for the project in the current folder, with hooks that start this program.
func Here(configPath, user string, hosts []string) (Coding, error) {
	project, projectErr := os.Getwd()
	path, pathErr := filepath.Abs(configPath)
	state, stateErr := config.DefaultState()
	if err := errors.Join(projectErr, pathErr, stateErr); err != nil {
		return Coding{}, err
	}
	program, _, err := statedir.Program(state)
	return Coding{Project: project, Config: path, Program: program, User: user, Hosts: hosts}, err
}

// Install writes the preset's files. It does so in place, so that a link to one and its mode stay as they are.
func (c Coding) Install() ([]File, error) {
	files, err := c.files()
	if err != nil {
		return nil, app.ConfigError(err)
	}
	for _, f := range files {
		if f.Kept {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(f.Path, f.Text, 0o644); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Summary tells a person what was installed, and what to do next.
func (c Coding) Summary(files []File) string {
	var out terminal.Lines
	for _, f := range files {
		verb := "Wrote"
		if f.Kept {
			verb = "Kept "
		}
		out.Add("%s %s", verb, strings.TrimPrefix(f.Path, c.Project+string(filepath.Separator)))
	}
	return out.String() + "\nRestart your coding agent, and trust the hook if it asks. `ambit audit tail` shows each decision.\n"
}

// files works out every file before any is written. The settings come last,
// since a hook with no config would deny every call.
func (c Coding) files() ([]File, error) {
	hosts, err := c.hosts()
	if err != nil {
		return nil, err
	}
	files, err := c.policy()
	if err != nil {
		return nil, err
	}
	for _, host := range hosts {
		path := filepath.Join(c.Project, host.Settings)
		old, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		command, err := host.Command(c.Program, c.Config)
		if err != nil {
			return nil, err
		}
		text, err := host.Install(old, command)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", host.Settings, err)
		}
		files = append(files, File{path, text, bytes.Equal(old, text)})
	}
	return files, nil
}

func (c Coding) hosts() (hosts []*hook.Host, err error) {
	for _, name := range c.Hosts {
		host, err := hook.FindHost(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(hosts, func(h *hook.Host) bool { return h.Name == host.Name }) {
			hosts = append(hosts, host)
		}
	}
	if hosts != nil {
		return hosts, nil
	}
	hosts = slices.DeleteFunc(hook.Hosts(), func(h *hook.Host) bool { return !exists(filepath.Join(c.Project, filepath.Dir(h.Settings))) })
	if len(hosts) == 0 {
		return hook.Hosts()[:1], nil
	}
	return hosts, nil
}

// policy returns the scope and the config. Neither is ever overwritten.
func (c Coding) policy() ([]File, error) {
	if exists(c.Config) {
		cfg, err := config.Load(c.Config)
		if err != nil {
			return nil, err
		}
		if cfg.Hook.Task == "" {
			return nil, fmt.Errorf("%s is there already, and has no hook.task; name a new file with -c, such as ambit.coding.yaml", filepath.Base(c.Config))
		}
		return []File{{Path: cfg.Hook.Task, Kept: true}, {Path: c.Config, Kept: true}}, nil
	}
	scope := strings.TrimSuffix(c.Config, filepath.Ext(c.Config)) + ".scope.yaml"
	root, err := filepath.Rel(filepath.Dir(c.Config), c.Project)
	if err != nil || !filepath.IsLocal(root) && strings.Trim(root, `./\`) != "" {
		root = c.Project
	}
	text := strings.NewReplacer("USER", source.Scalar(c.User), "SCOPE", source.Scalar(filepath.Base(scope)), "ROOT", source.Scalar(filepath.ToSlash(root))).
		Replace(configText)
	return []File{{scope, scopeText, exists(scope)}, {Path: c.Config, Text: []byte(text)}}, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
