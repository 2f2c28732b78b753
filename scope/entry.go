package scope

import (
	"math/big"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/grammar"
)

// An entry is what a scope says of one tool, or of the tools that match a pattern.
type entry struct {
	name string
	at   jsontext.Pointer

	args members
	open bool

	maxCalls          *big.Rat
	per               time.Duration
	after, neverAfter []string

	// asked is args with the rules under ask in their place, or nil.
	asked     members
	alwaysAsk bool
	approvers []string
}

func (p *parser) entry(n node) *entry {
	e := &entry{name: n.Name, at: n.at()}
	if n.Value.Kind() == 'n' {
		return e
	}
	for _, m := range p.known(p.object(n), e.at, grammar.Entry) {
		n := node{m, e.at}
		switch m.Name {
		case "args":
			e.args = p.members(n)
		case "open":
			e.open = p.flag(n)
		case "max_calls":
			e.maxCalls = big.NewRat(p.count(n), 1)
		case "per":
			e.per = p.duration(n)
		case "after":
			e.after = p.texts(n)
		case "never_after":
			e.neverAfter = p.texts(n)
		case "ask":
			if n.Value.Kind() == 't' {
				p.fail(n.at(), "expected rules for arguments (did you mean \"always_ask\"?)")
			}
			e.asked = p.members(n)
		case "always_ask":
			e.alwaysAsk = p.flag(n)
		case "approvers":
			if e.approvers = p.texts(n); len(e.approvers) == 0 {
				p.fail(n.at(), "expected at least one role; leave it out to ask the principal")
			}
		}
	}
	if e.asked != nil {
		for _, m := range e.args {
			if e.asked.find(m.name) == nil {
				e.asked = append(e.asked, m)
			}
		}
	}
	if e.per != 0 && !e.counts() {
		p.fail(e.at+"/per", "there is no max_calls or total for it to apply to")
	}
	return e
}

// counts reports whether calls spend from the entry's counters.
func (e *entry) counts() bool {
	totals := func(m member) bool { return m.rule.totals }
	return e.maxCalls != nil || slices.ContainsFunc(e.args, totals) || slices.ContainsFunc(e.asked, totals)
}

func (e *entry) stateful() bool {
	recalls := func(m member) bool { return m.rule.recalls }
	return e.counts() || len(e.after)+len(e.neverAfter) > 0 ||
		slices.ContainsFunc(e.args, recalls) || slices.ContainsFunc(e.asked, recalls)
}

// possible reports whether some call could pass.
func (e *entry) possible() bool {
	return (e.maxCalls == nil || e.maxCalls.Sign() > 0) && (e.args.possible() || e.asked != nil && e.asked.possible())
}

// entryFor returns the entry that a call is held to, or nil.
func (s *Scope) entryFor(c *Call) *entry {
	if c.NotATool {
		return nil
	}
	if s.patterns != nil {
		e, _ := s.patterns.Lookup(c.Name)
		return e
	}
	for _, e := range s.entries {
		if e.name == c.Name {
			return e
		}
	}
	return nil
}
