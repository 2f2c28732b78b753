package relay

import (
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/wire"
)

// conclude reads the outcome from a call's last reply, and labels a refusal by the server's own gate.
func conclude(r *route, d *ambit.Decision, reply *wire.Message) (*wire.Message, ambit.Outcome) {
	refuses := func(text string) bool { return r.target.DeniedWhen != nil && r.target.DeniedWhen.MatchString(text) }
	switch {
	case reply.Error != nil:
		message, _ := reply.Error.Text("message")
		if !refuses(message) {
			return reply, ambit.Outcome{Status: audit.StatusFailed, Detail: message}
		}
		reply.Error = reply.Error.With("data", encode(accessDenied(d)))
		return reply, ambit.Outcome{Status: audit.StatusRefused, Detail: message}
	case !reply.Result.True("isError"):
		outcome := ambit.Outcome{Status: audit.StatusOK}
		if d.WantsResult() {
			outcome.Result = wire.ResultData(reply.Result)
		}
		return reply, outcome
	case r.target.DeniedWhen != nil && refuses(strings.Join(wire.ResultTexts(reply.Result), "\n")):
		reply.Result = wire.WithDenial(reply.Result, encode(accessDenied(d)), r.takesAnyStructure())
		return reply, ambit.Outcome{Status: audit.StatusRefused}
	}
	return reply, ambit.Outcome{Status: audit.StatusError}
}

func accessDenied(d *ambit.Decision) *ambit.Denial {
	return &ambit.Denial{
		Layer: ambit.TargetGate, Code: ambit.CodeAccessDenied, ID: d.ID,
		Message: "The server refused this user access to what the call names. Carry on without it, or tell the user.",
	}
}

// takesAnyStructure reports whether a denial may be the structured content too.
// Some clients throw on content that does not fit a tool's output schema.
func (r *route) takesAnyStructure() bool {
	return r == nil || r.item != nil && r.item.Fields.Get("outputSchema") == nil
}

// denied answers a tool call with a result that the model can read, and anything else with an error.
func (x *exchange) denied(denial *ambit.Denial, r *route) *wire.Message {
	if x.msg.Method != "tools/call" {
		return wire.Error(x.msg.ID, wire.CodeDenied, denial.Error(), encode(denial))
	}
	return x.result(wire.Denied(denial.Error(), encode(denial), r.takesAnyStructure()))
}
