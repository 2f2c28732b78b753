package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
)

// use serves a request that names one tool, prompt or resource.
func (x *exchange) use(ctx context.Context) *wire.Message {
	s, err := doorway.SubjectOf(x.msg)
	if err != nil {
		return x.malformed(wire.CodeInvalidParams, err)
	}
	r := x.resolve(ctx, s.Kind, s.Name)
	call := x.callFor(r, s.Kind, s.Name)
	call.Arguments = s.Arguments
	request := &upstream.Request{Message: x.msg}
	if r != nil {
		if round, ok := x.promptedRound(&call); ok {
			return x.resume(ctx, round)
		}
		if refusal := x.fit(r, s, &call, request); refusal != nil {
			return refusal
		}
		request.Message = x.relate(ctx, r.target, request.Message)
	}

	tracer := x.g.app.Tracer
	if tracer != nil {
		ctx = x.startSpan(ctx, r, &call)
		defer tracer.End(ctx)
	}
	d := x.Gate.Authorize(ctx, x.callerFor(r), call)
	if tracer != nil {
		tracer.Decided(ctx, d)
	}
	if !d.Allowed() {
		if d.Denial.Pending != nil {
			return x.seekApproval(ctx, r, &call, d.Denial)
		}
		return x.denied(d.Denial, r)
	}
	reply, outcome := x.forward(ctx, r, &call, d, request)
	x.finish(ctx, d, outcome)
	return reply
}

func (x *exchange) finish(ctx context.Context, d *ambit.Decision, outcome ambit.Outcome) {
	if tracer := x.g.app.Tracer; tracer != nil {
		tracer.Finished(ctx, outcome.Status)
	}
	if err := d.Finish(ctx, outcome); err != nil {
		x.g.log.Error("a call's outcome was not stored", "id", d.ID, "error", err)
	}
}

func (x *exchange) callFor(r *route, k policy.Kind, name string) ambit.Call {
	call := ambit.Call{Kind: k, Name: name, Door: door}
	if r != nil {
		call = r.call()
	}
	call.Method = x.msg.Method
	return call
}

func (x *exchange) callerFor(r *route) ambit.Caller {
	if r != nil && r.target.PerPerson() && x.credential.Bearer == "" {
		return x.caller.Unreadable(fmt.Errorf("upstream %s needs the person's own token: send the task token beside it, not in its place", r.target.Name))
	}
	return x.caller
}

// fit completes the call from the upstream's entry for it, and puts the request in the upstream's terms.
func (x *exchange) fit(r *route, s doorway.Subject, call *ambit.Call, request *upstream.Request) *wire.Message {
	if r.item != nil && s.Kind == policy.Tool {
		call.Defaults, request.Params = r.item.Defaults(), r.item.ParamHeaders()
		if x.modern && x.header != nil {
			if err := wire.CheckParamHeaders(x.header, x.msg, request.Params); err != nil {
				return x.malformed(wire.CodeHeaderMismatch, err)
			}
		}
		if x.Config.Policy.URL != "" {
			// There is no telling which keys a remote policy reads, so take it to read them all.
			if err := s.Arguments.CheckCase(r.item.Properties()...); err != nil {
				return x.malformed(wire.CodeInvalidParams, err)
			}
		}
	}
	params, changed := x.msg.Params, false
	if sealed := params.Get("requestState"); sealed != nil && sealed.Kind() != 'n' {
		round, err := x.g.seal.Open(sealed, &x.caller, call)
		if err != nil {
			return x.malformed(wire.CodeInvalidParams, err)
		}
		call.Continues, params, changed = round.Decision, params.Without("requestState"), true
		if round.State != nil {
			params = params.With("requestState", round.State)
		}
	}
	if r.OwnName != s.Name {
		if changed = true; x.msg.Method == "completion/complete" {
			params = params.WithObject("ref", params.Object("ref").With("name", rawjson.Quote(r.OwnName)))
		} else {
			params = params.With("name", rawjson.Quote(r.OwnName))
		}
	}
	if changed {
		sent := *x.msg
		sent.Params, request.Message = params, &sent
	}
	return nil
}

// forward sends an allowed request on, and returns the client's answer and the record's outcome.
func (x *exchange) forward(ctx context.Context, r *route, call *ambit.Call, d *ambit.Decision, request *upstream.Request) (*wire.Message, ambit.Outcome) {
	reply, err := x.deliver(ctx, r, request)
	if status, ok := errors.AsType[*upstream.StatusError](err); ok && status.Status == http.StatusForbidden {
		return x.denied(accessDenied(d), r), ambit.Outcome{Status: audit.StatusRefused, Detail: "HTTP 403"}
	}
	if err != nil {
		reply, status := x.failure(ctx, r.target, err)
		return reply, ambit.Outcome{Status: status, Detail: err.Error()}
	}

	if resultType, _ := reply.Result.Text("resultType"); resultType == "input_required" {
		state := x.g.seal.Close(doorway.Round{Decision: d.ID, State: reply.Result.Get("requestState")}, &x.caller, call)
		reply.Result = reply.Result.With("requestState", state)
		return reply, ambit.Outcome{Status: audit.StatusContinued}
	}
	if id := startedJob(x.msg, reply.Result); id != "" {
		j := &job{OwnID: id, Upstream: r.target.Name, Tool: call.Name}
		if err := x.g.jobs.add(ctx, &x.caller, j, d); err != nil {
			reply, status := x.failure(ctx, r.target, err)
			return reply, ambit.Outcome{Status: status, Detail: err.Error()}
		}
		return j.inClientsTerms(reply), ambit.Outcome{Status: audit.StatusContinued, Detail: "runs as a task"}
	}
	if reply.Result.Get("cacheScope") != nil {
		reply.Result = private(reply.Result)
	}
	x.concluded = true
	return conclude(r, d, reply)
}

func (x *exchange) deliver(ctx context.Context, r *route, request *upstream.Request) (*wire.Message, error) {
	if r.Pin != "" && r.item == nil {
		return nil, errors.Join(errors.New("the pin could not be checked"), r.listErr)
	}
	if r.item == nil && !r.listRead && r.Kind != policy.Resource && !r.SpelledOut() {
		// The server might take it for a name that has other rules.
		return nil, errors.Join(errors.New("only a pattern declares the name, and the server's list could not be read"), r.listErr)
	}
	if agent := r.target.Credential.Delegate; agent != "" {
		token, end, err := x.Gate.Delegate(x.caller, agent, time.Now().Add(r.target.CallTimeout()))
		if err != nil {
			return nil, err
		}
		request.Auth.Bearer = token
		defer func() {
			if err := end(ctx); err != nil {
				x.g.log.Error("a delegated token stays valid until it expires", "upstream", r.target.Name, "error", err)
			}
		}()
	}
	return x.send(ctx, r.target, request)
}
