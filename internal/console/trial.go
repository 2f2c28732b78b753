package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/taskview"
	"github.com/ambit-gate/ambit/internal/trail"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// A trial is what the gate says of a call that is only tried: nothing runs, is spent or is recorded.
type trial struct {
	// Mistake is what is wrong with the form. If it is set, nothing else is.
	Mistake error
	*ambit.Decision
	Verdict trail.Verdict
	Steps   []step
}

func (v *visit) try(person ambit.Caller) *trial {
	if v.Field("tool") == "" {
		return &trial{Mistake: errors.New("name a tool")}
	}
	call := v.Call(policy.Tool, v.Field("tool"))
	for _, u := range v.Config.Upstreams {
		if u.Name == call.Upstream {
			call.Changed = slices.Contains(v.inspections.last(u).changed(), call.Name)
		}
	}
	var err error
	if call.Arguments, err = rawjson.Parse([]byte(cmp.Or(v.Field("arguments"), "{}"))); err != nil {
		return &trial{Mistake: fmt.Errorf("the arguments must be a JSON object: %w", err)}
	}
	caller := person.Through(listed(v.Field("chain"))...)
	if v.Field("scope") != "" {
		// Untrimmed, as indentation matters and so do line numbers.
		rules, err := scope.Load("scope", []byte(v.r.Form.Get("scope")))
		if err != nil {
			return &trial{Mistake: err}
		}
		caller = caller.On(taskview.AsIssued(store.Task{ID: audit.NewID(), Principal: person.Principal, Expires: time.Now().Add(time.Minute)}, rules))
	}
	d := v.Gate.Explain(v.ctx, caller, call)
	record := audit.Record{Decision: audit.Allow, Would: d.Would}
	if !d.Allowed() {
		record.Decision, record.Code = audit.Deny, string(d.Denial.Code)
	}
	return &trial{Decision: d, Verdict: trail.VerdictOf(&audit.Entry{Record: record}), Steps: marked(d.Steps, d.Would)}
}
