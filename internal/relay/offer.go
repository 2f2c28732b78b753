package relay

import (
	"slices"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/go-json-experiment/json/jsontext"
)

// An offer is what the upstreams list and the config declares, before the gate
// cuts it for a caller. It holds no grant, and is reused while their answers stay the same.
type offer struct {
	targets  []*target
	listings []answer[*upstream.Listing]
	routes   []route
	calls    []ambit.Call
	// entries are under the names that the gate knows them by.
	entries []jsontext.Value
}

func (x *exchange) offer(k policy.Kind, targets []*target, listings []answer[*upstream.Listing]) *offer {
	same := func(a, b answer[*upstream.Listing]) bool { return a.err == nil && b.err == nil && a.value == b.value }
	if last, ok := x.offers.Load(x.msg.Method); ok {
		if o := last.(*offer); slices.Equal(o.targets, targets) && slices.EqualFunc(o.listings, listings, same) {
			return o
		}
	}
	o := &offer{targets: targets, listings: listings, routes: x.offered(k, targets, listings)}
	o.calls, o.entries = make([]ambit.Call, len(o.routes)), make([]jsontext.Value, len(o.routes))
	for i := range o.routes {
		r := &o.routes[i]
		if o.calls[i], o.entries[i] = r.call(), r.item.Raw; r.Name != r.OwnName {
			o.entries[i] = r.item.Fields.With("name", rawjson.Quote(r.Name)).JSON()
		}
	}
	x.offers.Store(x.msg.Method, o)
	return o
}

// offered returns the listed entries that a call would be routed to.
func (x *exchange) offered(k policy.Kind, targets []*target, listings []answer[*upstream.Listing]) []route {
	lists := func(r route) bool {
		i := slices.Index(targets, r.target)
		return i >= 0 && listings[i].err == nil && listings[i].value.Find(r.OwnName) != nil
	}
	var offered []route
	for i, t := range targets {
		if listings[i].err != nil {
			continue
		}
		items := listings[i].value.Items
		offered = slices.Grow(offered, len(items))
		for j := range items {
			declared, ok := x.Declared(t.Upstream, k, items[j].Name)
			if !ok {
				x.warnOnce("an upstream offers something undeclared, which is hidden", t, k, items[j].Name)
				continue
			}
			if len(x.targets) > 1 {
				rivals := slices.DeleteFunc(x.routes(k, declared.Name), func(r route) bool { return !lists(r) })
				if len(rivals) == 0 || rivals[0].target != t || len(rivals) > 1 && k != policy.Resource {
					x.warnOnce("another upstream has the same name, so it is hidden; give one a prefix", t, k, items[j].Name)
					continue
				}
			}
			offered = append(offered, route{Route: declared, target: t, item: &items[j]})
		}
	}
	return offered
}

const warningsKept = 1 << 15

type warning struct {
	message, upstream, name string
	kind                    policy.Kind
}

// warnOnce logs a fault in an upstream's list once per configuration, not on every request.
func (x *exchange) warnOnce(message string, t *target, k policy.Kind, name string) {
	if seen, _ := x.warned.ContainsOrAdd(warning{message, t.Name, name, k}, struct{}{}); !seen {
		x.g.log.Warn(message, "upstream", t.Name, string(k), name)
	}
}
