// Package learn drafts a scope from recorded good runs.
//
// It goes by what any call shows: a value's shape, the word that its name ends
// in, where it came from, and the tool's declaration and schema. What it cannot
// place it pins, so a wrong guess denies rather than allows.
package learn

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// Limits on what one scope is learned from.
const (
	maxCalls = 100_000
	maxBytes = 128 << 20
)

// A Learner gathers runs, and writes the scope that they suggest.
type Learner struct {
	// Prompt is the task in the user's own words, if they are known. It is never copied into the scope.
	Prompt string
	// Schemas holds the input schema of each tool that one is known for.
	Schemas map[string]rawjson.Object

	config *app.Snapshot
	runs   map[runKey]*run
	batch  int
	tools  []*tool
	byName map[toolKey]*tool
	fields map[fieldKey]*field
	// guards holds, by task, the keys of its scope that a draft does not keep.
	guards map[string][]string
	// leftOut counts the calls that teach nothing, by the reason.
	leftOut     map[string]int
	calls, size int
	hasResults  bool
}

// A run is one task or, where there was none, one session.
type runKey struct {
	batch                    int
	principal, task, session string
}

type toolKey struct {
	kind policy.Kind
	name string
}

// A tool is also a resource or a prompt.
type tool struct {
	toolKey
	ambit.Declaration
	category, upstream string
	calls              []*call
}

// isDrastic reports whether the tool destroys, grants or runs something, so that every value matters.
func (t *tool) isDrastic() bool {
	return t.Action == "delete" || t.category == grant || t.category == execute
}

type call struct {
	ambit.Call
	tool *tool
	run  *run
	// place orders the calls.
	place    int
	redacted []string
	// current is the record that the call updates, as an earlier result showed it.
	current rawjson.Object
}

// New returns a learner that reads tools' declarations from a config.
func New(config *app.Snapshot) *Learner {
	return &Learner{
		config: config, Schemas: map[string]rawjson.Object{},
		runs: map[runKey]*run{}, byName: map[toolKey]*tool{}, fields: map[fieldKey]*field{}, leftOut: map[string]int{},
		guards: map[string][]string{},
	}
}

// Read takes the attempts of one log that pass the filter. No run goes on from one log into the next.
func (l *Learner) Read(log iter.Seq2[*audit.Entry, error], filter audit.Filter) error {
	l.batch++
	for e, err := range log {
		if err == nil && filter.Keeps(e) {
			err = l.Add(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Add takes the next attempt, in the order of the log.
func (l *Learner) Add(e *audit.Entry) error {
	if !e.IsCall() {
		l.noteGuards(e)
		return nil
	}
	c := &call{Call: l.config.Recorded(&e.Record), redacted: e.Redacted, place: l.calls}
	if why := teachesNothing(e, c); why != "" {
		l.leftOut[why]++
		return nil
	}
	l.calls, l.size = l.calls+1, l.size+e.Arguments.Size()+len(e.Outcome.Result)
	if l.calls > maxCalls || l.size > maxBytes {
		return fmt.Errorf("that is more than %d calls or %d MiB: choose the good runs with --task, --session or --since", maxCalls, maxBytes>>20)
	}
	c.tool, c.run = l.toolOf(c), l.runOf(e)
	c.current = c.run.recordUpdatedBy(c)
	if c.run.last == nil || !e.Continues(c.run.last) {
		c.tool.calls = append(c.tool.calls, c)
	}
	c.run.last = e
	if e.Outcome.Status == audit.StatusOK && e.Outcome.Result != nil && c.tool.kind == policy.Tool {
		l.hasResults = true
		l.index(c, e.Outcome.Result)
	}
	return nil
}

func teachesNothing(e *audit.Entry, c *call) (why string) {
	hiddenName := func(m rawjson.Member) bool { return secret.Masked(m.Name) }
	switch {
	case e.Denied():
		return "denied"
	case e.Decision == audit.Ask:
		return "left to the host's prompt, whose answer is not recorded"
	case c.Declaration == nil:
		return "for a tool that the config does not declare"
	case strings.Contains(e.Tool, "*"):
		return "for a name with * in it, which a scope would read as a pattern"
	case slices.Contains(e.Altered, "tool") || slices.Contains(e.Altered, "arguments") || slices.ContainsFunc(e.Arguments, hiddenName):
		return "recorded with a name redacted or cut"
	}
	return ""
}

func (l *Learner) toolOf(c *call) *tool {
	key := toolKey{cmp.Or(c.Kind, policy.Tool), c.Name}
	if l.byName[key] == nil {
		t := &tool{toolKey: key, Declaration: *c.Declaration, upstream: c.Upstream}
		t.category = l.config.Config.Vocabulary.Category(t.Action)
		l.byName[key], l.tools = t, append(l.tools, t)
	}
	return l.byName[key]
}

func (l *Learner) runOf(e *audit.Entry) *run {
	key := runKey{batch: l.batch, principal: e.Principal, task: e.Task}
	if e.Task == "" {
		key.session = e.Session
	}
	if l.runs[key] == nil {
		l.runs[key] = newRun()
	}
	return l.runs[key]
}

// Scope returns the scope as YAML, and what its reader should know first. The notes are in its heading too.
func (l *Learner) Scope() (yaml []byte, notes []string, err error) {
	if l.calls == 0 {
		return nil, l.leftOutNotes(), errors.New("there is no allowed call to learn from")
	}
	d := &draft{Learner: l, links: l.knownLinks()}
	d.write()
	notes = slices.Concat(l.leftOutNotes(), l.guardNotes(), d.notes)

	var out document
	out.line(0, "", fmt.Sprintf("Learned from %s in %s. Read it before you enforce it: it knows only what was recorded.",
		phrase.Count(l.calls, "call"), phrase.Count(len(l.runs), "run")))
	for _, note := range notes {
		out.line(0, "", note)
	}
	out.Write(d.body.Bytes())
	if _, err := scope.Load("the learned scope", out.Bytes()); err != nil {
		return nil, notes, fmt.Errorf("these runs do not fit in a scope; choose fewer: %w", err)
	}
	return out.Bytes(), notes, nil
}

func (l *Learner) leftOutNotes() (notes []string) {
	for _, why := range slices.Sorted(maps.Keys(l.leftOut)) {
		notes = append(notes, fmt.Sprintf("Left out: %s %s.", phrase.Count(l.leftOut[why], "call"), why))
	}
	return notes
}
