package learn

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/audit"
)

// Good runs never meet these keys of a scope, or of its entries, and so cannot teach them.
var (
	scopeGuards = []string{"protect", "deny", "args", "on_deny"}
	entryGuards = []string{"ask", "always_ask", "after", "never_after"}
)

// noteGuards reads the scope that a task was started with.
func (l *Learner) noteGuards(e *audit.Entry) {
	if e.Method != "task/new" || len(l.guards) >= maxCalls {
		return
	}
	written := e.Arguments.Object("scope")
	found := slices.DeleteFunc(slices.Clone(scopeGuards), func(key string) bool { return written.Get(key) == nil })
	for _, entry := range written.Object("tools") {
		for _, m := range entry.Object() {
			if slices.Contains(entryGuards, m.Name) && !slices.Contains(found, m.Name) {
				found = append(found, m.Name)
			}
		}
	}
	if len(found) > 0 {
		l.guards[e.Task] = found
	}
}

func (l *Learner) guardNotes() []string {
	var keys []string
	for run := range l.runs {
		keys = append(keys, l.guards[run.task]...)
	}
	if len(keys) == 0 {
		return nil
	}
	slices.Sort(keys)
	return []string{"Not kept from the scope that the runs were under: `" + strings.Join(slices.Compact(keys), "`, `") + "`. Copy over what should still hold."}
}
