package auditview

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/terminal"
)

// A printer writes one attempt on one line.
type printer func(*audit.Entry) error

// jsonLines prints each attempt as a JSON object.
func jsonLines(w io.Writer) printer {
	return func(e *audit.Entry) error {
		line, err := e.MarshalJSON()
		if err == nil {
			_, err = w.Write(append(terminal.SafeJSON(line), '\n'))
		}
		return err
	}
}

const (
	maxCell     = 48
	maxLastCell = 120
)

var heading = []string{"TIME", "ID", "WHO", "TOOL", "OUTCOME", "DETAIL"}

// newTable prints attempts in columns that fit the sample, and widen for later rows.
func newTable(w io.Writer, sample []*audit.Entry) printer {
	t := table{w: w, widths: make([]int, len(heading))}
	t.fit(heading)
	for _, e := range sample {
		t.fit(cells(e))
	}
	started := false
	return func(e *audit.Entry) error {
		row := cells(e)
		if t.fit(row); !started {
			started = true
			if err := t.print(heading); err != nil {
				return err
			}
		}
		return t.print(row)
	}
}

type table struct {
	w      io.Writer
	widths []int
}

func (t *table) fit(row []string) {
	for i, cell := range row {
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cell))
	}
}

func (t *table) print(row []string) error {
	var line strings.Builder
	for i, cell := range row {
		fmt.Fprintf(&line, "%-*s  ", t.widths[i], cell)
	}
	_, err := fmt.Fprintln(t.w, strings.TrimRight(line.String(), " "))
	return err
}

func cells(e *audit.Entry) []string {
	who := strings.Join(append([]string{cmp.Or(e.Principal, "-")}, e.Chain...), " > ")
	outcome := e.Outcome.Status
	if outcome == audit.StatusUnknown {
		// That it was let through is all the log knows, as with every call through the hook.
		outcome = map[string]string{audit.Allow: "allowed", audit.Ask: "asked"}[e.Decision]
	}
	return []string{
		e.Time.Local().Format(time.DateTime), cell(e.ID, maxCell), cell(who, maxCell),
		cell(cmp.Or(e.Tool, e.Method), maxCell), cell(outcome, maxCell), cell(detail(e), maxLastCell),
	}
}

func detail(e *audit.Entry) string {
	var parts []string
	if layer, code := e.Verdict(); code != "" {
		parts = append(parts, layer+"/"+code)
	}
	if len(e.Would) > 0 {
		parts = append(parts, "would deny: "+e.Would[0].Layer+"/"+e.Would[0].Code)
	}
	if e.Decision == audit.Deny && e.Rule != "" {
		parts = append(parts, "("+e.Rule+")")
	}
	if len(e.Arguments) > 0 {
		parts = append(parts, string(e.Arguments.JSON()))
	} else if why := cmp.Or(e.Outcome.Detail, e.Reason); why != "" {
		parts = append(parts, why)
	}
	return strings.Join(parts, " ")
}

func cell(text string, limit int) string { return phrase.Clip(limit, terminal.Safe(text)) }
