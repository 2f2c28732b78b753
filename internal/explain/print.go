package explain

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/ambit-gate/ambit/internal/terminal"
)

// Print writes the answer for a person.
func (a *Answer) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = terminal.Safe(cell)
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	who := strings.Join(append([]string{cmp.Or(a.Principal, "(nobody)")}, a.Chain...), " > ")
	row(fmt.Sprintf("%s uses %s %s", who, a.Kind, a.Name))
	if d := a.Declaration; d != nil {
		row(fmt.Sprintf("It is declared as %s (%s) on %s, at %s risk: %s", d.Action, d.Category, d.Target, d.Risk, d.Position))
	}
	row()
	for _, step := range a.Steps {
		outcome := "DENY"
		if step.Passed {
			outcome = "pass"
		}
		row("  "+outcome, step.Layer, step.Subject, strings.TrimSuffix(step.Rule+": "+step.Detail, ": "))
	}
	row()
	if a.Allowed {
		row("Allowed.")
	} else {
		row(fmt.Sprintf("Denied at %s (%s). The model is told: %s", a.Layer, a.Code, a.Message))
	}
	for _, hint := range a.Hints {
		row("Note: " + hint)
	}
	if len(a.Unchecked) > 0 {
		row("Not checked: " + strings.Join(a.Unchecked, "; ") + ".")
	}
	return table.Flush()
}
