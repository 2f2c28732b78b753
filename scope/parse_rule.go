package scope

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/internal/grammar"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	maxRuleDepth = 16
	maxMembers   = 1000
)

func (p *parser) members(n node) members {
	at, object := n.at(), p.object(n)
	if len(object) > maxMembers {
		p.fail(at, "at most %d names may have rules here", maxMembers)
		return nil
	}
	parsed := make(members, len(object))
	for i, m := range object {
		parsed[i] = member{m.Name, p.rule(node{m, at})}
	}
	return parsed
}

func (p *parser) rule(n node) *rule {
	r := &rule{at: n.at()}
	p.depth++
	defer func() { p.depth-- }()
	switch kind := n.Value.Kind(); {
	case p.err != nil:
	case p.depth > maxRuleDepth:
		p.fail(r.at, "rules may be nested at most %d deep", maxRuleDepth)
	case kind == 'n':
		p.fail(r.at, "expected a rule; write {any: true} to allow any value")
	case kind == '[':
		p.fail(r.at, "a list is not a rule; write {one_of: [...]} or {equals: [...]}")
	case kind != '{':
		r.equals = p.value(n.Value, r.at)
	default:
		p.ruleKeys(r, n.Object())
	}
	return r
}

func (p *parser) ruleKeys(r *rule, keys rawjson.Object) {
	for _, m := range p.known(keys, r.at, grammar.Rule) {
		n := node{m, r.at}
		switch m.Name {
		case "any":
			if r.optional = p.flag(n); !r.optional {
				p.fail(n.at(), "expected true; leave the argument out to refuse it")
			}
		case "optional":
			r.optional = p.flag(n) || r.optional
		case "equals":
			r.equals = p.value(m.Value, r.at)
		case "one_of":
			r.oneOf = map[string]bool{}
			for _, v := range p.list(n) {
				r.oneOf[p.value(v, r.at)] = true
			}
		case "min":
			r.min = p.number(n)
		case "max":
			r.max = p.number(n)
		case "total":
			if r.total, r.totals = p.number(n), true; r.total.Sign() < 0 {
				p.fail(n.at(), "expected a number, 0 or more")
			}
		case "from":
			r.from, r.recalls = p.origin(n), true
		case "fields":
			r.fields = p.members(n)
			for _, field := range r.fields {
				r.inherit(field.rule)
			}
		case "any_of":
			p.alternatives(r, n)
		case "open":
			p.needs(n, keys, "fields")
			r.open = p.flag(n)
		case "except", "base":
			if keys.Get("command") == nil && keys.Get("path") == nil {
				p.fail(n.at(), "it goes with path or command")
			}
		case "writes", "read_only", "env", "paths":
			p.needs(n, keys, "command")
		default:
			r.texts = append(r.texts, p.textRule(n, keys))
		}
	}
	switch {
	case len(keys) == 0:
		p.fail(r.at, "the rule is empty; write {any: true} to allow any value")
	case r.min != nil && r.max != nil && r.min.Cmp(r.max) > 0:
		p.fail(r.at, "min is above max")
	}
}

func (p *parser) textRule(n node, keys rawjson.Object) textRule {
	switch n.Name {
	case "pattern":
		return p.regexp(n)
	case "max_length":
		return lengthRule(p.count(n))
	case "path":
		return p.pathRule(n, keys)
	case "url":
		return urlRule(each(p, n, parseURLPattern))
	case "links":
		return linksRule(each(p, n, parseURLPattern))
	case "email":
		return emailRule(each(p, n, parseMailbox))
	}
	return p.commandRule(n, keys)
}

func (p *parser) alternatives(r *rule, n node) {
	values := p.list(n)
	r.anyOf = make([]*rule, len(values))
	for i, v := range values {
		at := source.Element(n.at(), i)
		r.anyOf[i] = p.rule(node{rawjson.Member{Name: at.LastToken(), Value: v}, at.Parent()})
		r.inherit(r.anyOf[i])
	}
}

func (r *rule) inherit(inner *rule) {
	r.totals, r.recalls = r.totals || inner.totals, r.recalls || inner.recalls
}

func (p *parser) needs(n node, keys rawjson.Object, other string) {
	if keys.Get(other) == nil {
		p.fail(n.at(), "it goes with %s", other)
	}
}

// option returns a key that stands beside n, and whether it is there.
func option(n node, keys rawjson.Object, name string) (node, bool) {
	value := keys.Get(name)
	return node{rawjson.Member{Name: name, Value: value}, n.parent}, value != nil
}

func (p *parser) value(v jsontext.Value, at jsontext.Pointer) string {
	key, ok := exact.Key(v)
	if !ok {
		p.fail(at, "a value %w", exact.ErrHuge)
	}
	return key
}
