package replay

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/disk"
	"github.com/ambit-gate/ambit/internal/supplier"
)

// These bound what a replay remembers.
const (
	maxRuns    = 1 << 12
	maxScopes  = 256
	maxAnswers = 1 << 14
)

func memo[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // it fails only on a size below 1
	return cache
}

// withSuppliersAskedOnce keeps a replay from sending a supplier one request for each record.
func withSuppliersAskedOnce(cfg *config.Config, gate ambit.Config) (*config.Config, ambit.Config) {
	if s := cfg.Suppliers.Roles; s != nil {
		gate.RolesOf = askedOnce(supplier.Roles(s))
	}
	if s := cfg.Suppliers.Capabilities; s != nil {
		gate.CapabilityOf = askedOnce(supplier.Capabilities(s))
	}
	without := *cfg
	without.Suppliers = config.Suppliers{}
	return &without, gate
}

type answer[V any] struct {
	value V
	err   error
}

func askedOnce[V any](ask func(context.Context, string) (V, error)) func(context.Context, string) (V, error) {
	answers := memo[string, answer[V]](maxAnswers)
	return func(ctx context.Context, id string) (V, error) {
		a, ok := answers.Get(id)
		if !ok {
			a.value, a.err = ask(ctx, id)
			answers.Add(id, a)
		}
		return a.value, a.err
	}
}

// A knownDisk is this machine's disk, taken not to change while the replay runs.
type knownDisk struct {
	disk.Local
	paths *lru.Cache[[2]string, resolution]
}

type resolution struct {
	path   string
	exists bool
	err    error
}

func newKnownDisk() *knownDisk { return &knownDisk{paths: memo[[2]string, resolution](maxAnswers)} }

func (d *knownDisk) Resolve(dir, name string) (string, bool, error) {
	r, ok := d.paths.Get([2]string{dir, name})
	if !ok {
		r.path, r.exists, r.err = d.Local.Resolve(dir, name)
		d.paths.Add([2]string{dir, name}, r)
	}
	return r.path, r.exists, r.err
}
