// Package app turns a config file into a running gate, with its state, and keeps it in step with the file.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/keys"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/telemetry"
	"github.com/ambit-gate/ambit/internal/trail"
)

// ErrConfig marks an error that the user fixes in a flag or a file.
var ErrConfig = errors.New("wrong usage or config")

type configError struct{ error }

func (e configError) Unwrap() []error { return []error{e.error, ErrConfig} }

// ConfigError marks err, if it is not nil, as [ErrConfig].
func ConfigError(err error) error {
	if err == nil {
		return nil
	}
	return configError{err}
}

// An App is one process's hold on a configuration and its state directory.
type App struct {
	Log   *slog.Logger
	Keys  *keys.Ring
	Store *store.Store
	Audit *audit.Log
	// Metrics counts all that the gate decides. Tracer is nil unless [App.Trace] has found a collector.
	Metrics *telemetry.Metrics
	Tracer  *telemetry.Tracer
	// Trail searches the audit log and, with a database, copies it there.
	Trail *trail.Index
	// Local, if set by [App.RunAs], is who every request runs as.
	Local *Credential

	// asked and bound are where this process serves, if it does: see [App.ServeOn].
	asked, bound string

	strangers *strangers
	options   Options
	loaded    atomic.Pointer[loaded]
	reloading sync.Mutex
}

// Open opens the state that a config names, and builds its gate.
func Open(ctx context.Context, cfg *config.Config, log *slog.Logger) (*App, error) {
	return OpenWith(ctx, cfg, log, Options{})
}

// Options are what a command adds to its config.
type Options struct {
	// Guarded files may not be changed by any call, nor the host settings of Projects. Both are absolute.
	Guarded, Projects []string
	// OneCall says that the process ends after a call, so what it would memoize goes in the state directory.
	OneCall bool
}

// OpenWith is [Open] with options.
func OpenWith(ctx context.Context, cfg *config.Config, log *slog.Logger, options Options) (_ *App, err error) {
	a := &App{Log: log, Metrics: telemetry.NewMetrics(), options: options, strangers: newStrangers()}
	if cfg.Database != "" {
		if err := store.CheckMoved(cfg.State); err != nil {
			return nil, ConfigError(err)
		}
	}
	if a.Keys, err = OpenKeys(cfg); err != nil {
		return nil, err
	}
	if a.Store, err = store.Open(ctx, cfg.State, cfg.Database); err != nil {
		return nil, err
	}
	if options.OneCall {
		// The database opens while the rest does. Any error comes again where the call needs it.
		go a.Store.Connect(ctx) //nolint:errcheck // See above.
	}
	if err := a.openTrail(ctx, cfg); err != nil {
		return nil, errors.Join(err, a.Store.Close())
	}
	if a.Audit, err = audit.Open(AuditDir(cfg), a.Keys.Audit(), audit.Options{Retain: cfg.Audit.Retain}); err != nil {
		return nil, errors.Join(err, a.Trail.Close(), a.Store.Close())
	}
	snapshot, err := a.build(cfg, nil)
	if err != nil {
		return nil, errors.Join(ConfigError(err), a.Close())
	}
	a.loaded.Store(&loaded{snapshot, cfg})
	return a, nil
}

// OpenKeys opens the mounted key file if there is one, and else the state directory's.
func OpenKeys(cfg *config.Config) (*keys.Ring, error) {
	if cfg.Keys != "" {
		return keys.OpenFile(cfg.Keys)
	}
	return keys.Open(cfg.State)
}

// AuditDir is where a config's audit log is.
func AuditDir(cfg *config.Config) string { return filepath.Join(cfg.State, "audit") }

// Close flushes the audit log and closes the store.
func (a *App) Close() error {
	// The store closes while the log waits for the disk.
	closed := make(chan error)
	go func() { closed <- a.Store.Close() }()
	return errors.Join(a.Audit.Close(), a.closeTrail(), <-closed)
}

// TokenURL is an issuer's token endpoint.
func (a *App) TokenURL(ctx context.Context, issuer string) (string, error) {
	verifier := a.Latest().Verifier
	if verifier == nil {
		return "", fmt.Errorf("%s is not a configured issuer", issuer)
	}
	endpoints, err := verifier.Endpoints(ctx, issuer)
	return endpoints.TokenURL, err
}
