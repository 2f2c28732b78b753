package ambit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
)

// A finding is one reason to deny: what the caller is told, and what only the operator is.
type finding struct {
	Denial
	rule string
	// detail replaces the message in the log.
	detail string
	// logCode replaces the code in the log.
	logCode Code
	// cause is the error that a [Check] returned.
	cause error
}

func (f *finding) reason() string   { return cmp.Or(f.detail, f.Message) }
func (f *finding) recordedAs() Code { return cmp.Or(f.logCode, f.Code) }

func (f *finding) by(rule string) *finding {
	f.rule = rule
	return f
}

func (f *finding) because(err error) *finding {
	f.detail = err.Error()
	return f
}

func deny(layer Layer, code Code, format string, args ...any) *finding {
	return &finding{Denial: Denial{Layer: layer, Code: code, Message: fmt.Sprintf(format, args...)}}
}

// What to do next, in the words that the model reads.
const (
	carryOn  = "Carry on without it, or tell the user."
	tryLater = "Try again shortly."
)

// named is a call's name as a message quotes it. The caller chose it, so it is bounded.
func named(c *Call) string { return fmt.Sprintf("%s %.128q", c.kind(), c.Name) }

func unreadable(err error) *finding {
	return deny(ToolGate, CodeIdentityUnreadable,
		"It is not clear who is calling. Tell the user: the gate's operator can see why in its log.").because(err).by("identity")
}

func revoked(r *state.Revocation) *finding {
	f := deny(ToolGate, CodeRevoked, "This %s's access was revoked. Stop, and tell the user.", r.Subject).by("revocation")
	f.detail = r.String()
	if r.Subject == state.SubjectAgent {
		f.Agent = r.ID
	}
	return f
}

func stateUnavailable(err error) *finding {
	return deny(TaskGate, CodeStateUnavailable, "The gate cannot read or write its records, so it allows nothing. %s", tryLater).
		because(err).by("state")
}

func incapable(c *Call, agent string) *finding {
	f := deny(ToolGate, CodeCapability, "Agent %q may not use %s. %s", agent, named(c), carryOn)
	f.Agent = agent
	return f
}

func outOfScope(r *scope.Refusal, agent string) *finding {
	next := carryOn
	if Code(r.Code) == CodeArgumentOutOfScope {
		next = "Change it only if the task allows that, or else tell the user."
	}
	f := deny(TaskGate, Code(r.Code), "%s %s", sentence(r.Message), next).by(r.Rule)
	f.Agent, f.Argument, f.detail = agent, r.Argument, r.Message
	return f
}

func sentence(text string) string {
	if text = strings.TrimSpace(text); strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}
