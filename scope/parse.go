package scope

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/grammar"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	maxScopeSize = 1 << 20
	maxEntries   = 2000
)

// Parse reads a scope from JSON. It refuses an unknown or repeated key, and a
// rule that is empty or malformed, with an error that points at the value.
func Parse(data []byte) (*Scope, error) {
	if len(data) > maxScopeSize {
		return nil, source.Errorf("", "a scope may be at most %d bytes", maxScopeSize)
	}
	doc, err := rawjson.ParseDeep(bytes.Clone(data))
	if err != nil {
		return nil, source.Errorf("", "reading a scope: %w", err)
	}
	s := &Scope{doc: doc}
	p := parser{scope: s}
	for _, m := range p.known(doc, "", grammar.Scope) {
		n := node{Member: m}
		switch m.Name {
		case "description":
			s.description = p.text(n)
		case "mode":
			s.mode = p.choice(n, grammar.Modes...)
		case "ttl":
			s.ttl = p.duration(n)
		case "allow":
			s.allow = p.texts(n)
		case "deny":
			s.deny = p.texts(n)
		case "protect":
			p.protect(n)
		case "args":
			s.args = p.members(n)
		case "on_deny":
			s.stopOnDeny = p.choice(n, grammar.OnDeny...) == "stop"
		case "tools":
			p.tools(n)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return s, nil
}

// A parser keeps the first error, so that its methods need not return one.
type parser struct {
	scope *Scope
	err   error
	depth int
}

// A node is a value and its place. Its pointer is built only when it is needed.
type node struct {
	rawjson.Member
	parent jsontext.Pointer
}

func (n node) at() jsontext.Pointer {
	if strings.ContainsAny(n.Name, "~/") {
		return n.parent.AppendToken(n.Name)
	}
	return n.parent + "/" + jsontext.Pointer(n.Name) // in one allocation
}

func (p *parser) fail(at jsontext.Pointer, format string, args ...any) {
	if p.err == nil {
		p.err = source.Errorf(at, format, args...)
	}
}

// known returns the mapping, or fails and returns nil if it holds a key that is not in the table.
func (p *parser) known(mapping rawjson.Object, at jsontext.Pointer, table []grammar.Key) rawjson.Object {
	for _, m := range mapping {
		if slices.ContainsFunc(table, func(k grammar.Key) bool { return k.Name == m.Name }) {
			continue
		}
		if p.err == nil {
			names := make([]string, len(table))
			for i, key := range table {
				names[i] = key.Name
			}
			p.fail(at.AppendToken(m.Name), "%w", source.Unknown("key", m.Name, names))
		}
		return nil
	}
	return mapping
}

func (p *parser) tools(n node) {
	if isEmptyList(n.Value) {
		return
	}
	s, at, tools := p.scope, n.at(), p.object(n)
	if len(tools) > maxEntries {
		p.fail(at, "a scope may have at most %d entries", maxEntries)
		return
	}
	s.entries = make([]*entry, len(tools))
	for i, m := range tools {
		s.entries[i] = p.entry(node{m, at})
	}
	if !slices.ContainsFunc(s.entries, func(e *entry) bool { return !pattern.IsLiteral(e.name) }) {
		return
	}
	byName := make(map[string]*entry, len(s.entries))
	for _, e := range s.entries {
		byName[e.name] = e
	}
	var err error
	if s.patterns, err = pattern.NewTable(byName); err != nil {
		p.fail(at, "%w", err)
	}
}

// A Map is a scope, or a part of one, written in Go with the keys of the YAML.
type Map = map[string]any

// FromMap reads a scope written in Go. Values from a request stay values here,
// where pasting them into YAML text could add rules.
func FromMap(m Map) (*Scope, error) {
	data, err := json.Marshal(m, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	return Parse(data)
}
