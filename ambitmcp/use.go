package ambitmcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// use serves a request that names one tool, prompt or resource.
func (r *request) use(ctx context.Context) (result mcp.Result, err error) {
	s, err := doorway.SubjectOf(r.message)
	if err != nil {
		return nil, r.malformed(jsonrpc.CodeInvalidParams, err)
	}
	call := ambit.Call{Kind: s.Kind, Name: s.Name, Arguments: s.Arguments, Method: r.message.Method}
	declared := s.Kind == policy.Tool && r.gate.Declares(s.Name)
	// The list is not read for a bad credential, and then a declared tool may have any output schema.
	tool := schema{hasOutput: declared}
	if declared && r.caller.Err() == nil {
		tool = r.schemas.of(ctx, r, s.Name)
		call.Defaults = tool.defaults
		// A handler that uses encoding/json ignores case, and a check may have read any key.
		err = s.Arguments.CheckCase(tool.properties...)
	}
	if err = errors.Join(err, r.openRound(&call)); err != nil {
		return nil, r.malformed(jsonrpc.CodeInvalidParams, err)
	}

	d := r.gate.Authorize(ctx, r.caller, call)
	if !d.Allowed() {
		if s.Kind != policy.Tool || errors.Is(d.Err(), ambit.ErrAbort) {
			return nil, deniedError(d.Denial)
		}
		return deniedResult(d.Denial, !tool.hasOutput)
	}
	d.Run(ctx, func() ambit.Outcome {
		if result, err = r.next(ctx, r.message.Method, r.Request); err != nil {
			outcome := ambit.Failure(err)
			if outcome.Status == audit.StatusError {
				outcome.Status = audit.StatusFailed
			}
			return outcome
		}
		var outcome ambit.Outcome
		result, outcome = r.conclude(d, &call, result)
		return outcome
	})
	return result, err
}

// openRound gives the handler back its own requestState, if the call is a later round.
func (r *request) openRound(call *ambit.Call) error {
	sealed := r.message.Params.Get("requestState")
	if sealed == nil {
		return nil
	}
	round, err := r.seal.Open(sealed, &r.caller, call)
	call.Continues = round.Decision
	state, _ := rawjson.Text(round.State)
	switch params := r.GetParams().(type) {
	case *mcp.CallToolParamsRaw:
		params.RequestState = state
	case *mcp.GetPromptParams:
		params.RequestState = state
	case *mcp.ReadResourceParams:
		params.RequestState = state
	}
	return err
}

// conclude reads the outcome from a result, and seals one that asks for another
// round. It changes only a copy, since a handler may return one value to all.
func (r *request) conclude(d *ambit.Decision, call *ambit.Call, result mcp.Result) (mcp.Result, ambit.Outcome) {
	outcome := ambit.Outcome{Status: audit.StatusOK}
	sealRound := func(requests mcp.InputRequestMap, state *string) {
		if requests != nil || *state != "" {
			outcome.Status = audit.StatusContinued
			*state, _ = rawjson.Text(r.seal.Close(doorway.Round{Decision: d.ID, State: rawjson.Quote(*state)}, &r.caller, call))
		}
	}
	switch own := result.(type) {
	case *mcp.CallToolResult:
		own = copyOf(own)
		sealRound(own.InputRequests, &own.RequestState)
		if result = own; own.IsError {
			outcome.Status = audit.StatusError
		} else if outcome.Status == audit.StatusOK && d.WantsResult() {
			// A result that cannot be read holds nothing for a `from` rule.
			data, _ := json.Marshal(own)
			members, _ := rawjson.ParseLoose(data)
			outcome.Result = wire.ResultData(members)
		}
	case *mcp.GetPromptResult:
		own = copyOf(own)
		sealRound(own.InputRequests, &own.RequestState)
		result = own
	case *mcp.ReadResourceResult:
		own = copyOf(own)
		sealRound(own.InputRequests, &own.RequestState)
		result, own.CacheScope = own, private
	}
	return result, outcome
}

func copyOf[T any](v *T) *T {
	if v == nil {
		return new(T)
	}
	return new(*v)
}

// listen judges each resource that a subscription would follow.
func (r *request) listen(ctx context.Context) (mcp.Result, error) {
	if denial := r.gate.Admit(ctx, r.caller); denial != nil {
		return nil, deniedError(denial)
	}
	if params, ok := r.GetParams().(*mcp.SubscriptionsListenParams); ok && params != nil && params.Notifications != nil {
		for _, uri := range params.Notifications.ResourceSubscriptions {
			d := r.gate.Authorize(ctx, r.caller, ambit.Call{Kind: policy.Resource, Name: uri, Method: r.message.Method})
			if !d.Allowed() {
				return nil, deniedError(d.Denial)
			}
			d.Run(ctx, func() ambit.Outcome { return ambit.Outcome{Status: audit.StatusOK} })
		}
	}
	return r.next(ctx, r.message.Method, r.Request)
}
