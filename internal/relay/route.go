package relay

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
)

// door is how the audit log names the gateway.
const door = "gateway"

// How old an upstream's list may be when a call is judged by it. Servers
// announce most changes, but a pin is there for one that does not.
const (
	listAge   = time.Minute
	pinnedAge = time.Second
)

// A kind is one of the three things that servers offer, as the protocol names it.
type kind struct {
	policy.Kind
	// plural is its capability, and the start of its methods.
	plural, list, changed string
}

var kinds = []*kind{
	{policy.Tool, "tools", "tools/list", "notifications/tools/list_changed"},
	{policy.Prompt, "prompts", "prompts/list", "notifications/prompts/list_changed"},
	{policy.Resource, "resources", "resources/list", "notifications/resources/list_changed"},
}

func listMethod(k policy.Kind) string {
	return kinds[slices.IndexFunc(kinds, func(known *kind) bool { return known.Kind == k })].list
}

// A route is where a name leads.
type route struct {
	app.Route
	target *target
	// item is the upstream's own entry, if it lists one; listErr says why its list could not be read.
	item    *upstream.Item
	listErr error
	// listRead is set once the upstream's list has been searched for the name.
	listRead bool
	// lookalike is set for an unlisted name that the upstream might take for a listed one, which has its own rules.
	lookalike bool
}

// routes returns the upstreams whose declarations cover a name, as app.Snapshot.Routes does.
func (v *view) routes(k policy.Kind, name string) []route {
	declared := v.Routes(k, name)
	routes := make([]route, len(declared))
	for i, r := range declared {
		routes[i] = route{Route: r, target: v.target(r.Upstream.Name)}
	}
	return routes
}

func (r *route) call() ambit.Call {
	c := r.Call()
	c.Door = door
	switch {
	case r.Pin == "":
	case r.item != nil:
		c.Changed = !r.Accepts(r.item.Pin())
	default:
		// A server must not get round its pin by serving the tool unlisted.
		c.Changed = r.listRead
	}
	return c
}

// resolve finds the one upstream that a name belongs to, or nil. Where patterns
// leave more than one, it is the one that lists the name: a name is never split.
func (x *exchange) resolve(ctx context.Context, k policy.Kind, name string) *route {
	routes := x.routes(k, name)
	if len(routes) == 0 {
		return nil
	}
	if len(routes) == 1 && k == policy.Resource {
		return &routes[0]
	}
	if len(routes) == 1 {
		if x.lookUpUnlessDenied(ctx, &routes[0]); routes[0].lookalike {
			return nil
		}
		return &routes[0]
	}
	if !x.mayStartServers(ctx) {
		return &routes[0]
	}

	looked := gather(ctx, x.g, routes, func(r route) *target { return r.target }, func(ctx context.Context, r route) (route, error) {
		x.lookUp(ctx, &r)
		return r, nil
	})
	var listing []*route
	for i := range routes {
		if routes[i].listErr = looked[i].err; looked[i].err == nil {
			routes[i] = looked[i].value
		}
		if routes[i].item != nil {
			listing = append(listing, &routes[i])
		}
	}
	switch {
	case len(listing) == 1 || len(listing) > 1 && k == policy.Resource:
		return listing[0]
	case len(listing) > 1:
		x.g.log.Error("two upstreams offer one name, so it is hidden; give one a prefix",
			"name", name, "upstreams", []string{listing[0].target.Name, listing[1].target.Name})
		return nil
	}
	// It may belong to an upstream that is down, and the caller should hear that.
	if i := slices.IndexFunc(routes, func(r route) bool { return r.listErr != nil }); i >= 0 {
		return &routes[i]
	}
	if k == policy.Resource {
		return &routes[0]
	}
	return nil
}

// denialWait is how long a call that is sure to be denied waits for its upstream's list.
const denialWait = 2 * time.Second

// mayStartServers is false for a caller who can do nothing.
func (x *exchange) mayStartServers(ctx context.Context) bool {
	return x.Gate.Admit(ctx, x.caller) == nil
}

func (x *exchange) lookUpUnlessDenied(ctx context.Context, r *route) {
	if listing := x.conn(r.target).Known(listMethod(r.Kind), r.listAge()); listing != nil {
		r.findIn(listing)
		return
	}
	if !x.mayStartServers(ctx) {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	declared := r.Route
	defer time.AfterFunc(denialWait, func() {
		if !x.Gate.MayUse(ctx, x.caller, declared.Call()) {
			cancel()
		}
	}).Stop()
	x.lookUp(ctx, r)
}

func (r *route) listAge() time.Duration {
	if r.Pin != "" {
		return pinnedAge
	}
	return listAge
}

func (r *route) findIn(listing *upstream.Listing) {
	r.item, r.listRead = listing.Find(r.OwnName), true
	r.lookalike = r.item == nil && r.Kind != policy.Resource && listing.Resembles(r.OwnName)
}

func (x *exchange) lookUp(ctx context.Context, r *route) {
	age := r.listAge()
	listing, err := x.listing(ctx, r.target, listMethod(r.Kind), age)
	if err != nil && r.Pin == "" && r.Kind != policy.Resource {
		// A server that is too busy to list may still take calls, and an old list tells spellings apart.
		if listing = x.conn(r.target).Known(listMethod(r.Kind), math.MaxInt64); listing != nil {
			err = nil
		}
	}
	if r.listErr = err; err != nil {
		return
	}
	if r.findIn(listing); r.item != nil || r.Kind != policy.Resource {
		return
	}
	if listing, err = x.listing(ctx, r.target, "resources/templates/list", age); err != nil {
		return
	}
	for i := range listing.Items {
		if fixed, _, _ := strings.Cut(listing.Items[i].Name, "{"); strings.HasPrefix(r.OwnName, fixed) {
			r.item = &listing.Items[i]
			return
		}
	}
}

func (x *exchange) listing(ctx context.Context, t *target, method string, maxAge time.Duration) (*upstream.Listing, error) {
	claim := x.claim(ctx)
	defer claim.Release()
	return x.conn(t).List(claim, method, x.auth(t), maxAge)
}
