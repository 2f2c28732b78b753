package config

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/policy"
)

// Kinds are what an upstream offers. Only the NamedKinds take its prefix, and can be renamed or pinned.
var (
	Kinds      = []policy.Kind{policy.Tool, policy.Prompt, policy.Resource}
	NamedKinds = []policy.Kind{policy.Tool, policy.Prompt}
)

// Declarations returns the upstream's declarations of one kind.
func (u *Upstream) Declarations(kind policy.Kind) *Declarations {
	switch kind {
	case policy.Resource:
		return &u.Resources
	case policy.Prompt:
		return &u.Prompts
	}
	return &u.Tools
}

// ClientName returns the name under which clients see what the upstream calls ownName.
func (u *Upstream) ClientName(kind policy.Kind, ownName string) string {
	if kind == policy.Resource {
		return ownName
	}
	return u.Declarations(kind).Entries[ownName].clientName(u.Prefix, ownName)
}

// OwnName undoes [Upstream.ClientName]. It reports false for a name that cannot be one of this upstream's.
func (u *Upstream) OwnName(kind policy.Kind, name string) (string, bool) {
	if kind == policy.Resource {
		return name, true
	}
	declarations := u.Declarations(kind)
	if ownName, ok := declarations.renamed[name]; ok {
		return ownName, true
	}
	ownName, ok := strings.CutPrefix(name, u.Prefix)
	if ok && len(declarations.renamed) > 0 {
		ok = u.ClientName(kind, ownName) == name
	}
	return ownName, ok
}

func (d *Declared) clientName(prefix, ownName string) string {
	if d != nil && d.Name != "" {
		return d.Name
	}
	return prefix + ownName
}

// Accepts reports whether a definition with this digest may be used. With no pin, any may.
func (d *Declared) Accepts(digest string) bool {
	return d.Pin == "" || d.Pin == digest || slices.Contains(strings.Fields(d.Pin), digest)
}
