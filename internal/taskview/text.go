package taskview

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ambit-gate/ambit/internal/phrase"
)

// Rows returns the report as a label and a value for each line.
func (r *Report) Rows() (rows [][]string) {
	add := func(label string, parts ...string) {
		if value := strings.Join(parts, ""); value != "" {
			rows = append(rows, []string{label, value})
		}
	}
	add("task", r.ID)
	add("status", r.Status, after(": ", r.Detail))
	if r.Verified != nil && *r.Verified {
		add("verified", "yes, with key ", r.Key)
	} else if r.Verified != nil {
		add("verified", "NO: do not rely on what follows")
	}
	add("user", r.Principal)
	add("roles", strings.Join(r.Roles, ", "))
	add("chain", strings.Join(r.Chain, " > "))
	add("issued", phrase.Time(r.Issued))
	add("expires", phrase.Time(r.Expires))
	for i, block := range r.Blocks {
		text := after(", agent ", block.Agent)
		if !block.Expires.IsZero() {
			text += ", until " + phrase.Time(block.Expires)
		}
		if block.Proof {
			text += ", signed calls only"
		}
		if block.Scope != nil {
			rules, _ := block.Scope.MarshalJSON()
			text += ", scope " + string(rules)
		}
		add(fmt.Sprint("block ", i+1), cmp.Or(strings.TrimPrefix(text, ", "), "adds nothing"))
	}
	for _, b := range r.Budgets {
		add("spent", b.Spent, " of ", b.Limit, after(" per ", b.Per), ": ", cmp.Or(b.Tool, "any tool"), " ", cmp.Or(b.Argument, "calls"), " (", b.Of, ")")
	}
	return rows
}

func after(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
