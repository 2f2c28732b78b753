package replay

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/internal/terminal"
)

type kind int

const (
	unchanged kind = iota
	carriedOver
	newlyDenied
	newlyAllowed
	notKnown
)

// A change is what became of one attempt. For a call that is newly allowed, the rest says what had denied it.
type change struct {
	kind                         kind
	code, rule, argument, reason string
}

// A Report is what would change.
type Report struct {
	Calls     int `json:"calls"`
	Unchanged int `json:"unchanged"`
	// CarriedOver counts those of the unchanged that were denied for something that the candidate does not decide.
	CarriedOver  int     `json:"carried_over"`
	NewlyDenied  Changes `json:"newly_denied"`
	NewlyAllowed Changes `json:"newly_allowed"`
	Unknown      Changes `json:"unknown"`
}

// Changes are the calls that changed in one way, the largest group first.
type Changes struct {
	Count  int      `json:"count"`
	Groups []*Group `json:"groups"`

	byKey map[groupKey]*Group
}

// A Group is the calls to one tool that changed for one reason.
type Group struct {
	Count    int    `json:"count"`
	Tool     string `json:"tool"`
	Code     string `json:"code"`
	Rule     string `json:"rule,omitempty"`
	Argument string `json:"argument,omitempty"`
	// Example is the id of the group's first record, and Reason is that record's.
	Example string `json:"example"`
	Reason  string `json:"reason,omitempty"`
}

type groupKey struct{ tool, code, rule, argument string }

// maxGroups bounds each kind of change, as callers choose the names. Later ones share one group.
const maxGroups = 1000

func (r *Report) add(e *audit.Entry, c change) {
	r.Calls++
	switch c.kind {
	case newlyDenied:
		r.NewlyDenied.add(e, c)
	case newlyAllowed:
		r.NewlyAllowed.add(e, c)
	case notKnown:
		r.Unknown.add(e, c)
	case carriedOver:
		r.CarriedOver++
		fallthrough
	case unchanged:
		r.Unchanged++
	}
}

func (cs *Changes) add(e *audit.Entry, c change) {
	key := groupKey{e.Tool, c.code, c.rule, c.argument}
	if cs.byKey[key] == nil && len(cs.Groups) >= maxGroups {
		key, c.reason = groupKey{tool: "(others)"}, ""
	}
	g := cs.byKey[key]
	if g == nil {
		if cs.byKey == nil {
			cs.byKey = map[groupKey]*Group{}
		}
		g = &Group{Tool: key.tool, Code: key.code, Rule: key.rule, Argument: key.argument, Example: e.ID, Reason: secret.Scrub(c.reason)}
		cs.byKey[key], cs.Groups = g, append(cs.Groups, g)
	}
	cs.Count++
	g.Count++
}

func (r *Report) sort() {
	for _, cs := range []*Changes{&r.NewlyDenied, &r.NewlyAllowed, &r.Unknown} {
		slices.SortStableFunc(cs.Groups, func(a, b *Group) int { return cmp.Compare(b.Count, a.Count) })
	}
}

// Print writes the report for a person.
func (r *Report) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	section := func(title, heading string, cs *Changes) {
		if cs.Count == 0 {
			return
		}
		fmt.Fprintf(table, "%s\n  CALLS\tTOOL\t%s\tEXAMPLE\tREASON\n", title, heading)
		for _, g := range cs.Groups {
			fmt.Fprintf(table, "  %d", g.Count)
			for _, cell := range []string{g.Tool, g.Code, g.Rule, g.Example, g.Reason} {
				fmt.Fprint(table, "\t", terminal.Safe(cmp.Or(cell, "-")))
			}
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table)
	}
	section("Newly denied", "CODE\tRULE", &r.NewlyDenied)
	section("Newly allowed", "WAS\tRULE", &r.NewlyAllowed)
	section("Unknown", "WHY\tRULE", &r.Unknown)
	fmt.Fprintf(table, "%d replayed: %d unchanged, %d newly denied, %d newly allowed, %d unknown\n",
		r.Calls, r.Unchanged, r.NewlyDenied.Count, r.NewlyAllowed.Count, r.Unknown.Count)
	if r.CarriedOver > 0 {
		fmt.Fprintf(table, "%d of the unchanged stay denied for something that the candidate does not decide, such as a revocation\n", r.CarriedOver)
	}
	return table.Flush()
}
