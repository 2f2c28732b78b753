package app

import (
	"slices"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/policy"
)

// A Route is an upstream's declaration that covers a name.
type Route struct {
	*config.Declared
	Upstream *config.Upstream
	Kind     policy.Kind
	// Name is what clients say, and OwnName what the upstream does.
	Name, OwnName string

	local *ambit.Local
}

// Call returns a use of the route, with no arguments yet.
func (r *Route) Call() ambit.Call {
	return ambit.Call{
		Kind: r.Kind, Name: r.Name, Declaration: &r.Declaration, Upstream: r.Upstream.Name,
		Local: r.local, NeedsTask: r.Upstream.Credential.Delegate != "",
	}
}

// Declared returns the route to what an upstream offers under its own name, if that is declared.
func (s *Snapshot) Declared(u *config.Upstream, k policy.Kind, ownName string) (Route, bool) {
	r := Route{Upstream: u, Kind: k, Name: ownName, OwnName: ownName, local: s.locals[u.Name]}
	var ok bool
	if k == policy.Resource {
		r.Declared, ok = u.Table(k).LookupURI(ownName)
	} else if r.Declared, ok = u.Table(k).Lookup(ownName); ok {
		r.Name = u.ClientName(k, ownName)
	}
	return r, ok
}

// Routes returns the upstreams that a name may belong to. One that spells the
// name out excludes those that only have a pattern, so that no server can take
// over another's declared tool by listing it.
func (s *Snapshot) Routes(k policy.Kind, name string) (routes []Route) {
	for _, u := range s.Config.Upstreams {
		ownName, ok := u.OwnName(k, name)
		if !ok {
			continue
		}
		if r, ok := s.Declared(u, k, ownName); ok {
			routes = append(routes, r)
		}
	}
	if len(routes) > 1 {
		if i := slices.IndexFunc(routes, Route.SpelledOut); i >= 0 {
			return routes[i : i+1]
		}
	}
	return routes
}

// SpelledOut reports whether the declaration has the very name, and not a pattern.
func (r Route) SpelledOut() bool {
	key, _, _ := r.Upstream.Table(r.Kind).Find(r.OwnName)
	return key == r.OwnName
}

// TakesAll reports whether the route's declaration would cover any name at all.
func (r Route) TakesAll() bool {
	key, _, _ := r.Upstream.Table(r.Kind).Find(r.OwnName)
	return r.Upstream.Prefix+key == "*"
}

// OwnCall returns a use of a tool as the config's own "tools" declare it, whatever the upstreams offer.
func (s *Snapshot) OwnCall(name string) ambit.Call {
	declared, ok := s.Config.Tools.Lookup(name)
	if !ok {
		return ambit.Call{Name: name}
	}
	return ambit.Call{Name: name, Declaration: &declared.Declaration, Incidental: declared.Incidental}
}

// Call returns a use of a name as the config alone knows it, for whatever judges
// a call without relaying it. A name that nothing declares is denied by the gate.
func (s *Snapshot) Call(k policy.Kind, name string) ambit.Call {
	routes := s.Routes(k, name)
	if key, declared, ok := s.Config.Tools.Find(name); ok && k == policy.Tool && !s.Config.OnlyInHook(name) {
		ownEntry := key == name && declared.Position != config.BuiltIn
		if len(routes) == 0 || ownEntry && !routes[0].SpelledOut() {
			return s.OwnCall(name)
		}
	}
	if len(routes) == 0 {
		return ambit.Call{Kind: k, Name: name}
	}
	return routes[0].Call()
}
