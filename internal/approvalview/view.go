// Package approvalview writes a request for approval as a person must see it before they decide.
package approvalview

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/state"
)

// AsItStands returns an approval with its status now. The store keeps the last status of one that has run out.
func AsItStands(a state.Approval) state.Approval {
	if (a.Status == state.Pending || a.Status == state.Allowed) && !time.Now().Before(a.Expires) {
		a.Status = "expired"
	}
	return a
}

// Text returns a line that says where an approval stands, and then its [Call].
func Text(a *state.Approval) string {
	line := fmt.Sprintf("%s  %s", a.ID, a.Status)
	if a.DecidedBy != "" {
		line += ", decided by " + a.DecidedBy
	}
	if a.Status == state.Pending {
		line += ", waits for " + Deciders(a)
	}
	if a.Status == state.Pending || a.Status == state.Allowed {
		line += fmt.Sprintf(", %v left", time.Until(a.Expires).Round(time.Second))
	}
	return terminal.Safe(line) + "\n" + Call(a) + "\n"
}

// Deciders says who may answer.
func Deciders(a *state.Approval) string {
	if len(a.Approvers) == 0 {
		return a.Principal
	}
	return "someone else with the role " + strings.Join(a.Approvers, " or ")
}

// Call returns who asks for what, and the arguments, whole. No character in it is
// hidden, and only Ambit starts a line. Every line is indented, so that a reader
// of Markdown shows it as it is.
func Call(a *state.Approval) string {
	var out strings.Builder
	for _, field := range [][2]string{
		{"Tool", a.Tool}, {"For", a.Principal}, {"Through", cmp.Or(strings.Join(a.Chain, " > "), "no agent")}, {"Task", a.Task}, {"Why", a.Reason},
	} {
		if field[1] != "" {
			fmt.Fprintf(&out, "    %-10s %s\n", field[0], terminal.Safe(field[1]))
		}
	}
	arguments := a.Arguments.Clone()
	// If it cannot be indented it stays as it came, on one line.
	_ = arguments.Indent(jsontext.WithIndent("  "))
	out.WriteString("    Arguments\n")
	for line := range strings.Lines(string(terminal.SafeJSON(arguments))) {
		fmt.Fprintf(&out, "    %s\n", strings.TrimSuffix(line, "\n"))
	}
	return out.String()
}
