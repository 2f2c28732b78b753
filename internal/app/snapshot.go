package app

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/supplier"
	"github.com/ambit-gate/ambit/policy"
)

// A Snapshot is one version of the configuration, and the gate that it makes.
type Snapshot struct {
	Config *config.Config
	Gate   *ambit.Gate
	// Verifier is nil if there is no issuer.
	Verifier *identity.Verifier

	app    *App
	engine policy.Engine
	// locals holds where each upstream on this machine starts relative paths.
	locals map[string]*ambit.Local
}

func (a *App) build(cfg *config.Config, old *Snapshot) (*Snapshot, error) {
	return newSnapshot(cfg, old, a, a.options, ambit.Config{Audit: a.Audit, Observer: a.Metrics, State: a.Store, Keys: a.Keys})
}

// Detached returns a config's gate on the given state, keys and audit sink,
// which by default are in memory and nowhere. It is for trying a policy out:
// it touches no state directory and takes no tokens.
func Detached(cfg *config.Config, on ambit.Config) (*Snapshot, error) {
	return DetachedWith(cfg, on, Options{})
}

// DetachedWith is [Detached] with options.
func DetachedWith(cfg *config.Config, on ambit.Config, options Options) (*Snapshot, error) {
	s, err := newSnapshot(cfg, nil, nil, options, on)
	return s, ConfigError(err)
}

func newSnapshot(cfg *config.Config, old *Snapshot, a *App, options Options, gate ambit.Config) (_ *Snapshot, err error) {
	s := &Snapshot{Config: cfg, app: a, locals: localsOf(cfg)}
	if s.engine, err = engineFor(cfg, old, options); err != nil {
		return nil, err
	}
	gate.Policy, gate.Protected = s.engine, guardFor(cfg, s.locals, options)
	if s.Gate, err = ambit.New(configure(gate, cfg)); err != nil {
		return nil, err
	}
	switch {
	case a == nil:
	case old != nil && reflect.DeepEqual(old.Config.Issuers, cfg.Issuers) && old.Config.URL == cfg.URL && old.Config.MaxChain == cfg.MaxChain:
		// Its keys keep working through a reload while the issuer is down.
		s.Verifier = old.Verifier
	default:
		s.Verifier, err = s.newVerifier()
	}
	return s, err
}

func (s *Snapshot) newVerifier() (*identity.Verifier, error) {
	issuers := slices.Clone(s.Config.Issuers)
	if len(issuers) == 0 {
		return nil, nil
	}
	for i := range issuers {
		if issuers[i].Audience == nil {
			issuers[i].Audience = s.audiences()
		}
	}
	return identity.NewVerifier(issuers, identity.Options{MaxChain: s.Config.MaxChain, Log: s.app.Log})
}

func engineFor(cfg *config.Config, old *Snapshot, options Options) (policy.Engine, error) {
	switch {
	case cfg.Policy.URL != "":
		return policy.NewRemote(cfg.Vocabulary, cfg.Policy.URL, nil), nil
	case old != nil && old.Config.Policy.URL == "" && maps.Equal(old.Config.Policy.Modules, cfg.Policy.Modules) && reflect.DeepEqual(old.Config.Actions, cfg.Actions):
		return old.engine, nil
	case options.OneCall:
		return policy.NewShelved(cfg.Vocabulary, cfg.Policy.Modules, shelf(filepath.Join(cfg.State, "verdicts")))
	}
	return policy.NewEmbedded(cfg.Vocabulary, cfg.Policy.Modules)
}

// configure fills in what a gate takes from the config file.
func configure(gate ambit.Config, cfg *config.Config) ambit.Config {
	gate.Vocabulary, gate.Principals = cfg.Vocabulary, cfg.Principals
	gate.MaxChain, gate.MaxTTL, gate.RecordResults = cfg.MaxChain, cfg.Tasks.MaxTTL, cfg.Audit.Results
	gate.ListAll, gate.ListAllOnOutage = !cfg.Roster.Filter, cfg.Roster.OnOutage == config.OutageUnfiltered
	switch cfg.AgentGate {
	case config.AgentGateAudit:
		gate.AgentGate = ambit.AgentGateAudit
	case config.AgentGateOff:
		gate.AgentGate = ambit.AgentGateOff
	}

	gate.Roles = make(map[string]ambit.Role, len(cfg.Roles))
	for name, role := range cfg.Roles {
		gate.Roles[name] = ambit.Role{Allow: role.Allow, Except: role.Except, Scope: role.Scope, Source: role.Position}
	}
	gate.Agents = make(map[string]ambit.Agent, len(cfg.Agents))
	for name, agent := range cfg.Agents {
		profile := ambit.Agent{Scope: agent.Scope, RequireTask: agent.RequireTask, StartTasks: agent.StartTasks, Source: agent.Position}
		if agent.HasCapability() {
			profile.Capability = &agent.Capability
		}
		gate.Agents[name] = profile
	}
	if s := cfg.Suppliers.Roles; s != nil {
		gate.RolesOf = supplier.Roles(s)
	}
	if s := cfg.Suppliers.Capabilities; s != nil {
		gate.CapabilityOf = supplier.Capabilities(s)
	}
	return gate
}
