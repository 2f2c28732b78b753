package pins

import (
	"fmt"
	"io"
	"strings"

	"github.com/ambit-gate/ambit/internal/terminal"
)

// Print writes the review for a person.
func (r *Review) Print(w io.Writer) error {
	var out terminal.Lines
	counts, accepted := map[Status]int{}, 0
	for _, it := range r.Items {
		label := string(it.Status)
		if it.Accepted {
			label, accepted = "accepted", accepted+1
		} else if counts[it.Status]++; it.Status == Same || it.Status == Unpinned && !it.named {
			continue
		}
		where := "upstream " + it.Upstream
		if it.Declared != nil {
			where += ", " + it.Declared.Position
		}
		out.Add("%s: %s %s (%s)", label, it.Kind, it.Name, where)
		if it.TextMissing {
			out.Add("  The approved text is not in the state directory, so here is all that the server says now.")
		}
		for _, line := range it.Diff {
			out.Add("  %s", line)
		}
		if advice := it.advice(); advice != "" {
			out.Add("  %s", advice)
		}
		out.Add("")
	}
	for _, warning := range r.Warnings {
		out.Add("warning: %s", warning)
	}
	var parts []string
	if accepted > 0 {
		parts = append(parts, fmt.Sprint(accepted, " accepted"))
	}
	for _, status := range []Status{Changed, New, Gone, Unpinned} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status))
		}
	}
	out.Add("%s.", strings.Join(append(parts, fmt.Sprint(counts[Same], " as pinned")), ", "))
	if counts[Changed] > 0 {
		out.Add("What changed is hidden and denied until you approve it: ambit pin --accept [NAME...]")
	}
	if counts[New] > 0 && r.Differs() {
		out.Add("What is new is hidden and denied until you declare it, or accept its draft by name: ambit pin --accept NAME")
	}
	return out.Print(w)
}

func (it *Item) advice() string {
	switch {
	case it.Draft != "" && it.Accepted:
		return "Declared as: " + it.Draft
	case it.Draft != "":
		return "Draft: " + it.Draft
	case it.Status == New:
		return "Its name has a * or a hidden character, or is too long, so it stays hidden."
	case it.Status == Gone:
		return "The server no longer lists it. Remove its declaration if that is for good."
	}
	return ""
}
