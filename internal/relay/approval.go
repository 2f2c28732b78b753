package relay

import (
	"context"
	"strconv"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/state"
)

const (
	// maxPrompts is how often one approval is put to the client, however often the agent repeats the call.
	maxPrompts = 3
	// decisionWait is how long a call waits once the person has agreed to open the
	// link. It is under the minute after which many clients give up.
	decisionWait = 50 * time.Second
	decisionPoll = 200 * time.Millisecond

	promptKey = "ambit_approval"
)

// seekApproval answers a call that waits for a person. It asks through the
// client's own prompt where it can, and otherwise says how to approve.
func (x *exchange) seekApproval(ctx context.Context, r *route, call *ambit.Call, denial *ambit.Denial) *wire.Message {
	approval := denial.Pending
	p := x.promptFor(approval)
	// A prompt in the middle of a server's own rounds would lose their state.
	if p == nil || call.Continues != "" || x.prompted == approval.ID || !x.mayPrompt(ctx, approval) {
		return x.deniedUntilApproved(denial, r)
	}
	if x.modern {
		request := rawjson.Object{{Name: "method", Value: rawjson.Quote(elicit)}}.WithObject("params", p.params)
		return wire.Result(x.msg.ID, rawjson.Object{
			{Name: "resultType", Value: rawjson.Quote("input_required")},
			{Name: "inputRequests", Value: rawjson.Object{}.WithObject(promptKey, request).JSON()},
			{Name: "requestState", Value: x.g.seal.Close(doorway.Round{Approval: approval.ID, Form: p.form}, &x.caller, call)},
		})
	}
	if !x.askAndWait(ctx, p, approval) {
		return x.deniedUntilApproved(denial, r)
	}
	return x.useAgain(ctx, approval.ID)
}

func (x *exchange) deniedUntilApproved(denial *ambit.Denial, r *route) *wire.Message {
	told := *denial
	told.Message += " " + howToApprove(denial.Pending, x.ApprovalURL(denial.Approval))
	return x.denied(&told, r)
}

func (x *exchange) mayPrompt(ctx context.Context, a *state.Approval) (may bool) {
	err := x.g.app.Store.Update(ctx, a.Principal, func(tx state.Tx) (err error) {
		for n := 0; n < maxPrompts && !may && err == nil; n++ {
			may, err = tx.Mark("prompted/"+a.ID, strconv.Itoa(n), a.Expires)
		}
		return err
	})
	return may && err == nil
}

// askAndWait puts the prompt to a legacy client, and reports whether the approval was then decided.
func (x *exchange) askAndWait(ctx context.Context, p *prompt, a *state.Approval) bool {
	asking, withdraw := x.waitContext(ctx, a.Expires)
	defer withdraw()
	// The person may answer somewhere else while the prompt is open.
	go func() {
		x.awaitDecision(asking, a.ID)
		withdraw()
	}()
	if reply, err := x.peer.Request(asking, &wire.Message{Method: elicit, Params: p.params}); err == nil {
		x.takeAnswer(ctx, a.ID, p.form, reply.Result)
	}
	if !x.isDecided(ctx, a.ID) {
		return false
	}
	if !p.form {
		x.peer.to.send(&wire.Message{
			Method: "notifications/elicitation/complete", Params: rawjson.Object{{Name: "elicitationId", Value: rawjson.Quote(a.ID)}},
		})
	}
	return true
}

// promptedRound returns the round in which the gate itself prompted for this
// call, if the request answers one. A server's own rounds name no approval.
func (x *exchange) promptedRound(call *ambit.Call) (doorway.Round, bool) {
	sealed := x.msg.Params.Get("requestState")
	if sealed == nil {
		return doorway.Round{}, false
	}
	round, err := x.g.seal.Open(sealed, &x.caller, call)
	return round, err == nil && round.Approval != ""
}

// resume takes a modern client's answer to the prompt. No server hears of that round.
func (x *exchange) resume(ctx context.Context, round doorway.Round) *wire.Message {
	x.takeAnswer(ctx, round.Approval, round.Form, x.msg.Params.Object("inputResponses").Object(promptKey))
	asFirstMade := *x.msg
	asFirstMade.Params = x.msg.Params.Without("requestState", "inputResponses")
	x.msg = &asFirstMade
	return x.useAgain(ctx, round.Approval)
}

// takeAnswer acts on what the client said. Only a form decides anything: agreeing to open a link starts a wait.
func (x *exchange) takeAnswer(ctx context.Context, id string, form bool, answer rawjson.Object) {
	action, _ := answer.Text("action")
	switch {
	case !form && action == "accept":
		waiting, stop := x.waitContext(ctx, time.Now().Add(decisionWait))
		defer stop()
		x.awaitDecision(waiting, id)
	case form && x.isOwnClient() && (action == "accept" || action == "decline"):
		choice := answer.Object("content").Get(approveField).Kind()
		if action == "accept" && choice != 't' && choice != 'f' {
			return
		}
		person := ambit.Caller{Principal: x.caller.Principal, Session: x.caller.Session}
		if err := x.g.app.Current().DecideApproval(ctx, person, id, action == "accept" && choice == 't'); err != nil {
			x.g.log.Warn("an answer from the client's prompt was not taken", "approval", id, "error", err)
		}
	}
}

// useAgain judges the call afresh, on the configuration as it is after the wait.
func (x *exchange) useAgain(ctx context.Context, prompted string) *wire.Message {
	x.view, x.prompted = x.g.view(), prompted
	return x.use(ctx)
}

// waitContext ends at the deadline, and before it if the caller's token or the gateway does.
func (x *exchange) waitContext(ctx context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	if expires := x.credential.Expires; !expires.IsZero() && expires.Before(deadline) {
		deadline = expires
	}
	return x.g.streamContext(ctx, deadline)
}

// awaitDecision polls, since any process that shares the state may take the answer.
func (x *exchange) awaitDecision(ctx context.Context, id string) {
	ticker := time.NewTicker(decisionPoll)
	defer ticker.Stop()
	for !x.isDecided(ctx, id) {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (x *exchange) isDecided(ctx context.Context, id string) bool {
	a, err := x.g.app.Store.ApprovalByID(ctx, id)
	return err == nil && a.Status != state.Pending
}
