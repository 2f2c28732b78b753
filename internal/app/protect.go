package app

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/disk"
	"github.com/ambit-gate/ambit/scope"
)

// guardFor keeps local tools away from everything that decides what they may do.
func guardFor(cfg *config.Config, locals map[string]*ambit.Local, also Options) *scope.Guard {
	hidden := slices.DeleteFunc([]string{cfg.State, cfg.Keys, cfg.TLS.Key}, func(path string) bool { return path == "" })
	readOnly := slices.Concat(cfg.Files(), []string{cfg.Hook.Task}, also.Guarded, hostSettings, otherHostSettings())
	if self, err := os.Executable(); err == nil {
		readOnly = append(readOnly, self)
	}
	// Host settings may change in no folder. In these, they may not be moved or reached by a link either.
	folders := append([]string{filepath.Dir(cfg.Path)}, also.Projects...)
	if home, err := os.UserHomeDir(); err == nil {
		folders = append(folders, home)
	}
	for _, local := range locals {
		folders = append(folders, local.Bases...)
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		for _, name := range hostSettings {
			readOnly = append(readOnly, filepath.Join(folder, name))
		}
	}
	return scope.NewGuard(hidden, readOnly)
}

// localsOf returns, for each upstream that shares Ambit's disk, the folders that
// it may start a relative path from: its own, and those on its command line.
func localsOf(cfg *config.Config) map[string]*ambit.Local {
	locals := map[string]*ambit.Local{}
	for _, u := range cfg.Upstreams {
		if len(u.Command) == 0 {
			continue
		}
		local := &ambit.Local{Disk: disk.Local{}, Bases: []string{u.Dir}}
		for _, path := range u.Command[1:] {
			if !filepath.IsAbs(path) {
				path = filepath.Join(u.Dir, path)
			}
			if info, err := os.Stat(path); err == nil && info.IsDir() && !slices.Contains(local.Bases, path) {
				local.Bases = append(local.Bases, path)
			}
		}
		locals[u.Name] = local
	}
	return locals
}

// guard keeps calls from changing one more file. It is for start-up, before any call is served.
func (a *App) guard(file string) (s *Snapshot, err error) {
	if file, err = filepath.Abs(file); err != nil {
		return nil, err
	}
	a.options.Guarded = append(a.options.Guarded, file)
	if s, err = a.build(a.Latest().Config, a.Latest()); err == nil {
		a.loaded.Store(&loaded{s, s.Config})
	}
	return s, err
}
