package replay

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/label"
	"github.com/ambit-gate/ambit/state"
)

// stopped is in the reason of every call on a task that its own scope stopped.
var stopped = strings.TrimSpace(state.Revocation{By: label.OnDeny}.String())

// Why an answer is not known.
const (
	whyRedacted    = "redacted"
	whyNoResult    = "result-not-recorded"
	whyEarlierCall = "earlier-call-unknown"
	whyPin         = "pin-not-checked"
	whyOutage      = "outage"
)

func unknown(why string) change {
	c := change{kind: notKnown, code: why}
	switch why {
	case whyRedacted:
		c.reason = "The log does not hold the call as it was judged: a value was redacted or cut."
	case whyNoResult:
		c.reason = "A `from` rule needs a result that the log does not hold. Set `audit: {results: true}` to record them."
	case whyEarlierCall:
		c.reason = "It depends on what earlier calls spent or returned, which the log does not settle."
	case whyPin:
		c.reason = "The tool had changed since it was pinned, and a replay asks no server."
	case whyOutage:
		c.reason = "The candidate's supplier or policy did not answer."
	}
	return c
}

// standsAnyway reports whether a call was refused for something that the
// candidate does not decide, or by a block of its token that the log does not hold.
func standsAnyway(e *audit.Entry, run *run) bool {
	if e.Decision == audit.Allow {
		return false
	}
	switch ambit.Code(e.Code) {
	case ambit.CodeIdentityUnreadable, ambit.CodeMalformed, ambit.CodeTaskInvalid, ambit.CodeStateUnavailable,
		ambit.CodeCeilingUnavailable, ambit.CodeCapabilityUnavailable, ambit.CodePolicyUnavailable:
		return true
	case ambit.CodeRevoked:
		// A stop by the task's own scope is not the candidate's.
		return !run.replaced || !strings.Contains(e.Reason, stopped)
	case ambit.CodeTaskExpired:
		return !run.replaced || run.scope().TTL() == 0
	case ambit.CodeApprovalRequired:
		// A token's blocks cite no file, and so have no space in their rule.
		if e.Task != "" && !run.replaced && !strings.Contains(e.Rule, " ") {
			return true
		}
	}
	return slices.ContainsFunc(e.Steps, func(s audit.Step) bool {
		unheld := strings.HasPrefix(s.Subject, label.TaskBlocks) && (s.Subject != label.TaskBlock(0) || run.scope() == nil)
		return !s.Passed && (unheld || s.Subject == label.Check || s.Rule == label.SelfGuard)
	})
}

// doubt returns why the decision may not be the one that the real call would get, or "".
func (r *replayer) doubt(e *audit.Entry, run *run, d *ambit.Decision, changed bool) (why string) {
	var code ambit.Code
	if !d.Allowed() {
		code = d.Denial.Code
	}
	switch code {
	case ambit.CodeCeilingUnavailable, ambit.CodePolicyUnavailable:
		return whyOutage
	case ambit.CodeCapability:
		if strings.HasPrefix(d.Reason, label.CapabilityOutage) {
			return whyOutage
		}
		return ""
	case ambit.CodeCeiling, ambit.CodeToolUndeclared, ambit.CodeTaskRequired, ambit.CodeTaskExpired, ambit.CodeToolOutOfScope:
		// These follow from names alone.
		return ""
	}
	hingesOnPast := code == ambit.CodeBudgetSpent || code == ambit.CodeOutOfOrder || code == ambit.CodeRevoked
	switch {
	case len(e.Redacted) > 0:
		return whyRedacted
	case ambit.Code(e.Code) == ambit.CodeToolChanged && changed:
		return whyPin
	case r.store.assumed && verdictOf(d) != denied:
		return whyNoResult
	case changed && run.doubtful && (hingesOnPast || r.store.touched && verdictOf(d) != denied):
		return whyEarlierCall
	}
	return ""
}
