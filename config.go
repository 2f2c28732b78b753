package ambit

import (
	"context"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

// Config is what a [Gate] decides from. The zero value denies every call.
// The gate keeps the maps, so do not change them after [New].
type Config struct {
	// Tools declares each tool, by name or pattern. An undeclared tool is denied.
	Tools map[string]Declaration
	// Resources and Prompts do the same for an MCP server's, by URI and by name.
	Resources, Prompts map[string]Declaration
	// Roles make up people's ceilings.
	Roles map[string]Role
	// Principals gives people roles, beside those that a [Caller] brings.
	Principals map[string][]string
	// Agents holds each agent's profile.
	Agents map[string]Agent

	// RolesOf, if set, is asked on every request for more of a person's roles.
	// An error is an outage, and denies.
	RolesOf func(ctx context.Context, principal string) ([]string, error)
	// CapabilityOf, if set, is asked on every request for each agent's capability.
	// Nil means that it has none, and an error is an outage: both deny. An agent
	// that also has a capability in Agents is held to both.
	CapabilityOf func(ctx context.Context, agent string) (*Capability, error)

	// Checks run on every call, and can only deny.
	Checks []Check
	// Audit gets a record of every attempt. Nil keeps none.
	Audit audit.Sink
	// RecordResults adds tools' results to the records.
	RecordResults bool
	// Observer, if set, hears of what goes to Audit, to count it.
	Observer Observer

	// State holds budgets, revocations and approvals. The default is in memory.
	State state.Store
	// Keys signs task tokens. The default is a random key that ends with the gate.
	Keys task.Keys
	// Now says when a call is made, for windows, expiry and records. The default is [time.Now].
	Now func() time.Time
	// MaxTTL bounds a task's life. The default is an hour.
	MaxTTL time.Duration
	// MaxChain bounds the agents in a chain. The default is 8.
	MaxChain int

	// Vocabulary holds the actions and their categories. The default is the built-in one.
	Vocabulary *policy.Vocabulary
	// Policy evaluates the Rego. The default is the shipped policy, embedded.
	Policy policy.Engine
	// Dir, if set, says that tools work on this machine's disk, and start relative
	// paths there. Path rules then resolve symbolic links, and else compare text.
	Dir string
	// Protected keeps calls on the local machine away from the gate's own files.
	Protected *scope.Guard

	// AgentGate says whether capabilities narrow. Ceilings and scopes always do.
	AgentGate AgentGate
	// ListAll makes [Gate.Filter] keep every declared tool; ListAllOnOutage does
	// so while a supplier or the policy is down. Calls are judged as ever.
	ListAll, ListAllOnOutage bool
}

// AgentGate is how agents' capabilities are applied.
type AgentGate int

// Capabilities deny, or only record what they would deny, or are not read at all.
const (
	AgentGateEnforce AgentGate = iota
	AgentGateAudit
	AgentGateOff
)

type (
	// A Declaration says what a tool does: its action, target type and risk.
	Declaration = policy.Declaration
	// A Capability is the most that an agent may do, for anyone.
	Capability = policy.Capability
)

// A Role grants actions on target types.
type Role struct {
	// Allow and Except list categories or actions per target type, or for "*".
	Allow, Except map[string][]string
	// Scope, if set, puts standing rules on the arguments of what the role grants.
	Scope *scope.Scope
	// Source says where the role is written, for the audit log.
	Source string
}

// An Agent is the profile of one agent.
type Agent struct {
	// Capability is nil for an agent that has none, or gets it from [Config.CapabilityOf].
	Capability *Capability
	// Scope, if set, puts standing rules on the arguments of every call through the agent.
	Scope *scope.Scope
	// RequireTask denies calls that come with no task.
	RequireTask bool
	// StartTasks lets the agent start tasks for the person it acts for.
	StartTasks bool
	// Source says where the profile is written, for the audit log.
	Source string
}

// A Check is a rule written in Go. It denies a call by returning an error,
// whose text the model reads, or by panicking. It cannot allow what the gate
// denies. To end the whole run as well, it returns or wraps [ErrAbort].
type Check func(ctx context.Context, caller Caller, call Call) error
