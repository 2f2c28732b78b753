package trail

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
)

// A Verdict is the class that an attempt is counted in. The index stores its number.
type Verdict int

// The verdicts. A call that the tool server refused is denied.
const (
	Allowed Verdict = iota + 1
	// Waived is allowed only because of audit mode.
	Waived
	// Asked is put to a person, by Ambit or by the host.
	Asked
	Denied
	// NoCall is an act such as a revocation, or a request about an MCP task.
	NoCall

	verdicts = iota + 1
)

// VerdictOf classes an attempt.
func VerdictOf(e *audit.Entry) Verdict {
	switch {
	case e.Decision == audit.Ask || e.Code == string(ambit.CodeApprovalRequired):
		return Asked
	case e.Denied():
		return Denied
	case !e.IsCall():
		return NoCall
	case len(e.Would) > 0:
		return Waived
	}
	return Allowed
}

// A Filter picks the attempts that match every field that is set, exactly.
type Filter struct {
	Principal, Agent, Tool, Upstream, Task, Code string
	// Rule is one whose denial audit mode held back.
	Rule    string
	Verdict Verdict
}

// everything is the tag that all attempts have.
const everything store.Tag = 0

// tags returns what an attempt must have to match. A rule has one tag for
// everyone and one for each person, so that both are counted ahead.
func (f Filter) tags() (tags []store.Tag) {
	add := func(facet, value string) {
		if value != "" {
			tags = append(tags, store.NewTag(facet, value))
		}
	}
	if f.Rule != "" {
		tags = append(tags, ruleOf(f.Principal, f.Rule).Tag)
	} else {
		add("principal", f.Principal)
	}
	add("agent", f.Agent)
	add("tool", f.Tool)
	add("upstream", f.Upstream)
	add("task", f.Task)
	add("code", f.Code)
	if f.Verdict != 0 {
		add("verdict", strconv.Itoa(int(f.Verdict)))
	}
	if tags == nil {
		return []store.Tag{everything}
	}
	return tags
}

func ruleOf(principal, rule string) store.Member {
	return store.Member{Family: store.NewTag("rules", principal), Tag: store.NewTag("rule", principal, rule)}
}

func chainOf(principal, task, chain string) store.Member {
	return store.Member{Family: store.NewTag("chains", principal, task), Tag: store.NewTag("chain", principal, task, chain)}
}

// chainSeparator is in no agent's id.
const chainSeparator = ","

// RuleOf is the name that a held-back denial is grouped under.
func RuleOf(w audit.Would) string { return cmp.Or(w.Rule, w.Code) }

// tagsOf returns an attempt's tags. It adds those that are listed by name to names, unless that is nil.
func tagsOf(e *audit.Entry, names map[store.Member]string) []store.Tag {
	_, code := e.Verdict()
	tags := append(Filter{Principal: e.Principal, Tool: e.Tool, Upstream: e.Upstream, Task: e.Task, Code: code, Verdict: VerdictOf(e)}.tags(), everything)
	for _, agent := range e.Chain {
		tags = append(tags, Filter{Agent: agent}.tags()...)
	}
	name := func(m store.Member, name string) {
		if tags = append(tags, m.Tag); names != nil {
			names[m] = name
		}
	}
	for _, would := range e.Would {
		name(ruleOf("", RuleOf(would)), RuleOf(would))
		name(ruleOf(e.Principal, RuleOf(would)), RuleOf(would))
	}
	if e.Task != "" && VerdictOf(e) != NoCall {
		chain := strings.Join(e.Chain, chainSeparator)
		name(chainOf(e.Principal, e.Task, chain), chain)
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// matcher returns the test that the index makes, for entries straight from the log.
func (f Filter) matcher() func(*audit.Entry) bool {
	wanted := f.tags()
	return func(e *audit.Entry) bool {
		has := tagsOf(e, nil)
		return (f.Principal == "" || f.Principal == e.Principal) &&
			!slices.ContainsFunc(wanted, func(tag store.Tag) bool { return !slices.Contains(has, tag) })
	}
}
