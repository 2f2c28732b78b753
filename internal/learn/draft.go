package learn

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	read    = "READ"
	write   = "WRITE"
	grant   = "GRANT"
	send    = "SEND"
	execute = "EXECUTE"
)

// A draft is the work of writing one scope.
type draft struct {
	*Learner
	body  document
	notes []string
	// links are the sites that the prompt names, or that the runs visited.
	links []string
}

func (d *draft) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

func (d *draft) write() {
	open := d.writeReads()
	held := slices.DeleteFunc(slices.Clone(d.tools), func(t *tool) bool { return !d.isHeld(t) })
	if len(open)+len(held) > 0 {
		d.body.line(0, "tools:", "")
	}
	for _, name := range open {
		d.body.line(1, source.Scalar(name)+": {open: true}", "a low-risk read")
	}
	for _, t := range held {
		d.writeEntry(t)
	}
	if !d.hasResults && len(held) > 0 {
		d.note("No results were recorded, so no value is bound with `from`. Set `audit: {results: true}` before the run; the hook never sees results.")
	}
}

// isHeld reports whether a tool gets an entry with rules.
func (l *Learner) isHeld(t *tool) bool { return t.kind == policy.Tool && !l.isOpen(t.Declaration) }

func (l *Learner) isOpen(declared policy.Declaration) bool {
	return declared.Risk == "low" && l.config.Config.Vocabulary.Category(declared.Action) == read
}

// writeReads opens the low-risk reads: as a category less the riskier ones, if
// those can all be named. Otherwise it returns the tools that need an entry.
func (d *draft) writeReads() (open []string) {
	var allow, deny []string
	whole := true
	for _, item := range d.declaredReads() {
		used := d.byName[item.toolKey] != nil
		switch {
		case d.isOpen(item.Declaration):
			if item.kind == policy.Tool && pattern.IsLiteral(item.name) && d.usesUpstream(item.upstream) {
				open = append(open, item.name)
			}
		case used && item.kind == policy.Tool:
		case item.kind == policy.Tool && d.namesOnly(item.toolKey):
			deny = append(deny, item.name)
		default:
			whole = false
		}
	}
	for _, t := range d.tools {
		switch {
		case whole && d.isOpen(t.Declaration):
		case t.kind == policy.Tool:
			if d.isOpen(t.Declaration) && !slices.Contains(open, t.name) {
				open = append(open, t.name)
			}
		case d.namesOnly(t.toolKey):
			allow = append(allow, t.name)
		default:
			d.note("Left out: the %s %q, since under `allow` its name would stand for more.", t.kind, t.name)
		}
	}
	switch {
	case whole:
		d.body.line(0, "allow: "+flow(texts(append([]string{read}, allow...))), "low-risk reads stay open")
		if len(deny) > 0 {
			d.body.line(0, "deny: "+flow(texts(deny)), "riskier reads, which no run needed")
		}
		return nil
	case len(allow) > 0:
		d.body.line(0, "allow: "+flow(texts(allow)), "the resources and prompts that were used")
	}
	return open
}

func (d *draft) usesUpstream(name string) bool {
	return name != "" && slices.ContainsFunc(d.tools, func(t *tool) bool { return t.upstream == name })
}

// namesOnly reports whether a word under allow or deny would stand for this one thing.
func (d *draft) namesOnly(k toolKey) bool {
	return pattern.IsLiteral(k.name) && !slices.Contains(d.config.Config.Vocabulary.Words(), k.name) &&
		(k.kind == policy.Tool || strings.Contains(k.name, "://") || d.config.Call(policy.Tool, k.name).Declaration == nil)
}

// declaredReads lists every declaration in the READ category, under the name or pattern that clients see.
func (d *draft) declaredReads() (reads []tool) {
	cfg := d.config.Config
	add := func(table *config.Declarations, kind policy.Kind, u *config.Upstream) {
		for _, name := range slices.Sorted(maps.Keys(table.Entries)) {
			t := tool{toolKey: toolKey{kind, name}, Declaration: table.Entries[name].Declaration}
			if u != nil {
				t.name, t.upstream = u.ClientName(kind, name), u.Name
			}
			if cfg.Vocabulary.Category(t.Action) == read {
				reads = append(reads, t)
			}
		}
	}
	add(&cfg.Tools, policy.Tool, nil)
	for _, u := range cfg.Upstreams {
		for _, kind := range config.Kinds {
			add(u.Declarations(kind), kind, u)
		}
	}
	return reads
}

func (d *draft) writeEntry(t *tool) {
	d.body.line(1, source.Scalar(t.name)+":", fmt.Sprintf("%s %s, %s risk; %s", t.Action, t.Target, t.Risk, phrase.Count(len(t.calls), "call")))
	arguments := d.argumentsOf(t)
	if len(arguments) > 0 {
		d.body.line(2, "args:", "")
	}
	var asks rawjson.Object
	for _, a := range arguments {
		d.body.rule(3, a.name, a.rule, a.why)
		if a.asks {
			asks = asks.WithObject(a.name, anything())
		}
	}
	if asks != nil {
		d.body.line(2, "ask: "+flow(asks.JSON()), "a person judges what the log could not show")
		d.note("Some calls to %q will need approval, as their values were redacted or cut. Write a rule for them.", t.name)
	}

	calls, why := t.budget()
	d.body.line(2, fmt.Sprint("max_calls: ", calls), why)
}

func (t *tool) budget() (calls int, why string) {
	perRun := map[*run]int{}
	for _, c := range t.calls {
		perRun[c.run]++
		calls = max(calls, perRun[c.run])
	}
	switch {
	case t.category == read || t.Action == "fetch":
		return 2 * calls, "twice the most in one run, as it changes nothing"
	case t.Risk != "high" && t.Action != "delete":
		return calls + 1, "the most in one run, and one retry"
	}
	return calls, "the most in one run"
}
