// Package alert follows the audit log, and posts to a webhook what a person
// should hear of: calls outside their scope, changed tools and waiting approvals.
//
// Calls only write the log, so an alert never slows one. How far the log was
// read and what is yet to be sent are in one file of the state directory.
package alert

import (
	"bytes"
	"slices"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/phrase"
)

// maxName bounds each name that an agent could have chosen, in characters.
const maxName = 128

// An alert is one event, or a run of like ones. It holds no argument's value.
type alert struct {
	Type string `json:"type"`
	// OWASP is the entry in the Top 10 for LLM Applications.
	OWASP string    `json:"owasp,omitempty"`
	Count int       `json:"count"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Record is the id of the first one's audit record.
	Record string `json:"record"`
	// Blocked is false for a call that audit mode let through.
	Blocked bool `json:"blocked"`

	Principal string   `json:"principal"`
	Chain     []string `json:"chain"`
	Task      string   `json:"task,omitempty"`
	Door      string   `json:"door"`
	Upstream  string   `json:"upstream,omitempty"`
	Tool      string   `json:"tool"`
	Layer     string   `json:"layer"`
	Code      string   `json:"code"`
	Argument  string   `json:"argument,omitempty"`
	Rule      string   `json:"rule"`

	Approval  string   `json:"approval,omitempty"`
	Approvers []string `json:"approvers,omitempty"`
	URL       string   `json:"url,omitempty"`
}

// mayAlert tells, without decoding it, whether a line could hold an alert. That is all an allowed call costs.
func mayAlert(line []byte) bool {
	return bytes.Contains(line, []byte(`"decision":"`+audit.Deny)) || bytes.Contains(line, []byte(`"would":`))
}

// alertOf returns what a record calls for, or nil.
func alertOf(r *audit.Record) *alert {
	a := &alert{
		Count: 1, First: r.Time, Last: r.Time, Record: r.ID, Blocked: r.Decision == audit.Deny,
		Principal: phrase.Clip(maxName, r.Principal), Task: r.Task, Door: r.Door, Upstream: r.Upstream, Tool: phrase.Clip(maxName, r.Tool),
		Layer: r.Layer, Code: r.Code, Argument: phrase.Clip(maxName, r.Argument), Rule: phrase.Clip(maxName, r.Rule),
	}
	for _, agent := range r.Chain {
		a.Chain = append(a.Chain, phrase.Clip(maxName, agent))
	}
	if !a.Blocked {
		i := slices.IndexFunc(r.Would, func(w audit.Would) bool { return isOutOfScope(w.Code) })
		if i < 0 {
			return nil
		}
		a.Layer, a.Code, a.Argument, a.Rule = r.Would[i].Layer, r.Would[i].Code, phrase.Clip(maxName, r.Would[i].Argument), phrase.Clip(maxName, r.Would[i].Rule)
	}
	switch code := ambit.Code(a.Code); {
	case r.Tool == "":
		return nil
	case isOutOfScope(a.Code):
		a.Type, a.OWASP = config.EventOutOfScope, "LLM06"
	case code == ambit.CodeToolChanged:
		a.Type = config.EventToolChanged
	case code == ambit.CodeApprovalRequired && r.Approval != "":
		a.Type, a.Approval = config.EventApprovalPending, r.Approval
	default:
		return nil
	}
	return a
}

// isOutOfScope reports whether a code means that the call reached past what was granted.
func isOutOfScope(code string) bool {
	switch ambit.Code(code) {
	case ambit.CodeCeiling, ambit.CodeCapability, ambit.CodePolicy,
		ambit.CodeToolOutOfScope, ambit.CodeArgumentOutOfScope, ambit.CodeBudgetSpent, ambit.CodeOutOfOrder:
		return true
	}
	return false
}

// like reports whether two alerts are told as one.
func (a *alert) like(b *alert) bool {
	return a.Type == b.Type && a.Tool == b.Tool && a.Upstream == b.Upstream && a.Code == b.Code && a.Argument == b.Argument &&
		a.Blocked == b.Blocked && a.Principal == b.Principal && a.Task == b.Task && a.Approval == b.Approval && slices.Equal(a.Chain, b.Chain)
}
