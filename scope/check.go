package scope

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/rawjson"
)

var errNoHistory = errors.New("the scope needs the task's history to judge this call")

// A judge holds what one check has found so far.
type judge struct {
	locator
	scope   *Scope
	entry   *entry // nil for a call that passes through allow
	history History
	// err is the first error from history.
	err     error
	charges []charge
	depth   int
}

// Check judges a call. h may be nil if the call is not [Scope.Stateful], and is
// the only source of errors. Audit mode makes no difference here.
func (s *Scope) Check(c *Call, h History) (Verdict, error) {
	e, at, admitted := s.admit(c)
	if !admitted {
		message := fmt.Sprintf("The scope does not allow %q.", clip(c.Name))
		return Verdict{Refusal: &Refusal{Code: ToolOutOfScope, Message: message, Rule: s.cite(at)}}, nil
	}
	j := &judge{locator: locator{call: c}, scope: s, entry: e, history: h}
	var verdict Verdict
	var f *fault
	if h == nil && s.Stateful(c) {
		j.err = errNoHistory
	} else {
		verdict, f = j.admitted(e)
	}
	switch {
	case j.err != nil:
		// A caller that overlooks the error still sees a refusal.
		return Verdict{Refusal: &Refusal{Code: ToolOutOfScope, Message: "What the task has done cannot be read.", Rule: s.cite(at)}}, j.err
	case f != nil:
		return Verdict{Refusal: s.refusal(f)}, nil
	}
	verdict.Rule = s.cite(at)
	return verdict, nil
}

// Lists reports whether some arguments would let a call pass, whatever the task has done.
func (s *Scope) Lists(c *Call) bool {
	e, _, admitted := s.admit(c)
	return admitted && (e == nil || e.possible())
}

// Stateful reports whether [Scope.Check] needs a [History] for the call.
func (s *Scope) Stateful(c *Call) bool {
	e, _, admitted := s.admit(c)
	return admitted && (e != nil && e.stateful() || slices.ContainsFunc(s.args, func(m member) bool {
		return (m.rule.totals || m.rule.recalls) && c.Args.Get(m.name) != nil
	}))
}

// admit judges a call by its name alone. It returns the call's entry, if it has
// one, and the place in the scope that decided.
func (s *Scope) admit(c *Call) (e *entry, at jsontext.Pointer, admitted bool) {
	if slices.ContainsFunc(s.deny, c.mayBe) {
		return nil, "/deny", false
	}
	if e := s.entryFor(c); e != nil {
		return e, e.at, true
	}
	if s.allow == nil || s.mode == modeStrict {
		return nil, "/tools", false
	}
	return nil, "/allow", slices.ContainsFunc(s.allow, func(word string) bool {
		if word == c.Name && isCategory(word) {
			// A server cannot join a category by naming a tool after it.
			return word == c.Category
		}
		wanders := c.NotATool && word != "*" && word != c.Name && pattern.Match(word, c.Name) && pattern.HasDotSegment(c.Name)
		return c.Is(word) && !wanders
	})
}

// Is reports whether word is the call's category or action, or matches its name.
func (c *Call) Is(word string) bool {
	return word == c.Category || word == c.Action || pattern.Match(word, c.Name)
}

// mayBe is [Call.Is] for a word that refuses, which another spelling of a URI must not get past.
func (c *Call) mayBe(word string) bool {
	return c.Is(word) || c.NotATool && strings.ContainsAny(word, ":/*") && pattern.MayMean(word, c.Name)
}

func isCategory(word string) bool {
	return slices.Contains([]string{"READ", "WRITE", "EXECUTE", "SEND", "TAG", "GRANT"}, word)
}

// admitted judges the arguments, then the order, then the budgets. e may be nil.
func (j *judge) admitted(e *entry) (Verdict, *fault) {
	if f := j.sharedArguments(); f != nil {
		return Verdict{}, f
	}
	named, unsure := j.protected(e)
	if named != nil {
		return Verdict{}, named
	}
	if e == nil {
		if unsure != nil {
			return Verdict{}, unsure
		}
		spends, f := j.afford(nil)
		return Verdict{Spends: spends}, f
	}
	shared := len(j.charges)
	spends, f := j.attempt(e, e.args, e.asked)
	if f == nil && !e.alwaysAsk {
		f = unsure
	}
	verdict := Verdict{Spends: spends}
	switch {
	case f == nil && e.alwaysAsk:
		verdict.Ask = j.ask(e, "/always_ask", fmt.Sprintf("Every call to %q needs approval.", clip(j.call.Name)))
	case f != nil && e.asked != nil:
		j.charges = j.charges[:shared]
		verdict.Ask = j.ask(e, "/ask", j.scope.refusal(f).Message)
		verdict.Spends, f = j.attempt(e, e.asked, e.args)
	}
	return verdict, f
}

func (j *judge) ask(e *entry, key jsontext.Pointer, reason string) *Ask {
	return &Ask{Entry: e.name, Reason: reason, Rule: j.scope.cite(e.at + key), Approvers: e.approvers}
}

// attempt judges a call by one set of an entry's rules. The totals in the other set count it too.
func (j *judge) attempt(e *entry, rules, other members) ([]Spend, *fault) {
	c := j.call
	f := j.object(rules, c.Args, e.at, func(m rawjson.Member) bool {
		return e.open || slices.Contains(c.Incidental, m.Name) || j.scope.args.find(m.Name) != nil || exact.Equal(m.Value, c.Defaults.Get(m.Name))
	})
	if f == nil {
		f = j.order(e)
	}
	if f != nil {
		return nil, f
	}
	j.tallyOthers(rules, other)
	return j.afford(e)
}

// sharedArguments applies the scope's own args to those that the call carries.
func (j *judge) sharedArguments() *fault {
	rules := j.scope.args
	for _, m := range j.call.Args {
		r := rules.find(m.Name)
		if r == nil {
			if f := rules.lookalike(m.Name); f != nil {
				return f
			}
		} else if f := j.member(r, m.Value); f != nil {
			return f.under(m.Name)
		}
	}
	return nil
}

func (j *judge) order(e *entry) *fault {
	for _, tool := range e.after {
		if done, err := j.history.Succeeded(tool); j.failed(err) || !done {
			why := fmt.Sprintf("%q may be called only after %q has succeeded in this task", clip(j.call.Name), tool)
			return &fault{code: OutOfOrder, why: why, at: e.at + "/after"}
		}
	}
	for _, tool := range e.neverAfter {
		if called, err := j.history.Called(tool); j.failed(err) || called {
			why := fmt.Sprintf("%q may not be called once this task has called %q", clip(j.call.Name), tool)
			return &fault{code: OutOfOrder, why: why, at: e.at + "/never_after"}
		}
	}
	return nil
}

func (j *judge) failed(err error) bool {
	if j.err == nil {
		j.err = err
	}
	return j.err != nil
}

func (s *Scope) refusal(f *fault) *Refusal {
	r := f.refusal()
	r.Rule = s.cite(f.at)
	return r
}

func (f *fault) refusal() *Refusal {
	r := &Refusal{Code: f.code, Message: "The tool " + f.why + "."}
	if r.Code == "" {
		r.Code = ArgumentOutOfScope
	}
	if len(f.names) > 0 {
		r.Argument = clip(f.names[0])
		r.Message = fmt.Sprintf("The argument %q %s.", clip(strings.Join(f.names, ".")), f.why)
	}
	return r
}
