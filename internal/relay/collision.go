package relay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/policy"
)

// probe is the client that Ambit is when it asks an upstream on its own account.
var probe = upstream.Client{Key: "probe", Version: wire.LatestLegacy}

// checkCollisions names each tool and prompt that two upstreams offer. It
// starts only those upstreams whose declarations leave room for that. One that
// cannot be asked now is checked as its lists are served.
func (g *Gateway) checkCollisions(ctx context.Context) error {
	v := g.view()
	var errs []error
	for _, k := range config.NamedKinds {
		suspects := slices.DeleteFunc(slices.Clone(v.targets), func(t *target) bool {
			return t.PerPerson() || !slices.ContainsFunc(v.targets, func(other *target) bool { return other != t && overlap(k, t, other) })
		})
		if len(suspects) < 2 {
			continue
		}
		listings := each(ctx, g, suspects, func(ctx context.Context, t *target) (*upstream.Listing, error) {
			return t.pool.Conn(&probe).List(ctx, listMethod(k), upstream.Auth{}, 0)
		})
		owners := map[string]*target{}
		for i, t := range suspects {
			if listings[i].err != nil {
				continue
			}
			for j := range listings[i].value.Items {
				declared, ok := v.Declared(t.Upstream, k, listings[i].value.Items[j].Name)
				if !ok {
					continue
				}
				if first := owners[declared.Name]; first != nil {
					errs = append(errs, fmt.Errorf("%s: upstreams %s and %s both offer the %s %q: give one of them a prefix",
						declared.Position, first.Name, t.Name, k, declared.Name))
				}
				owners[declared.Name] = t
			}
		}
	}
	for _, t := range v.targets {
		t.pool.Release(probe.Key)
	}
	return errors.Join(errs...)
}

// overlap reports whether one of a's patterns could cover a name that b declares.
func overlap(k policy.Kind, a, b *target) bool {
	covers := func(a, b *target) bool {
		for key := range a.Declarations(k).Entries {
			if pattern.IsLiteral(key) {
				continue
			}
			for other := range b.Declarations(k).Entries {
				if pattern.Overlap(a.Prefix+key, b.ClientName(k, other)) {
					return true
				}
			}
		}
		return false
	}
	return covers(a, b) || covers(b, a)
}
