package scope

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// An Outline shows a scope's parsed rules to a program that reviews them. Nothing in it may be changed.
type Outline struct {
	Allow, Deny []string
	// Strict is set if Allow is not read.
	Strict bool
	// Args are the rules for every call.
	Args    []Rule
	Entries []*Entry

	scope   *Scope
	byEntry map[*entry]*Entry
}

// An Entry is what a scope says under one key of tools.
type Entry struct {
	Name string
	At   jsontext.Pointer
	Args []Rule
	// Asked is Args with the rules under ask in their place, or nil.
	Asked                        []Rule
	Open, AlwaysAsk, NoCalls     bool
	After, NeverAfter, Approvers []string
}

// Outline returns the scope's rules.
func (s *Scope) Outline() *Outline {
	o := &Outline{Allow: s.allow, Deny: s.deny, Strict: s.mode == modeStrict, Args: s.args.outline(), scope: s, byEntry: map[*entry]*Entry{}}
	for _, e := range s.entries {
		o.byEntry[e] = &Entry{
			Name: e.name, At: e.at, Args: e.args.outline(), Asked: e.asked.outline(),
			Open: e.open, AlwaysAsk: e.alwaysAsk, NoCalls: e.maxCalls != nil && e.maxCalls.Sign() == 0,
			After: e.after, NeverAfter: e.neverAfter, Approvers: e.approvers,
		}
		o.Entries = append(o.Entries, o.byEntry[e])
	}
	return o
}

// EntryFor returns the entry that a call is held to, or nil.
func (o *Outline) EntryFor(c *Call) *Entry { return o.byEntry[o.scope.entryFor(c)] }

// Denies reports whether deny covers the call.
func (o *Outline) Denies(c *Call) bool { return slices.ContainsFunc(o.Deny, c.mayBe) }

// Position returns the file and line of a place in the scope, or "" if they are not known.
func (o *Outline) Position(at jsontext.Pointer) string {
	if o.scope.position == nil {
		return ""
	}
	return o.scope.position(at)
}

// A Rule is all that a scope says of one argument, or of one member of it.
type Rule struct {
	Name string
	rule *rule
}

func (ms members) outline() (rules []Rule) {
	for _, m := range ms {
		rules = append(rules, Rule{m.name, m.rule})
	}
	return rules
}

// At points to the rule within its scope.
func (r Rule) At() jsontext.Pointer { return r.rule.at }

// Optional reports whether the value may be left out.
func (r Rule) Optional() bool { return r.rule.mayBeMissing() }

// Fields returns the rules for an object's members, and whether no other member passes.
func (r Rule) Fields() (rules []Rule, closed bool) {
	return r.rule.fields.outline(), r.rule.fields != nil && !r.rule.open
}

// An Origin is where a from rule takes its values.
type Origin struct {
	At         jsontext.Pointer
	Tool, Path string
}

// Origins lists the rule's from rules, at any depth.
func (r Rule) Origins() (origins []Origin) {
	if o := r.rule.from; o != nil {
		origins = append(origins, Origin{o.at, o.tool, o.path})
	}
	for _, field := range r.rule.fields.outline() {
		origins = append(origins, field.Origins()...)
	}
	for _, alternative := range r.rule.anyOf {
		origins = append(origins, Rule{rule: alternative}.Origins()...)
	}
	return origins
}
