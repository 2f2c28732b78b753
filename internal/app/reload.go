package app

import "github.com/ambit-gate/ambit/internal/config"

// loaded is the snapshot in force, and the files as they were last read. The
// two differ after an edit that loads but does not build, such as bad Rego.
type loaded struct {
	snapshot *Snapshot
	files    *config.Config
}

// Latest returns the configuration as it was last loaded. A decision uses [App.Current].
func (a *App) Latest() *Snapshot { return a.loaded.Load().snapshot }

// Current returns the configuration as it is on disk now, so that a grant taken
// out of the file is gone on the next call. After a bad edit it is the last good one.
func (a *App) Current() *Snapshot {
	if l := a.loaded.Load(); !l.files.Stale() {
		return l.snapshot
	}
	a.reloading.Lock()
	defer a.reloading.Unlock()
	l := *a.loaded.Load()
	if !l.files.Stale() {
		return l.snapshot
	}
	if err := a.reload(&l); err != nil {
		a.Metrics.Reloaded(err)
		a.Log.Error("the config was NOT reloaded: the last good one stays in force", "error", err)
	}
	a.loaded.Store(&l)
	return l.snapshot
}

func (a *App) reload(l *loaded) error {
	cfg, err := config.Reload(l.files)
	if err != nil || cfg == l.files {
		return err
	}
	l.files = cfg
	was := l.snapshot.Config
	if cfg.Listen != was.Listen || cfg.State != was.State || cfg.Database != was.Database || cfg.Keys != was.Keys ||
		cfg.TLS != was.TLS || cfg.Metrics != was.Metrics || cfg.Audit.Retain != was.Audit.Retain {
		a.Log.Warn("listen, metrics, tls, state, database, keys and audit.retain change only on a restart")
		cfg.Listen, cfg.TLS, cfg.State, cfg.Database, cfg.Keys = was.Listen, was.TLS, was.State, was.Database, was.Keys
	}
	next, err := a.build(cfg, l.snapshot)
	if err != nil {
		return err
	}
	l.snapshot = next
	a.Metrics.Reloaded(nil)
	a.Log.Info("the config was reloaded", "file", cfg.Path)
	return nil
}
