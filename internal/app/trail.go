package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/keys"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/trail"
)

// How long a process that is ending may spend on sharing its last records. A host is waiting for a hook.
const (
	flushPatience        = 10 * time.Second
	oneCallFlushPatience = time.Second
)

func trailOptions(cfg *config.Config, key []byte, log *slog.Logger) trail.Options {
	return trail.Options{Dir: AuditDir(cfg), State: cfg.State, Database: cfg.Database, Key: key, Log: log}
}

func (a *App) openTrail(ctx context.Context, cfg *config.Config) (err error) {
	o := trailOptions(cfg, a.Keys.Audit(), a.Log)
	o.Ship, o.Retain = !a.options.OneCall, cfg.Audit.Retain
	if a.Trail, err = trail.Open(ctx, o); err != nil || !a.Trail.Shared() {
		return err
	}
	if err := a.join(ctx, cfg); err != nil {
		return errors.Join(err, a.Trail.Close())
	}
	return nil
}

// join makes sure that this process belongs with the database's other users.
func (a *App) join(ctx context.Context, cfg *config.Config) error {
	err := a.Store.ClaimKeys(ctx, a.Keys.Audit())
	if err == nil {
		err = a.Trail.CheckInStep(ctx)
	}
	switch {
	case errors.Is(err, store.ErrOtherKeys) || errors.Is(err, trail.ErrBehind):
		return ConfigError(err)
	case err != nil && !a.options.OneCall: // a hook goes on, to record its denial
		return fmt.Errorf("the state cannot be used: %w", err)
	case cfg.Keys == "":
		a.Log.Warn("`keys` is not set, so a replica with another state directory will be refused: keep this file, and mount it there",
			"file", filepath.Join(cfg.State, keys.FileName))
	}
	return nil
}

// closeTrail shares the last records. Those that it cannot are safe on the disk, so that is no failure.
func (a *App) closeTrail() error {
	if a.Trail.Shared() {
		patience := flushPatience
		if a.options.OneCall {
			patience = oneCallFlushPatience
		}
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if err := a.Trail.Flush(ctx); err != nil {
			a.Log.Warn("some audit records are not yet in the database: keep the state directory, and the next command run on it will copy them", "error", err)
		}
	}
	return a.Trail.Close()
}

// AuditKey never makes a key: a new one would only hide that the old one is lost.
func AuditKey(cfg *config.Config) ([]byte, error) {
	ring, err := keys.OpenFile(cmp.Or(cfg.Keys, filepath.Join(cfg.State, keys.FileName)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no key file: nothing has been recorded there, or the key is lost", cfg.State)
	} else if err != nil {
		return nil, err
	}
	return ring.Audit(), nil
}

// OpenShared opens the trail in a config's database for reading. With the key, it first adds what
// the state directory holds and the trail lacks, such as the last records of a replica that was killed.
func OpenShared(ctx context.Context, cfg *config.Config, log *slog.Logger) (*trail.Index, error) {
	if err := store.CheckMoved(cfg.State); err != nil {
		return nil, ConfigError(err)
	}
	key, keyErr := AuditKey(cfg)
	shared, err := trail.Open(ctx, trailOptions(cfg, key, log))
	if err == nil && keyErr == nil {
		if err := shared.Flush(ctx); err != nil {
			log.Warn("this state directory's records may not all be in the database", "error", err)
		}
	}
	return shared, err
}

// Move copies a state directory's database and audit log to the config's database, and returns each table's rows.
func Move(ctx context.Context, cfg *config.Config) (map[string]int64, error) {
	if cfg.Database == "" {
		return nil, ConfigError(errors.New("the config has no `database`: add the PostgreSQL address to move to"))
	}
	key, err := AuditKey(cfg)
	if err != nil {
		return nil, err
	}
	if _, err := audit.Checkpoint(AuditDir(cfg), key); err != nil {
		return nil, fmt.Errorf("%w: `state` must be the installation to move, and `keys`, if set, a copy of its %s", err, keys.FileName)
	}
	return trail.Move(ctx, trailOptions(cfg, key, nil))
}
