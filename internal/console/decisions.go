package console

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/internal/trail"
)

const (
	pageSize = 50
	// maxSuggestions bounds what a filter offers as the person types.
	maxSuggestions = 200
)

// A verdictName has the word for a verdict in addresses and styles, and the one that people read.
type verdictName struct{ Key, Label string }

var verdictNames = []verdictName{
	{"", "Any"},
	trail.Allowed: {"allowed", "Allowed"},
	trail.Waived:  {"waived", "Would deny"},
	trail.Asked:   {"asked", "Asked"},
	trail.Denied:  {"denied", "Denied"},
	trail.NoCall:  {"admin", "No call"},
}

type decisionsPage struct {
	Filters  []filterField
	Verdicts []verdictName
	// Pinned are the filters that have no field, as they come from a link.
	Pinned   []filterField
	Filtered bool
	Plot     plot
	Entries  []*audit.Entry
	// Older is the next page. Reached is set if the search stopped there before it had a full one.
	Older   string
	Reached time.Time
}

type filterField struct {
	Name, Label, Value string
	Suggestions        []string
}

func showDecisions(v *visit) error {
	f, before, err := v.search()
	if err != nil {
		return err
	}
	p := decisionsPage{Verdicts: verdictNames, Filtered: f != trail.Filter{} && (v.Admin || f != trail.Filter{Principal: f.Principal})}
	behind := v.refresh()
	var next store.Cursor
	var both errgroup.Group
	both.Go(func() (err error) {
		if behind && before == (store.Cursor{}) {
			p.Entries, next, err = v.index.Newest(v.ctx, f, pageSize)
		} else {
			p.Entries, next, err = v.index.Search(v.ctx, f, before, pageSize)
		}
		return err
	})
	both.Go(func() (err error) {
		p.Plot, err = v.plot(f)
		return err
	})
	if err := both.Wait(); err != nil {
		return err
	}
	if next != (store.Cursor{}) {
		if p.Older = v.before(next); len(p.Entries) < pageSize {
			p.Reached = time.UnixMicro(next.At)
		}
	}
	p.Filters = v.filterFields(p.Entries)
	for _, field := range []filterField{{Name: "task", Label: "Task", Value: f.Task}, {Name: "rule", Label: "Rule", Value: f.Rule}} {
		if field.Value != "" {
			p.Pinned = append(p.Pinned, field)
		}
	}
	return v.show("decisions", "Decisions", p)
}

// search reads what the address asks for, within what the person may see.
func (v *visit) search() (f trail.Filter, before store.Cursor, err error) {
	verdict := slices.IndexFunc(verdictNames, func(n verdictName) bool { return n.Key == v.Field("verdict") })
	if verdict < 0 {
		return f, before, problem{http.StatusBadRequest, "The verdict in this address is not one that the console knows."}
	}
	if place := v.Field("before"); place != "" {
		if _, err := fmt.Sscanf(place, "%d.%d.%s", &before.At, &before.Seq, &before.Log); err != nil ||
			before.Seq > math.MaxInt64 || terminal.Safe(before.Log) != before.Log {
			return f, before, problem{http.StatusBadRequest, "This address does not name a place in the log."}
		}
	}
	return trail.Filter{
		Principal: v.whose(), Agent: v.Field("agent"), Tool: v.Field("tool"), Upstream: v.Field("upstream"),
		Task: v.Field("task"), Code: v.Field("code"), Rule: v.Field("rule"), Verdict: trail.Verdict(verdict),
	}, before, nil
}

// before is the address of this search from a place on.
func (v *visit) before(c store.Cursor) string {
	return v.With("before", fmt.Sprintf("%d.%d.%s", c.At, c.Seq, cmp.Or(c.Log, "0")))
}

// refresh brings the index up to date, or reports that it is behind and says so on the page.
func (v *visit) refresh() (behind bool) {
	// On a busy gateway the index is always a moment behind, which is no news.
	const noticeable = 2000
	switch progress := v.index.Refresh(v.ctx); {
	case progress.Err != nil:
		v.Notices = append(v.Notices, "The audit log cannot be indexed, so older calls and counts may be missing. The gateway's log says why.")
	case progress.Behind > noticeable:
		v.Notices = append(v.Notices, fmt.Sprintf("Indexing the audit log: %d%% done. Until it ends, counts are low and some older calls are missing.", progress.Percent))
	case progress.Behind == 0:
		return false
	}
	return true
}

// filterFields suggests what the page shows, and to an administrator also what the config names.
func (v *visit) filterFields(entries []*audit.Entry) []filterField {
	seen := map[string][]string{}
	for _, e := range entries {
		_, code := e.Verdict()
		for name, values := range map[string][]string{"person": {e.Principal}, "agent": e.Chain, "tool": {e.Tool}, "upstream": {e.Upstream}, "code": {code}} {
			seen[name] = append(seen[name], values...)
		}
	}
	names := []string{"agent", "tool", "upstream", "code"}
	if v.Admin {
		names = slices.Insert(names, 0, "person")
		seen["person"] = slices.AppendSeq(seen["person"], maps.Keys(v.Config.Principals))
		seen["agent"] = slices.AppendSeq(seen["agent"], maps.Keys(v.Config.Agents))
		for _, u := range v.Config.Upstreams {
			seen["upstream"] = append(seen["upstream"], u.Name)
		}
	}
	fields := make([]filterField, len(names))
	for i, name := range names {
		fields[i] = filterField{name, strings.ToUpper(name[:1]) + name[1:], v.Field(name), suggestions(seen[name])}
	}
	return fields
}

func suggestions(values []string) []string {
	slices.Sort(values)
	values = slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
	return values[:min(len(values), maxSuggestions)]
}
