package scope

import (
	"math/big"
	"slices"
	"time"
)

// A Limit is one max_calls or total of a scope.
type Limit struct {
	// Counter and Per are those of the [Spend] that counts towards it.
	Counter string
	Per     time.Duration
	Most    *big.Rat
	// Tool is the entry's name, or empty for a rule on every call. Argument is empty for max_calls.
	Tool, Argument string
}

// Limits lists the scope's budgets. Where approval raises a total, it gives the one that needs none.
func (s *Scope) Limits() (limits []Limit) {
	var totals func(e *entry, r *rule)
	under := func(e *entry, rules members) {
		for _, m := range rules {
			totals(e, m.rule)
		}
	}
	totals = func(e *entry, r *rule) {
		if r.total != nil {
			spend, argument := charge{rule: r}.spend(e)
			limit := Limit{Counter: spend.Counter, Per: spend.Per, Most: r.total, Argument: argument}
			if e != nil {
				limit.Tool = e.name
			}
			if !slices.ContainsFunc(limits, func(l Limit) bool { return l.Counter == limit.Counter }) {
				limits = append(limits, limit)
			}
		}
		under(e, r.fields)
		for _, alternative := range r.anyOf {
			totals(e, alternative)
		}
	}
	under(nil, s.args)
	for _, e := range s.entries {
		if e.maxCalls != nil {
			limits = append(limits, Limit{Counter: counter(e.at + "/max_calls"), Per: e.per, Most: e.maxCalls, Tool: e.name})
		}
		under(e, e.args)
		under(e, e.asked)
	}
	return limits
}
