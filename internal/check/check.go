// Package check finds what a config and its scopes would deny by mistake, or allow by mistake.
// It only advises: none of its guesses takes part in a decision.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/scope"
)

// Options say what to check beside the config.
type Options struct {
	// Dir is the config's folder, as findings are to name it.
	Dir string
	// Scopes are the files of task scopes.
	Scopes []string
	// Agents, if set, are the only ones that those tasks are for.
	Agents []string
	// Offline asks no upstream. Auth is for those that take each person's own token.
	Offline bool
	Auth    upstream.Auth
	// Progress hears of upstreams that are slow to answer.
	Progress io.Writer
}

type checker struct {
	Options
	cfg      *config.Config
	snapshot *app.Snapshot
	found    map[Finding]bool

	items []*item
	stock map[itemKey]*item
	// tasks are the given scopes. hookTask is that of the hook, or nil.
	tasks    []*rules
	hookTask *rules
	// roles and agents are in the order of their names.
	roles, agents []*holder
}

// rules is a scope, and where it is written.
type rules struct {
	*scope.Outline
	scope *scope.Scope
	dir   string
}

func newRules(s *scope.Scope, dir string) *rules {
	if s == nil {
		return nil
	}
	return &rules{s.Outline(), s, dir}
}

func (r *rules) at(p jsontext.Pointer) place { return placeOf(r.dir, r.Position(p)) }

func (c *checker) at(p jsontext.Pointer) place { return placeOf(c.Dir, c.cfg.Position(p)) }

// Run checks a config. It calls no tool, and writes nothing.
func Run(ctx context.Context, cfg *config.Config, o Options) (_ *Report, err error) {
	c := &checker{Options: o, cfg: cfg, found: map[Finding]bool{}, stock: map[itemKey]*item{}}
	if c.snapshot, err = surveyable(cfg); err != nil {
		return nil, err
	}
	if err := c.load(); err != nil {
		return nil, app.ConfigError(err)
	}
	c.takeStock(c.askUpstreams(ctx))
	c.survey(ctx)
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	c.checkHolders()
	for _, r := range c.scopes() {
		c.checkScope(r)
	}
	c.checkReaders()
	c.checkRisks()
	return c.report(), nil
}

// surveyable compiles the operator's Rego, and returns a gate without it and without suppliers:
// they depend on who calls, and would hide what the file itself grants.
func surveyable(cfg *config.Config) (*app.Snapshot, error) {
	if _, err := app.Detached(cfg, ambit.Config{}); err != nil {
		return nil, err
	}
	plain := *cfg
	plain.Policy, plain.Suppliers, plain.Principals, plain.AgentGate = config.Policy{}, config.Suppliers{}, nil, config.AgentGateEnforce
	return app.Detached(&plain, ambit.Config{})
}

func (c *checker) load() (err error) {
	agents := slices.Sorted(maps.Keys(c.cfg.Agents))
	for _, name := range c.Agents {
		if !slices.Contains(agents, name) {
			return fmt.Errorf("no agent is named %q%s", name, source.Suggest(name, agents))
		}
	}
	for _, name := range agents {
		agent := c.cfg.Agents[name]
		c.agents = append(c.agents, &holder{name: name, at: placeOf(c.Dir, agent.Position), rules: newRules(agent.Scope, c.Dir)})
	}
	for _, name := range slices.Sorted(maps.Keys(c.cfg.Roles)) {
		role := c.cfg.Roles[name]
		c.roles = append(c.roles, &holder{name: name, at: placeOf(c.Dir, role.Position), rules: newRules(role.Scope, c.Dir)})
	}
	hookTask := c.cfg.Hook.Task
	if relative, err := filepath.Rel(filepath.Dir(c.cfg.Path), hookTask); err == nil {
		hookTask = filepath.Join(c.Dir, relative)
	}
	if hookTask != "" {
		if c.hookTask, err = c.loadTask(hookTask); err != nil {
			return err
		}
	}
	for _, path := range c.Scopes {
		if absolute, _ := filepath.Abs(path); absolute == c.cfg.Hook.Task || absolute == c.cfg.Path {
			continue // These are always checked.
		}
		r, err := c.loadTask(path)
		if err != nil {
			return err
		} else if r == nil {
			continue
		}
		c.tasks = append(c.tasks, r)
		if ttl, most := r.scope.TTL(), c.cfg.Tasks.MaxTTL; ttl > most {
			c.add(r.at("/ttl"), Error, codeNeverPasses, fmt.Sprintf("no task can start: the ttl is %v, and tasks.max_ttl is %v", ttl, most),
				"Shorten the ttl, or raise tasks.max_ttl in the config.")
		}
	}
	return nil
}

// loadTask returns nil for a scope that its parser refuses, which is a finding.
func (c *checker) loadTask(path string) (*rules, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := source.Read(path, data)
	if err != nil {
		return nil, err
	}
	s, err := scope.Parse(file.JSON)
	if fault, ok := errors.AsType[*source.Error](err); ok {
		c.add(placeOf("", file.Position(fault.Pointer)), Error, codeScopeInvalid, fault.Error(), "Correct it: no task can start on this file, and the rest of it was not checked.")
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return newRules(s.WithPositions(file.Position), ""), nil
}

// scopes returns the standing scopes and those of tasks.
func (c *checker) scopes() []*rules {
	all := append(slices.Clone(c.tasks), c.hookTask)
	for _, h := range slices.Concat(c.roles, c.agents) {
		all = append(all, h.rules)
	}
	return slices.DeleteFunc(all, func(r *rules) bool { return r == nil })
}
