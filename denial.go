package ambit

import "github.com/ambit-gate/ambit/state"

// A Layer is the part of the decision that refused a call.
type Layer string

// The layers, in the order that a call meets them.
const (
	ToolGate   Layer = "tool-gate"
	TaskGate   Layer = "task-gate"
	TargetGate Layer = "target-gate"
)

// A Code says why a call was refused.
type Code string

// The tool gate's codes.
const (
	CodeCeiling            Code = "ceiling"
	CodeCapability         Code = "capability"
	CodePolicy             Code = "policy"
	CodeIdentityUnreadable Code = "identity-unreadable"
	CodeCeilingUnavailable Code = "ceiling-unavailable"
	CodePolicyUnavailable  Code = "policy-unavailable"
	CodeToolUndeclared     Code = "tool-undeclared"
	CodeToolChanged        Code = "tool-changed"
	CodeRevoked            Code = "revoked"
)

// The task gate's codes.
const (
	CodeTaskRequired       Code = "task-required"
	CodeTaskInvalid        Code = "task-invalid"
	CodeTaskExpired        Code = "task-expired"
	CodeToolOutOfScope     Code = "tool-out-of-scope"
	CodeArgumentOutOfScope Code = "argument-out-of-scope"
	CodeBudgetSpent        Code = "budget-spent"
	CodeOutOfOrder         Code = "out-of-order"
	CodeApprovalRequired   Code = "approval-required"
	CodeStateUnavailable   Code = "state-unavailable"
)

// CodeAccessDenied labels a refusal by the tool server itself.
const CodeAccessDenied Code = "access-denied"

// These are in the audit log only. A caller must not be able to tell an outage
// from an empty capability, and a malformed request gets a protocol error.
const (
	CodeCapabilityUnavailable Code = "capability-unavailable"
	CodeMalformed             Code = "malformed"
)

// A Denial is what the caller is told of a refused call.
type Denial struct {
	Layer Layer `json:"layer"`
	Code  Code  `json:"code"`
	// ID is that of the audit record.
	ID       string `json:"id,omitempty"`
	Agent    string `json:"agent,omitempty"`
	Argument string `json:"argument,omitempty"`
	// Approval is the id of the approval that the call waits for.
	Approval string `json:"approval,omitempty"`
	// Pending is that approval, while it waits for [Gate.Approve].
	Pending *state.Approval `json:"-"`
	// Message tells the model what failed and what to do next.
	Message string `json:"-"`
}

// Error returns the message, after the layer and code.
func (d *Denial) Error() string {
	return "Denied by Ambit (" + string(d.Layer) + ": " + string(d.Code) + "). " + d.Message
}
