package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/scope"
)

// Who is a caller named on the command line.
type Who struct {
	User      string
	Agents    []string
	ScopeFile string
}

// Given reports whether any of it was named.
func (w *Who) Given() bool { return w.User != "" || len(w.Agents) > 0 || w.ScopeFile != "" }

// Caller returns the person and agents that who names. Its task is left to the command.
func (s *Snapshot) Caller(who *Who) (ambit.Caller, error) {
	user := cmp.Or(who.User, s.Config.User)
	if user == "" {
		return ambit.Caller{}, ConfigError(errors.New("say who is calling with --user, or set `user` in the config"))
	}
	return ambit.Caller{Principal: user}.Through(who.Agents...), nil
}

// warnUnknown logs what [Snapshot.Unknown] finds.
func (s *Snapshot) warnUnknown(caller ambit.Caller) {
	for _, warning := range s.Unknown(caller) {
		s.app.Log.Warn(warning)
	}
}

// Unknown says which of a caller's names the config gives nothing, as every call would be denied.
func (s *Snapshot) Unknown(caller ambit.Caller) (warnings []string) {
	cfg := s.Config
	if _, ok := cfg.Principals[caller.Principal]; !ok && cfg.Suppliers.Roles == nil && len(caller.Roles) == 0 {
		warnings = append(warnings, fmt.Sprintf("user %q is not in `principals`, so has no role%s",
			caller.Principal, source.Suggest(caller.Principal, slices.Collect(maps.Keys(cfg.Principals)))))
	}
	for _, agent := range caller.Agents() {
		if _, ok := cfg.Agents[agent]; !ok && cfg.Suppliers.Capabilities == nil {
			warnings = append(warnings, fmt.Sprintf("agent %q is not in `agents`, so has no capability%s",
				agent, source.Suggest(agent, slices.Collect(maps.Keys(cfg.Agents)))))
		}
	}
	return warnings
}

// LoadScope reads a scope file.
func LoadScope(path string) (*scope.Scope, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, ConfigError(err)
	}
	s, err := scope.Load(path, data)
	return s, ConfigError(err)
}

// RunAs makes every request run as who, on a new task if who has a scope.
func (a *App) RunAs(ctx context.Context, who *Who) error {
	s := a.Current()
	caller, err := s.Caller(who)
	if err != nil {
		return err
	}
	s.warnUnknown(caller)
	if who.ScopeFile != "" {
		if s, err = a.guard(who.ScopeFile); err != nil {
			return err
		}
		if caller, err = s.OnNewTask(ctx, caller, who.ScopeFile); err != nil {
			return err
		}
		for _, warning := range s.Config.LintScope(caller.Task.Blocks[0].Scope) {
			a.Log.Warn(warning, "scope", who.ScopeFile)
		}
		a.Log.Info("started a task", "task", caller.Task.ID, "expires", caller.Task.Expires().Format(time.RFC3339))
	}
	a.Local = &Credential{Caller: caller, Local: true}
	return nil
}

// OnNewTask returns the caller on a task that the person starts from a scope file.
func (s *Snapshot) OnNewTask(ctx context.Context, caller ambit.Caller, scopeFile string) (ambit.Caller, error) {
	rules, err := LoadScope(scopeFile)
	if err != nil {
		return caller, err
	}
	_, t, err := s.StartTask(ctx, ambit.Caller{Principal: caller.Principal}, ambit.TaskRequest{Agents: caller.Agents(), Scope: rules}, "")
	if err != nil {
		return caller, err
	}
	return caller.On(t), nil
}
