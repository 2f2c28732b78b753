package replay

import (
	"context"
	"os"
	"path/filepath"

	"github.com/ambit-gate/ambit/internal/config"
	storage "github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/scope"
)

// storedScopes finds tasks' scopes in the config's database, which keeps each for
// a day after its task. It connects only when asked, and never makes a database.
type storedScopes struct {
	cfg    *config.Config
	store  *storage.Store
	absent bool
}

// find returns nil where the scope cannot be had. The task's own denials are then carried over.
func (s *storedScopes) find(ctx context.Context, id string) *scope.Scope {
	if s.store == nil && !s.absent {
		_, err := os.Stat(filepath.Join(s.cfg.State, storage.FileName))
		if err == nil || s.cfg.Database != "" {
			s.store, err = storage.Open(ctx, s.cfg.State, s.cfg.Database)
		}
		s.absent = err != nil || s.store.Ping(ctx) != nil
	}
	if s.absent {
		return nil
	}
	listed, err := s.store.Task(ctx, id)
	if err != nil {
		return nil
	}
	rules, _ := scope.Parse(listed.Scope)
	return rules
}

func (s *storedScopes) close() {
	if s.store != nil {
		_ = s.store.Close() // nothing was written
	}
}
