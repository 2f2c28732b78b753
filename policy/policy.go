// Package policy is the tool gate. It answers one question: may this person,
// through these agents, use this tool?
//
// The answer is the person's ceiling (their [Role]s) intersected with the
// [Capability] of every agent in the chain, less what the operator's own deny
// rules refuse. It is computed in Rego, by the policy that [Shipped] returns:
// in this process with [NewEmbedded], or on an OPA server with [NewRemote].
package policy

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

// An Engine evaluates the policy. It is safe for concurrent use, and keeps no
// reference to what it is given. An error means that nothing is allowed.
type Engine interface {
	// Judge decides one call.
	Judge(ctx context.Context, facts *Facts, item Item, args rawjson.Object) (Verdict, error)
	// Preview predicts calls whose arguments are not yet known, one verdict an
	// item. It refuses only what Judge refuses whatever the arguments are.
	Preview(ctx context.Context, facts *Facts, items []Item) ([]Verdict, error)
}

// A Kind is a sort of thing that a server offers. The zero value means [Tool].
type Kind string

// The kinds. Any other is denied.
const (
	Tool     Kind = "tool"
	Resource Kind = "resource"
	Prompt   Kind = "prompt"
)

// A Declaration says what using a tool, resource or prompt does.
type Declaration struct {
	Action string `json:"action"`
	Target string `json:"target"` // the type of thing acted on, such as "file"
	Risk   string `json:"risk"`
}

// An Item is a declared tool, resource or prompt.
type Item struct {
	Kind     Kind
	Name     string // as the client sees it; for a resource, its URI
	Upstream string
	Declaration
}

// A Role grants, for each target type, the categories and actions in Allow
// less those in Except. In each of the two maps, the key "*" stands in for the
// types that have no key of their own in that map.
type Role struct {
	Allow  map[string][]string `json:"allow,omitzero"`
	Except map[string][]string `json:"except,omitzero"`
}

// A NamedRole is a role that a person holds.
type NamedRole struct {
	Name string
	Role
}

// A Capability is the most that an agent may do, whoever it acts for.
type Capability struct {
	// Tools, Resources and Prompts are names, or patterns in which * stands
	// for any run of characters.
	Tools     []string `json:"tools,omitzero"`
	Resources []string `json:"resources,omitzero"`
	Prompts   []string `json:"prompts,omitzero"`
	// Categories and Actions cut nothing when nil, and grant nothing when empty.
	Categories []string `json:"categories,omitzero"`
	Actions    []string `json:"actions,omitzero"`
	MaxRisk    string   `json:"max_risk,omitzero"`
}

// Patterns returns the names that the capability grants of one kind.
func (c *Capability) Patterns(kind Kind) []string {
	switch kind {
	case Tool:
		return c.Tools
	case Resource:
		return c.Resources
	case Prompt:
		return c.Prompts
	}
	return nil
}

// A Hop is one agent in a chain. An agent that is held to several capabilities
// stands several times in a row; the operator's rules see it once.
type Hop struct {
	Agent      string
	Verified   bool        // vouched for by an issuer or by Ambit, not only asserted by the caller
	Capability *Capability // nil when the agent has no profile, which grants nothing
}

// Facts are what is known about a caller for one request.
type Facts struct {
	Principal string
	Roles     []NamedRole
	Chain     []Hop          // oldest first; empty for a person's own call
	Claims    jsontext.Value // a JSON object for the operator's rules, or empty
}

// A Verdict is the tool gate's answer, part by part. The zero value denies.
// Its slices may be shared with other verdicts, and must not be changed.
type Verdict struct {
	Ceiling   bool     // the person may do this
	GrantedBy []string // the roles that say so, in the order given
	Lacking   []Lack   // the hops that may not, in the chain's order
	Denials   []Denial // what the operator's rules refused
}

// Allowed reports whether every part of the verdict allows.
func (v Verdict) Allowed() bool {
	return v.Ceiling && len(v.Lacking) == 0 && len(v.Denials) == 0
}

// A Lack is an agent whose capability does not cover an item.
type Lack struct {
	Agent string `json:"agent"`
	// Rule is the first key that cut: "tools", "resources", "prompts",
	// "categories", "actions" or "max_risk"; or "profile" if it has no capability at all.
	Rule string `json:"rule"`
}

// A Denial is one of the operator's deny rules that held.
type Denial struct {
	Message  string
	Position string // "extra.rego:12"; empty from an OPA server
}
