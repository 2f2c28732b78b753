package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/draft"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/policy"
)

// tables are the declarations of one server.
type tables struct {
	lines map[policy.Kind][]draft.Line
	// known describes the shipped declarations that were used, if any.
	known string
}

type clientName struct {
	kind policy.Kind
	name string
}

// declare drafts each server's declarations. A server gets a prefix only if one of
// its names is also another's, and no name that the config already has ever changes.
func (r *run) declare(added []*addition) {
	taken, wanted := r.declaredNames(), map[clientName]int{}
	for _, a := range added {
		r.draft(a)
		for _, name := range a.clientNames("") {
			wanted[name]++
		}
	}
	var clashing []*addition
	for _, a := range added {
		if slices.ContainsFunc(a.clientNames(""), func(n clientName) bool { return wanted[n] > 1 || taken[n] || r.coveredBefore(n) }) {
			clashing = append(clashing, a)
		} else {
			r.settle(a, taken)
		}
	}
	for _, a := range clashing {
		a.prefix = unique(a.Name, func(name string) bool {
			return slices.ContainsFunc(a.clientNames(name+"_"), func(n clientName) bool { return taken[n] })
		}) + "_"
		r.settle(a, taken)
	}
}

func (r *run) draft(a *addition) {
	drafter := draft.For(a.Name, a.offer)
	a.known, a.lines = drafter.Known(), map[policy.Kind][]draft.Line{}
	for _, kind := range config.NamedKinds {
		for _, entry := range a.offer.Of(kind).All {
			if draft.Declarable(entry.Name) {
				a.lines[kind] = append(a.lines[kind], drafter.Entry(kind, entry))
			} else {
				r.warn(a, "the %s %.80q stays hidden: its name has a * or a hidden character, or is too long", kind, entry.Name)
			}
		}
	}
	a.lines[policy.Resource] = slices.DeleteFunc(drafter.Resources(a.offer), func(l draft.Line) bool { return r.holdsCarried(l.Key) })
	for _, err := range a.offer.Missed {
		r.warn(a, "%v", err)
	}
}

func (r *run) holdsCarried(text string) bool {
	for _, v := range r.vars {
		if len(v.value) >= shortestSecret && strings.Contains(text, v.value) {
			return true
		}
	}
	return false
}

func (r *run) warn(a *addition, format string, args ...any) {
	r.report.Warnings = append(r.report.Warnings, a.Name+": "+r.vars.conceal(fmt.Sprintf(format, args...)))
}

// clientNames returns the names of a server's tools and prompts, were it given this prefix.
func (a *addition) clientNames(prefix string) (names []clientName) {
	for _, kind := range config.NamedKinds {
		for _, line := range a.lines[kind] {
			name, _ := seenAs(kind, prefix, line.Key)
			names = append(names, clientName{kind, name})
		}
	}
	return names
}

// seenAs returns the name that clients see, and the same as a declaration's own if the prefix does not make it.
func seenAs(kind policy.Kind, prefix, key string) (name, own string) {
	if kind == policy.Resource {
		return key, ""
	}
	if own = draft.ClientName(prefix, key); own != "" {
		return own, own
	}
	return prefix + key, ""
}

// settle takes a server's names, and drops a line whose name is taken even so, as a URI may be.
func (r *run) settle(a *addition, taken map[clientName]bool) {
	for _, kind := range config.Kinds {
		var kept []draft.Line
		for _, line := range a.lines[kind] {
			n := clientName{kind: kind}
			if n.name, line.Name = seenAs(kind, a.prefix, line.Key); taken[n] {
				r.warn(a, "the %s %q stays hidden: its name is taken", kind, line.Key)
				continue
			}
			taken[n], kept = pattern.IsLiteral(n.name), append(kept, line)
		}
		a.lines[kind] = kept
	}
}

func (r *run) declaredNames() map[clientName]bool {
	taken := map[clientName]bool{}
	if r.before == nil {
		return taken
	}
	for _, u := range r.before.Upstreams {
		for _, kind := range config.Kinds {
			for key := range u.Declarations(kind).Entries {
				taken[clientName{kind, u.ClientName(kind, key)}] = pattern.IsLiteral(key)
			}
		}
	}
	for name, declared := range r.before.Tools.Entries {
		if declared.Position != config.BuiltIn {
			taken[clientName{policy.Tool, name}] = true
		}
	}
	return taken
}

// coveredBefore reports whether a pattern gives the name to an upstream that is already there.
func (r *run) coveredBefore(n clientName) bool {
	return r.before != nil && slices.ContainsFunc(r.before.Upstreams, func(u *config.Upstream) bool {
		ownName, ok := u.OwnName(n.kind, n.name)
		_, declared := u.Table(n.kind).Lookup(ownName)
		return ok && declared
	})
}
