// Package config reads ambit.yaml and the files that it names.
//
// [Load] returns a whole, checked [Config], or every fault with its file and
// line. When [Config.Stale] says that a file has changed, call [Reload].
package config

import (
	"regexp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/scope"
)

// A Config has its variables expanded, its paths absolute and its defaults
// filled in. It is not changed after [Load].
type Config struct {
	// Path is that of the config file itself.
	Path string `json:"-"`

	Listen string `json:"listen"`
	// Metrics is an address of their own for metrics and probes, or "".
	Metrics string `json:"metrics"`
	// URL is the public address of the MCP endpoint, or "" if that is where it listens.
	URL      string `json:"url"`
	State    string `json:"state"`
	Database string `json:"database"`
	// Keys is the path of a mounted key file, or "" for the one in State.
	Keys string `json:"keys"`
	// User is who local commands run as by default.
	User string `json:"user"`

	Issuers    []identity.Issuer   `json:"issuers"`
	Roles      map[string]Role     `json:"roles"`
	Principals map[string][]string `json:"principals"`
	Agents     map[string]Agent    `json:"agents"`
	Suppliers  Suppliers           `json:"suppliers"`

	// Upstreams are in the order of the file.
	Upstreams []*Upstream `json:"-"`
	// Tools are judged but not proxied. They include coding agents' built-in tools.
	Tools Declarations `json:"-"`
	// Actions adds categories and actions. Vocabulary holds them with the built-in ones.
	Actions    map[string][]string `json:"actions"`
	Vocabulary *policy.Vocabulary  `json:"-"`

	Policy    Policy    `json:"policy"`
	AgentGate AgentGate `json:"agent_gate"`
	Roster    Roster    `json:"roster"`
	MaxChain  int       `json:"max_chain"`
	Tasks     Tasks     `json:"tasks"`
	Hook      Hook      `json:"hook"`

	TLS TLS `json:"tls"`
	// Origins and Hosts are accepted beside the gateway's own. They are in lower case.
	Origins []string `json:"origins"`
	Hosts   []string `json:"hosts"`
	Limits  Limits   `json:"limits"`
	Audit   Audit    `json:"audit"`
	Console Console  `json:"console"`
	API     API      `json:"api"`
	// Alerts is nil if there is no webhook.
	Alerts *Alerts `json:"alerts"`

	// tree is the parsed file, which takes many times the file's size and so is kept only once it is asked for.
	tree    func() *source.File
	hasHook bool
	inputs  inputs
	// allTools holds every tool's name or pattern, as clients see it.
	allTools *offering
	// watched is what Stale compares with: inputs, or those of the last failed reload.
	watched *watch
}

// A Role is a part of a person's ceiling.
type Role struct {
	policy.Role
	// Scope is the standing scope, or nil.
	Scope *scope.Scope `json:"-"`
	// WrittenScope is the scope as the config has it: a mapping, or a file's name.
	WrittenScope jsontext.Value `json:"scope"`
	Position     string         `json:"-"`
}

// An Agent is one agent's profile.
type Agent struct {
	policy.Capability
	RequireTask bool `json:"require_task"`
	StartTasks  bool `json:"start_tasks"`
	// Scope is the standing scope, or nil.
	Scope *scope.Scope `json:"-"`
	// WrittenScope is the scope as the config has it: a mapping, or a file's name.
	WrittenScope jsontext.Value `json:"scope"`
	Position     string         `json:"-"`
}

// HasCapability is false for a profile that leaves its capability to the supplier.
func (a Agent) HasCapability() bool {
	return a.MaxRisk != "" || a.Tools != nil || a.Resources != nil || a.Prompts != nil || a.Categories != nil || a.Actions != nil
}

// An Upstream is a server, and what it may offer under its own, unprefixed names.
type Upstream struct {
	upstream.Config
	// Prefix goes before the names of its tools and prompts.
	Prefix                    string
	Tools, Resources, Prompts Declarations
	// DeniedWhen matches an error result that is the server's own refusal. It may be nil.
	DeniedWhen *regexp.Regexp
}

