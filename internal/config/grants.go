package config

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/agentid"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/policy"
)

func (l *loader) roles() {
	for _, name := range l.file.Keys("/roles") {
		role, p := l.Roles[name], jsontext.Pointer("/roles").AppendToken(name)
		l.grants(p+"/allow", role.Allow, role.Role)
		l.grants(p+"/except", role.Except, role.Role)
		l.add(p, l.Vocabulary.CheckRole(role.Role))
		role.Scope, role.Position = l.standingScope(p+"/scope", role.WrittenScope), l.Position(p)
		l.Roles[name] = role
	}
}

// grants refuses a target type that nothing declares if it looks mistyped, or if a
// limit is lost by it. Otherwise it only grants nothing, as when its upstream is taken out.
func (l *loader) grants(p jsontext.Pointer, byTarget map[string][]string, role policy.Role) {
	for target, words := range byTarget {
		l.respell(words)
		if !pattern.IsLiteral(target) || l.targets[target] {
			continue
		}
		if hint := l.suggest(target, maps.Keys(l.targets)); hint != "" || role.Allow["*"] != nil || role.Allow[target] == nil {
			l.fail(p.AppendToken(target), "no declaration has the target type %q%s", target, hint)
		}
	}
}

func (l *loader) respell(words []string) {
	for i, word := range words {
		words[i] = l.spelled(word)
	}
}

func (l *loader) agents() {
	for _, name := range l.file.Keys("/agents") {
		agent, p := l.Agents[name], jsontext.Pointer("/agents").AppendToken(name)
		l.add(p, agentid.Check(name))
		if name == identity.Person {
			l.fail(p, "%q means a person's own client under clients, so no agent can have that name", name)
		}
		l.respell(agent.Categories)
		l.respell(agent.Actions)
		agent.MaxRisk = strings.ToLower(agent.MaxRisk)
		if agent.HasCapability() || l.Suppliers.Capabilities == nil {
			l.add(p, l.Vocabulary.CheckCapability(agent.Capability))
		}
		l.checkDeclared(p, "tools", agent.Tools)
		l.checkDeclared(p, "resources", agent.Resources)
		l.checkDeclared(p, "prompts", agent.Prompts)
		agent.Scope, agent.Position = l.standingScope(p+"/scope", agent.WrittenScope), l.Position(p)
		l.Agents[name] = agent
	}
}

func (l *loader) checkDeclared(agent jsontext.Pointer, kind string, names []string) {
	for i, name := range names {
		if offered := l.offered[kind]; pattern.IsLiteral(name) && !offered.covers(name) {
			l.fail(source.Element(agent.AppendToken(kind), i), "nothing declares %q%s", name, l.suggestOffered(name, offered))
		}
	}
}

func (l *loader) suggestOffered(name string, offered *offering) string {
	for _, u := range l.Upstreams {
		if u.Prefix != "" && offered.covers(u.Prefix+name) {
			return "; with the upstream's prefix it is \"" + u.Prefix + name + "\""
		}
	}
	return l.suggest(name, maps.Keys(offered.exact))
}

// people checks who may call: the issuers, the principals and the local user.
func (l *loader) people() {
	l.add("/issuers", identity.ValidateIssuers(l.Issuers))
	for i, issuer := range l.Issuers {
		for client, agent := range issuer.Clients {
			if _, isAgent := l.Agents[agent]; !isAgent && strings.EqualFold(agent, identity.Person) {
				issuer.Clients[client] = identity.Person
			} else {
				l.checkAgentName((source.Element("/issuers", i) + "/clients").AppendToken(client), agent, identity.Person)
			}
		}
	}
	for principal, roles := range l.Principals {
		l.checkIssuerName(principal)
		for i, role := range roles {
			if _, ok := l.Roles[role]; !ok {
				l.fail(source.Element(jsontext.Pointer("/principals").AppendToken(principal), i), "no role is named %q%s", role, l.suggest(role, maps.Keys(l.Roles)))
			}
		}
	}
	if _, ok := l.Principals[l.User]; !ok && l.User != "" && l.Suppliers.Roles == nil {
		l.fail("/user", "%q is not under principals, and so has no role%s", l.User, l.suggest(l.User, maps.Keys(l.Principals)))
	}
}

// checkIssuerName refuses a name:sub that no token can have. A name with no
// colon may be a local user's.
func (l *loader) checkIssuerName(principal string) {
	name, _, qualified := strings.Cut(principal, ":")
	if !qualified {
		return
	}
	var names []string
	for _, issuer := range l.Issuers {
		names = append(names, issuer.Name)
	}
	switch p, known := jsontext.Pointer("/principals").AppendToken(principal), slices.Contains(names, name); {
	case len(names) > 1 && !known:
		l.fail(p, "no issuer is named %q%s", name, source.Suggest(name, names))
	case len(names) == 1 && known:
		l.fail(p, "with one issuer a principal is the token's subject alone; remove %q", name+":")
	}
}

// checkAgentName refuses an agent that has no profile, unless a supplier may have one.
func (l *loader) checkAgentName(p jsontext.Pointer, name string, alsoSuggest ...string) {
	if _, ok := l.Agents[name]; !ok && l.Suppliers.Capabilities == nil {
		l.fail(p, "no agent is named %q%s", name, l.suggest(name, slices.Values(slices.AppendSeq(alsoSuggest, maps.Keys(l.Agents)))))
	}
}

// suggest falls silent after many faults: each suggestion compares with every
// known name, and a file full of faults would take quadratic time.
func (l *loader) suggest(name string, known iter.Seq[string]) string {
	const enough = 200
	if len(l.errs) > enough {
		return ""
	}
	return source.Suggest(name, slices.Collect(known))
}
