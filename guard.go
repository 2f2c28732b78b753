package ambit

import (
	"context"
	"errors"
	"fmt"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// ErrAbort, returned or wrapped by a [Check], denies the call and asks for the
// whole run to end. [Guard] then returns the check's error in place of a [Denial].
var ErrAbort = errors.New("the run was aborted")

// Guard returns a tool that asks the gate first, for the context's caller. The
// checks run on each of its calls, after the gate's own. If the call is refused,
// the tool does not run and the error is a *[Denial].
//
// The arguments are the input as encoding/json writes it, so mark optional
// fields omitempty, and pass JSON text as a json.RawMessage. An input that is no
// object is the one argument "input". `from` rules read the output in the same way.
func Guard[In, Out any](g *Gate, name string, tool func(context.Context, In) (Out, error), checks ...Check) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		caller, call := seededCaller(ctx), Call{Name: name, Input: in, Checks: checks}
		if call.Arguments, err = argumentsOf(in); err != nil {
			g.Refuse(caller, call, err)
			return out, fmt.Errorf("the input of %s cannot be judged: %w", name, err)
		}
		d := g.Authorize(ctx, caller, call)
		if !d.Allowed() {
			return out, d.Err()
		}
		d.Run(ctx, func() Outcome {
			if out, err = tool(ctx, in); err != nil {
				return Failure(err)
			}
			outcome := Outcome{Status: audit.StatusOK}
			if d.WantsResult() {
				// A result that is not JSON holds nothing for a `from` rule.
				outcome.Result, _ = marshal(out)
			}
			return outcome
		})
		return out, err
	}
}

// SubAgent returns an agent, for use as a tool, whose calls go
// through one more hop. The hop is in the context that run gets and nowhere
// else. To decide who may call the sub-agent at all, [Guard] the result.
func SubAgent[In, Out any](agent string, run func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) { return run(WithAgent(ctx, agent), in) }
}

// Err is nil for an allowed call, a check's error if that wraps [ErrAbort], and otherwise the Denial.
func (d *Decision) Err() error {
	switch {
	case d.Allowed():
		return nil
	case errors.Is(d.first.cause, ErrAbort):
		return d.first.cause
	}
	return d.Denial
}

// Run runs an allowed call and finishes the decision with its outcome. A panic
// is recorded as a failure, and goes on. For a denied call it does nothing.
func (d *Decision) Run(ctx context.Context, call func() Outcome) {
	if !d.Allowed() {
		return
	}
	// The panic is not recovered, so that it keeps its stack.
	outcome := Outcome{Status: audit.StatusFailed, Detail: "the tool panicked"}
	// The call has run, so its result stands. What was not noted denies later `after` and `from` rules.
	defer func() { _ = d.Finish(ctx, outcome) }()
	outcome = call()
}

// Failure is the outcome of a call that returned an error.
func Failure(err error) Outcome {
	outcome := Outcome{Status: audit.StatusError, Detail: err.Error()}
	switch {
	case errors.Is(err, context.Canceled):
		outcome.Status = audit.StatusCancelled
	case errors.Is(err, context.DeadlineExceeded):
		outcome.Status = audit.StatusTimeout
	}
	return outcome
}

func argumentsOf(in any) (rawjson.Object, error) {
	data, err := marshal(in)
	switch {
	case err != nil || data.Kind() == 'n':
		return nil, err
	case data.Kind() != '{':
		data = rawjson.Object{{Name: "input", Value: data}}.JSON()
	}
	return rawjson.Parse(data)
}

// asEncodingJSON differs from encoding/json only in refusing text that it would
// repair, since the tool would then run on something that was not judged.
var asEncodingJSON = json.JoinOptions(jsonv1.DefaultOptionsV1(),
	jsontext.AllowInvalidUTF8(false), jsontext.EscapeForHTML(false), jsontext.EscapeForJS(false))

func marshal(v any) (jsontext.Value, error) {
	data, err := json.Marshal(v, asEncodingJSON)
	if err != nil {
		return nil, err
	}
	return data, nil
}
