package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/label"
	"github.com/ambit-gate/ambit/internal/trail"
)

// A step is one line of a decision's account.
type step struct {
	audit.Step
	// Mark is a verdict's key.
	Mark string
}

type decisionPage struct {
	*audit.Entry
	Steps []step
}

func showDecision(v *visit) error {
	v.refresh()
	e, err := v.index.Entry(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	if !v.sees(e.Principal) {
		return errNotFound
	}
	if !v.Admin {
		withoutOperatorsDetail(e)
	}
	return v.show("decision", "Decision "+e.ID, decisionPage{e, stepsOf(e)})
}

// withoutOperatorsDetail drops the text of errors, which can name internal addresses or quote a server's output.
func withoutOperatorsDetail(e *audit.Entry) {
	e.Outcome.Detail = ""
	if strings.HasSuffix(e.Code, "-unavailable") {
		e.Reason = "Something that the gate depends on was unavailable."
	}
	for i := range e.Steps {
		if e.Steps[i].Detail != e.Reason {
			e.Steps[i].Detail = ""
		}
	}
	for i := range e.Would {
		if strings.HasSuffix(e.Would[i].Code, "-unavailable") {
			e.Would[i].Reason = ""
		}
	}
}

// stepsOf returns each layer and hop that a call met. The log spells them out
// only for a denial: a call that was allowed passed them all.
func stepsOf(e *audit.Entry) []step {
	if trail.VerdictOf(e) == trail.NoCall {
		return nil
	}
	recorded := e.Steps
	if len(recorded) == 0 && e.Decision == audit.Allow {
		toolGate := string(ambit.ToolGate)
		recorded = []audit.Step{{Layer: toolGate, Subject: label.Ceiling, Passed: true}}
		for _, agent := range e.Chain {
			s := audit.Step{Layer: toolGate, Subject: label.Agent(agent), Passed: true}
			if i := slices.IndexFunc(e.Would, func(w audit.Would) bool { return w.Layer == toolGate && w.Agent == agent }); i >= 0 {
				s.Rule, s.Detail = e.Would[i].Rule, e.Would[i].Reason
			}
			recorded = append(recorded, s)
		}
		passed := len(recorded)
		for _, w := range e.Would {
			if w.Layer != toolGate {
				recorded = append(recorded, audit.Step{Layer: w.Layer, Subject: "scope in audit mode", Passed: true, Rule: w.Rule, Detail: w.Reason})
			}
		}
		if len(recorded) == passed {
			recorded = append(recorded, audit.Step{Layer: string(ambit.TaskGate), Subject: "every scope that applies", Passed: true})
		}
	}
	if e.Outcome.Status == audit.StatusRefused {
		recorded = append(recorded, audit.Step{Layer: e.Outcome.Layer, Subject: cmp.Or(e.Upstream, "the tool server"), Detail: e.Outcome.Detail})
	}
	return marked(recorded, e.Would)
}

func marked(recorded []audit.Step, would []audit.Would) []step {
	steps := make([]step, len(recorded))
	for i, s := range recorded {
		verdict := trail.Allowed
		switch {
		case !s.Passed && s.Subject == label.Approval:
			verdict = trail.Asked
		case !s.Passed:
			verdict = trail.Denied
		case s.Rule != "" && slices.ContainsFunc(would, func(w audit.Would) bool { return w.Rule == s.Rule }):
			verdict = trail.Waived
		}
		steps[i] = step{s, verdictNames[verdict].Key}
	}
	return steps
}
