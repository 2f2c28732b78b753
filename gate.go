package ambit

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/disk"
	"github.com/ambit-gate/ambit/internal/memo"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

// notedFacts is just under the count at which a map doubles, and takes about half a megabyte.
const notedFacts = 26_000

// A Gate makes the decision. It is safe for concurrent use.
type Gate struct {
	cfg      Config
	declared map[policy.Kind]*pattern.Table[Declaration]
	// local is for calls that bring none of their own.
	local  *Local
	tokens *task.Verifier
	// noted holds facts known to be in the store already. Facts are never taken
	// back, so it saves writes and can grant nothing.
	noted memo.Memo[taskFact, struct{}]
}

// New checks the configuration and returns its gate.
func New(cfg Config) (*Gate, error) {
	if err := cfg.setDefaults(); err != nil {
		return nil, err
	}
	if err := cfg.check(); err != nil {
		return nil, err
	}
	g := &Gate{cfg: cfg, declared: map[policy.Kind]*pattern.Table[Declaration]{}, tokens: task.NewVerifier(cfg.Keys)}
	g.noted.Room = notedFacts
	var err error
	for kind, declarations := range cfg.declarations() {
		if g.declared[kind], err = pattern.NewTable(declarations); err != nil {
			return nil, fmt.Errorf("%ss: %w", kind, err)
		}
	}
	if cfg.Dir != "" {
		dir, err := filepath.Abs(cfg.Dir)
		if err != nil {
			return nil, err
		}
		g.local = &Local{Disk: disk.Local{}, Root: dir, Cwd: dir}
	}
	return g, nil
}

func (c *Config) declarations() map[policy.Kind]map[string]Declaration {
	return map[policy.Kind]map[string]Declaration{policy.Tool: c.Tools, policy.Resource: c.Resources, policy.Prompt: c.Prompts}
}

func (c *Config) setDefaults() (err error) {
	c.MaxChain = cmp.Or(c.MaxChain, identity.DefaultMaxChain)
	c.MaxTTL = cmp.Or(c.MaxTTL, task.DefaultTTL)
	if c.Now == nil {
		c.Now = time.Now
	}
	if c.Audit != nil {
		c.Audit = audit.Redacting(c.Audit)
	}
	if c.State == nil {
		c.State = state.NewMemoryAt(c.Now)
	}
	if c.Keys == nil {
		c.Keys = task.StaticKey([]byte(rand.Text() + rand.Text()))
	}
	if c.Vocabulary == nil {
		if c.Vocabulary, err = policy.NewVocabulary(nil); err != nil {
			return err
		}
	}
	if c.Policy == nil {
		c.Policy, err = policy.NewEmbedded(c.Vocabulary, nil)
	}
	return err
}

// check refuses what would otherwise deny silently, or lose a rule.
func (c *Config) check() error {
	var errs []error
	note := func(what, name string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s %q: %w", what, name, err))
		}
	}
	for kind, declarations := range c.declarations() {
		for name, declaration := range declarations {
			note(string(kind), name, c.Vocabulary.CheckDeclaration(declaration))
		}
	}
	c.Roles, c.Agents = maps.Clone(c.Roles), maps.Clone(c.Agents)
	for name, role := range c.Roles {
		note("role", name, c.Vocabulary.CheckRole(policy.Role{Allow: role.Allow, Except: role.Except}))
		if role.Scope != nil {
			note("role", name, role.Scope.CheckStanding())
		}
		role.Source = cite(role.Source, "roles."+name)
		c.Roles[name] = role
	}
	for name, agent := range c.Agents {
		if agent.Capability != nil {
			note("agent", name, c.Vocabulary.CheckCapability(*agent.Capability))
		}
		if agent.Scope != nil {
			note("agent", name, agent.Scope.CheckStanding())
		}
		agent.Source = cite(agent.Source, "agents."+name)
		c.Agents[name] = agent
	}
	return errors.Join(errs...)
}

// cite names a rule: where it is written, if that is known, and its key.
func cite(position, key string) string {
	if position == "" {
		return key
	}
	return position + " " + key
}