// Table returns the declarations of one kind.
func (u *Upstream) Table(kind policy.Kind) *pattern.Table[*Declared] {
	switch kind {
	case policy.Tool, "":
		return u.Tools.Table
	case policy.Resource:
		return u.Resources.Table
	case policy.Prompt:
		return u.Prompts.Table
	}
	return nil
}

// Declarations is a table of declarations, and the names and patterns it was built from.
type Declarations struct {
	*pattern.Table[*Declared]
	Entries map[string]*Declared
	// renamed leads from each [Declared.Name] to its key.
	renamed map[string]string
}

// Declared is the declaration of a tool, resource or prompt.
type Declared struct {
	policy.Declaration
	// Name, if set, is what clients see in place of the prefix and the upstream's own name.
	Name string `json:"name"`
	// Pin is the digest that an upstream's tool or prompt must keep, or "". It holds several,
	// with spaces between, if clients are shown different forms. See [Declared.Accepts].
	Pin string `json:"pin"`
	// Position is "ambit.yaml:12", or [BuiltIn].
	Position string `json:"-"`
	// Hosts are the coding agents that have a tool of this name built in, and
	// Incidental its arguments that a scope need not name.
	Hosts, Incidental []string `json:"-"`
}

// Suppliers are the HTTP services that give roles and capabilities. Each may be nil.
type Suppliers struct {
	Roles        *Supplier `json:"roles"`
	Capabilities *Supplier `json:"capabilities"`
}

// A Supplier is asked once per request.
type Supplier struct {
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Timeout time.Duration     `json:"timeout"`
}

// Policy is the operator's own Rego, or an OPA server in place of the embedded one.
type Policy struct {
	Files []string `json:"files"`
	URL   string   `json:"url"`
	// Modules holds each file's text, under its name as the config has it.
	Modules map[string]string `json:"-"`
}

// AgentGate says whether capabilities narrow.
type AgentGate string

// Capabilities deny, or only record what they would deny, or are not read.
const (
	AgentGateEnforce AgentGate = "enforce"
	AgentGateAudit   AgentGate = "audit"
	AgentGateOff     AgentGate = "off"
)

// Roster says how lists are cut. It never affects a call.
type Roster struct {
	Filter   bool   `json:"filter"`
	OnOutage Outage `json:"on_outage"`
}

// Outage is what a list shows while a supplier is down.
type Outage string

// A list shows nothing, or everything that is declared.
const (
	OutageEmpty      Outage = "empty"
	OutageUnfiltered Outage = "unfiltered"
)

// Tasks bounds task tokens.
type Tasks struct {
	MaxTTL time.Duration `json:"max_ttl"`
}

// TLS has both paths, or neither.
type TLS struct {
	Cert string `json:"cert"`
	Key  string `json:"key"`
}

// Limits bound what callers can make the gateway hold. Requests count while in flight.
type Limits struct {
	MessageSize          source.Size   `json:"message_size"`
	Sessions             int           `json:"sessions"`
	SessionsPerPrincipal int           `json:"sessions_per_principal"`
	SessionIdle          time.Duration `json:"session_idle"`
	Requests             int           `json:"requests"`
	RequestsPerPrincipal int           `json:"requests_per_principal"`
	BytesInFlight        source.Size   `json:"bytes_in_flight"`
}

// Audit says what the audit log keeps.
type Audit struct {
	// Results adds tools' results to the records.
	Results bool `json:"results"`
	// Retain is how long records are kept; 0 is for ever.
	Retain time.Duration `json:"retain"`
}

// Files returns the absolute path of every file that was read: the config, its
// scopes and its policy.
func (c *Config) Files() []string {
	paths := make([]string, len(c.inputs))
	for i, in := range c.inputs {
		paths[i] = in.path
	}
	return paths
}

// Text returns the config file's bytes, as they were read.
func (c *Config) Text() []byte { return c.inputs[0].data }

// Has reports whether the file holds a value at p.
func (c *Config) Has(p jsontext.Pointer) bool { return c.tree().Sub(p) != nil }

// Position returns where a value is written: "ambit.yaml:31" for "/agents/support/max_risk".
func (c *Config) Position(p jsontext.Pointer) string { return c.tree().Position(p) }
