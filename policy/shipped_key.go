package policy

import (
	"slices"
	"unicode/utf8"

	"github.com/ambit-gate/ambit/internal/pattern"
)

// listKey covers everything that [shippedInput] reads.
func listKey(facts *Facts, items []Item) digest {
	key := rolesKey(facts)
	key.flag(true)
	for _, hop := range facts.Chain {
		if key.limits(hop) {
			key.list(hop.Capability.Tools)
			key.list(hop.Capability.Resources)
			key.list(hop.Capability.Prompts)
		}
	}
	key.items(items)
	return key.sum()
}

// callKey is [listKey] for one item. All that the policy asks of a name is which
// hops name it, so the key holds only that, and a new resource's URI finds a verdict.
func callKey(facts *Facts, item *Item) digest {
	key := rolesKey(facts)
	key.flag(false)
	for _, hop := range facts.Chain {
		if key.limits(hop) {
			key.flag(hop.Capability.names(item))
		}
	}
	key.flag(utf8.ValidString(item.Name))
	for _, text := range [...]string{item.kind(), item.Action, item.Target, item.Risk} {
		key.text(text)
	}
	return key.sum()
}

// names is what ambit.rego calls naming.
func (c *Capability) names(item *Item) bool {
	patterns := c.Patterns(Kind(item.kind()))
	if item.hasDotSegment() {
		return slices.Contains(patterns, item.Name)
	}
	return slices.ContainsFunc(patterns, func(p string) bool { return pattern.Match(p, item.Name) })
}

// rolesKey starts a key with the roles, and the length of the chain that is to follow.
func rolesKey(facts *Facts) *memoKey {
	key := newMemoKey()
	for _, role := range facts.Roles {
		if role.grantsNothing() {
			continue
		}
		key.flag(true)
		key.text(role.Name)
		key.grants(role.Allow)
		key.grants(role.Except)
	}
	key.flag(false)
	key.count(len(facts.Chain))
	return key
}

// limits adds all of a hop but what it names, and reports whether it has a capability.
func (k *memoKey) limits(hop Hop) bool {
	c := hop.Capability
	k.text(hop.Agent)
	if k.flag(c != nil); c != nil {
		k.list(c.Categories)
		k.list(c.Actions)
		k.text(c.MaxRisk)
	}
	return c != nil
}
