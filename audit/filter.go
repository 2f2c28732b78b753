package audit

import (
	"slices"
	"time"

	"github.com/ambit-gate/ambit/internal/pattern"
)

// A Filter chooses attempts. Every field that is set must hold; the zero Filter keeps all.
type Filter struct {
	Since                    time.Time
	Principal, Task, Session string
	// Agent may be any hop of the chain.
	Agent string
	// Tool is a name, in which * stands for any run of characters.
	Tool string
	// Denied keeps the attempts for which [Entry.Denied] is true.
	Denied bool
}

// Keeps reports whether e passes the filter.
func (f *Filter) Keeps(e *Entry) bool {
	return !e.Time.Before(f.Since) &&
		(f.Principal == "" || f.Principal == e.Principal) &&
		(f.Task == "" || f.Task == e.Task) &&
		(f.Session == "" || f.Session == e.Session) &&
		(f.Agent == "" || slices.Contains(e.Chain, f.Agent)) &&
		(f.Tool == "" || pattern.Match(f.Tool, e.Tool)) &&
		(!f.Denied || e.Denied())
}
