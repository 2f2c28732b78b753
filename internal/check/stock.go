package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/scope"
)

// An item is a declared tool, prompt or resource that a caller could use.
type item struct {
	// Call is the item as scopes read it, and use as the gate does.
	scope.Call
	use      ambit.Call
	kind     policy.Kind
	declared *config.Declared
	// live is nil, and schema empty, unless an upstream listed it.
	live   *inspect.Entry
	schema schema
	// assumed is set for a name that only a pattern declares, on an upstream that was not asked.
	assumed bool
}

func (it *item) builtIn() bool { return it.declared.Position == config.BuiltIn }

func namesOf(items []*item) []string {
	names := make([]string, len(items))
	for i, it := range items {
		names[i] = it.Name
	}
	return names
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return !keep(each) })
}

type itemKey struct {
	kind policy.Kind
	name string
}

// takeStock lists what is both declared and there.
func (c *checker) takeStock(offers map[*config.Upstream]*inspect.Offer) {
	mentioned := c.mentioned()
	for _, u := range c.cfg.Upstreams {
		for _, kind := range config.Kinds {
			// A server may have resources that it does not list.
			if offer := offers[u]; offer != nil && (kind == policy.Tool || kind == policy.Prompt && len(offer.Missed) == 0) {
				c.stockOffered(u, kind, offer)
			} else {
				c.stockAssumed(u, kind, mentioned[kind])
			}
		}
	}
	c.stockOwn(mentioned[policy.Tool])
}

func (c *checker) stockOffered(u *config.Upstream, kind policy.Kind, offer *inspect.Offer) {
	for _, entry := range offer.Of(kind).All {
		route, ok := c.routeTo(u, kind, entry.Name)
		switch other := c.stock[itemKey{kind, route.Name}]; {
		case !ok:
		case other == nil:
			it := c.put(kind, route.Call(), route.Declared)
			it.live, it.schema = entry, schemaOf(entry)
		case other.live != nil:
			c.add(c.at(pointerTo(u)), Error, codeNameCollision,
				fmt.Sprintf("upstreams %s and %s both offer the %s %q", other.use.Upstream, u.Name, kind, route.Name), "Give one of them a prefix.")
		}
	}
}

func (c *checker) stockAssumed(u *config.Upstream, kind policy.Kind, mentioned []string) {
	for _, ownName := range assumedNames(u, kind, mentioned) {
		if route, ok := c.routeTo(u, kind, ownName); ok && c.stock[itemKey{kind, route.Name}] == nil {
			c.put(kind, route.Call(), route.Declared).assumed = u.Declarations(kind).Entries[ownName] == nil || !pattern.IsLiteral(ownName)
		}
	}
}

// stockOwn adds the tools that are judged but not proxied.
func (c *checker) stockOwn(mentioned []string) {
	own, forHook := slices.Collect(maps.Keys(c.cfg.Tools.Entries)), c.forHook()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(own, witnesses(own, mentioned)...)))) {
		key, declared, ok := c.cfg.Tools.Find(name)
		if !ok || c.stock[itemKey{policy.Tool, name}] != nil {
			continue
		}
		if declared.Position != config.BuiltIn || forHook || slices.Contains(mentioned, name) && !c.cfg.OnlyInHook(name) {
			c.put(policy.Tool, c.snapshot.OwnCall(name), declared).assumed = !pattern.IsLiteral(key)
		}
	}
}

func (c *checker) put(kind policy.Kind, use ambit.Call, declared *config.Declared) *item {
	it := &item{use: use, kind: kind, declared: declared, Call: scope.Call{
		Name: use.Name, NotATool: kind != policy.Tool, Action: declared.Action, Category: c.cfg.Vocabulary.Category(declared.Action),
	}}
	c.stock[itemKey{kind, use.Name}], c.items = it, append(c.items, it)
	return it
}

// routeTo returns the declaration of what an upstream offers, if the gateway could send its name there.
func (c *checker) routeTo(u *config.Upstream, kind policy.Kind, ownName string) (app.Route, bool) {
	route, ok := c.snapshot.Declared(u, kind, ownName)
	return route, ok && slices.ContainsFunc(c.snapshot.Routes(kind, route.Name), func(r app.Route) bool { return r.Upstream == u })
}

// forHook reports whether coding agents' built-in tools are what the config is for.
func (c *checker) forHook() bool {
	return c.cfg.Has("/hook") || len(c.cfg.Upstreams) == 0 && !c.cfg.Has("/tools")
}

// mentioned lists the names and patterns in capabilities and scopes.
func (c *checker) mentioned() map[policy.Kind][]string {
	var inScopes []string
	for _, r := range c.scopes() {
		inScopes = append(inScopes, filter(r.scope.Names(), func(name string) bool { return !c.isWord(name) })...)
	}
	mentioned := map[policy.Kind][]string{}
	for _, kind := range config.Kinds {
		names := slices.Clone(inScopes)
		for _, agent := range c.cfg.Agents {
			names = append(names, agent.Patterns(kind)...)
		}
		mentioned[kind] = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	return mentioned
}

// isWord reports whether a name is a category or an action.
func (c *checker) isWord(name string) bool {
	return slices.Contains(c.cfg.Vocabulary.Words(), name)
}

// assumedNames stands in for an upstream's list: all that it declares, and all that its patterns could cover.
func assumedNames(u *config.Upstream, kind policy.Kind, mentioned []string) []string {
	ownNames := slices.Sorted(maps.Keys(u.Declarations(kind).Entries))
	var declared []string
	for _, ownName := range ownNames {
		declared = append(declared, u.ClientName(kind, ownName))
	}
	for _, name := range witnesses(declared, mentioned) {
		if ownName, ok := u.OwnName(kind, name); ok {
			ownNames = append(ownNames, ownName)
		}
	}
	return ownNames
}

// witnesses returns a name that fits both, for each declared pattern and each mention that overlap.
// A wildcard may stay in it, since a pattern matches its own text.
func witnesses(declared, mentioned []string) (names []string) {
	for _, d := range filter(declared, func(d string) bool { return !pattern.IsLiteral(d) }) {
		for _, m := range mentioned {
			for _, name := range []string{m, strings.Replace(d, "*", m, 1), strings.Replace(m, "*", d, 1)} {
				if pattern.Match(d, name) && pattern.Match(m, name) {
					names = append(names, name)
					break
				}
			}
		}
	}
	return names
}
