// Package setup puts servers behind Ambit: it writes or extends a config, and says how to connect a client.
//
// No secret goes into the config or to the terminal. One that was given is
// used to ask the server what it offers, and is written as a variable.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/pins"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
)

// A Request is one run of init.
type Request struct {
	// Config is the path of the file to write or extend.
	Config  string
	User    string
	Servers []*Server
	// From is the client's file that the servers came from, or nil.
	From *ClientFile
	// Progress is told what is being waited for.
	Progress io.Writer
}

// An addition is a server on its way into the config.
type addition struct {
	// given is as it came, and Server as it is written.
	given *Server
	*Server
	offer  *inspect.Offer
	prefix string
	tables
}

type run struct {
	*Request
	report *Report
	vars   variables
	// old is the file's bytes, and before what they say. Each is nil if there is none.
	old    []byte
	before *config.Config
}

// Init adds the servers that answer to the config. It fails if none does, and then writes nothing.
func Init(ctx context.Context, request *Request) (*Report, error) {
	r := &run{Request: request, report: &Report{asNamed: request.Config}, vars: variables{}}
	if err := r.readConfig(); err != nil {
		return nil, app.ConfigError(err)
	}
	if r.From != nil {
		r.report.Skipped = slices.Clone(r.From.Skipped)
	}
	added, err := r.ask(ctx, r.name())
	if err != nil {
		return nil, err
	}
	if len(added) == 0 && len(r.report.Present) == 0 {
		return nil, r.nothingToAdd()
	}
	r.declare(added)
	text, err := r.text(added)
	if err != nil {
		return nil, err
	}
	cfg, needed, err := r.try(text)
	if err != nil {
		return nil, fmt.Errorf("nothing was written, as the config would be wrong:\n%w", err)
	}
	if err := r.describe(ctx, cfg, added, needed); err != nil {
		return nil, err
	}
	if len(added) == 0 {
		return r.report, nil
	}
	for _, a := range added {
		for _, entry := range slices.Concat(a.offer.Tools.All, a.offer.Prompts.All) {
			if err := (pins.Texts{State: cfg.State}).Keep(entry); err != nil {
				return nil, err
			}
		}
	}
	return r.report, source.Save(r.report.Config, r.old, text)
}

func (r *run) readConfig() (err error) {
	if r.report.Config, err = filepath.Abs(r.Config); err != nil {
		return err
	}
	if r.old, err = os.ReadFile(r.Config); errors.Is(err, fs.ErrNotExist) {
		r.report.Created = true
		return nil
	}
	if err != nil || onlyComments(r.old) {
		return err
	}
	var needed []*Variable
	if r.before, needed, err = r.try(r.old); err != nil {
		return fmt.Errorf("%w\n%s was left as it is: mend it, or name another file with -c", err, r.Config)
	}
	for _, v := range needed {
		r.vars[v.Name] = v
	}
	return nil
}

func onlyComments(text []byte) bool {
	return !slices.ContainsFunc(strings.Split(string(text), "\n"), func(line string) bool {
		line = strings.TrimSpace(line)
		return line != "" && line[0] != '#'
	})
}

// try loads a config's text, and returns the variables that it reads. The secrets
// of upstreams need not be set: they are often only in a client's settings.
func (r *run) try(text []byte) (cfg *config.Config, needed []*Variable, err error) {
	cfg, err = config.Try(r.Config, text, r.vars.lookup(func(v Variable, _ bool) {
		if i := slices.IndexFunc(needed, func(other *Variable) bool { return other.Name == v.Name }); i < 0 {
			needed = append(needed, &v)
		} else if !v.optional {
			needed[i].optional = false
		}
	}, config.SecretKeys...))
	return cfg, needed, err
}

// maxName leaves most of a tool's name to the tool, should the upstream's become its prefix.
const maxName = 24

// name gives each server an upstream's name, and leaves out those that the config has.
func (r *run) name() (additions []*addition) {
	present := r.writtenServers()
	// A reference keeps its name, so no secret may be given that name first.
	for _, s := range r.Servers {
		for _, parts := range reference().FindAllStringSubmatch(fmt.Sprint(s.Command, s.Env, s.URL, s.Headers), -1) {
			if name := cmp.Or(parts[1], variableName(parts[3])); r.vars[name] == nil && parts[2] == "" {
				r.vars[name] = &Variable{Name: name}
			}
		}
	}
	for _, s := range r.Servers {
		base := cmp.Or(slug(s.Name), s.label())
		base = base[:min(len(base), maxName)]
		written := s.withoutSecrets(base, variables{})
		if i := slices.IndexFunc(present, func(other *Server) bool {
			return sameAddress(written, other) && (s.Name == "" || other.Name == base || r.From != nil && len(s.Env)+len(s.Headers) == 0)
		}); i >= 0 {
			r.vars.adopt(present[i], s)
			r.report.Present = append(r.report.Present, present[i].Name)
			r.report.Replaces = append(r.report.Replaces, s.Name)
			continue
		}
		name := unique(base, func(name string) bool {
			return slices.ContainsFunc(present, func(s *Server) bool { return s.Name == name }) ||
				slices.ContainsFunc(additions, func(a *addition) bool { return a.Name == name })
		})
		additions = append(additions, &addition{given: s, Server: s.withoutSecrets(name, r.vars)})
	}
	return additions
}

func (r *run) nothingToAdd() error {
	var lines []string
	for _, s := range r.report.Skipped {
		lines = append(lines, terminal.Safe(s.Name)+": "+s.Reason)
	}
	return errors.New(strings.Join(append(lines, "No server could be added, and nothing was written."), "\n"))
}
