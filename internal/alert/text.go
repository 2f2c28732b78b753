package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/terminal"
)

// maxLines is how many alerts the text spells out. The fields beside it hold them all.
const maxLines = 12

// textOf is a post as Slack shows it: what waits for a person first.
func textOf(alerts []*alert, omitted int) string {
	order := []string{config.EventApprovalPending, config.EventToolChanged, config.EventOutOfScope}
	var lines []string
	for i, a := range slices.SortedStableFunc(slices.Values(alerts), func(a, b *alert) int {
		return cmp.Compare(slices.Index(order, a.Type), slices.Index(order, b.Type))
	}) {
		if i < maxLines {
			lines = append(lines, a.line())
		} else {
			omitted += a.Count
		}
	}
	if omitted > 0 {
		lines = append(lines, fmt.Sprintf("And %d more, which are in the audit log.", omitted))
	}
	return strings.Join(lines, "\n")
}

func (a *alert) line() string {
	who := quoted(a.Principal)
	if len(a.Chain) > 0 {
		who = quoted(a.Chain[len(a.Chain)-1]) + " for " + who
	}
	var line string
	switch a.Type {
	case config.EventApprovalPending:
		line = fmt.Sprintf("Approval needed: %s asks to use %s.", who, quoted(a.Tool))
		if len(a.Approvers) > 0 {
			line += " It takes the role " + quoted(strings.Join(a.Approvers, " or ")) + "."
		}
		line += " See it with `ambit approvals show " + a.Approval + "`"
		if a.URL != "" {
			return line + " or at " + a.URL
		}
		return line + "."
	case config.EventToolChanged:
		return fmt.Sprintf("Tool changed: %s of %s no longer matches its pin, and is blocked. Review it with `ambit pin`.", quoted(a.Tool), quoted(a.Upstream))
	}
	verdict := "was denied"
	if !a.Blocked {
		verdict = "would have been denied"
	}
	line = fmt.Sprintf("Out of scope (OWASP LLM06, excessive agency): %s %s %s", who, verdict, quoted(a.Tool))
	if a.Count > 1 {
		line += fmt.Sprintf(" %d times", a.Count)
	}
	line += ": " + a.Code
	if a.Argument != "" {
		line += ", in " + quoted(a.Argument)
	}
	return strings.TrimSpace(line + ". " + a.URL)
}

// quoted sets a name that others chose as code. Even there chat services find
// mentions, links and emoji, so the characters that make those are defanged.
func quoted(name string) string {
	var out strings.Builder
	out.WriteByte('`')
	for _, r := range terminal.Safe(name) {
		switch r {
		case '&':
			out.WriteString("&amp;")
		case '<':
			out.WriteString("&lt;")
		case '>':
			out.WriteString("&gt;")
		case '`':
			out.WriteByte('\'')
		case '.', '。', '．', '｡', ':', '@', '#':
			fmt.Fprintf(&out, "[%c]", r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteByte('`')
	return out.String()
}
