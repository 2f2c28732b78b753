package relay

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/go-json-experiment/json/jsontext"
)

var errNoJob = errors.New("there is no such task")

// ownJob returns a job that is the caller's and its route, if the caller may still use its tool.
func (x *exchange) ownJob(ctx context.Context, id string) (*job, *route) {
	j, err := x.g.jobs.find(ctx, &x.caller, id)
	if err != nil {
		x.g.log.Error("a task's owner could not be read", "error", err)
	}
	if j == nil {
		return nil, nil
	}
	for _, r := range x.routes(policy.Tool, j.Tool) {
		if r.target.Name == j.Upstream && x.Gate.MayUse(ctx, x.callerFor(&r), r.call()) {
			return j, &r
		}
	}
	return nil, nil
}

// followJob serves the requests about one job.
func (x *exchange) followJob(ctx context.Context) *wire.Message {
	if denial := x.Gate.AdmitRequest(ctx, x.caller, ambit.Call{Door: door, Method: x.msg.Method}); denial != nil {
		return x.denied(denial, nil)
	}
	id, _ := x.msg.Params.Text("taskId")
	j, r := x.ownJob(ctx, id)
	if j == nil {
		return x.malformed(wire.CodeInvalidParams, errNoJob)
	}
	about := rawjson.Object{{Name: "taskId", Value: rawjson.Quote(id)}, {Name: "tool", Value: rawjson.Quote(j.Tool)}}
	finish, err := x.Gate.RecordRequest(x.caller, ambit.Call{Door: door, Method: x.msg.Method, Arguments: about})
	if err != nil {
		x.g.log.Error("a request about a task was refused", "error", err)
		return x.fail(wire.CodeInternal, "the request could not be recorded; the gateway's log says why")
	}
	request := *x.relate(ctx, r.target, x.msg)
	request.Params = request.Params.With("taskId", rawjson.Quote(j.OwnID))
	reply, err := x.send(ctx, r.target, &upstream.Request{Message: &request})
	finish(err)
	if err != nil {
		reply, _ = x.failure(ctx, r.target, err)
		return reply
	}

	result := reply.Result.Object("result")
	if x.msg.Method == "tasks/result" {
		result = reply.Result
	}
	key := [2]string{jobOwner(&x.caller), id}
	if d, ok := x.g.jobs.awaited.Get(key); ok && result != nil {
		x.g.jobs.awaited.Remove(key)
		_, outcome := conclude(r, d, wire.Result(nil, result))
		x.finish(ctx, d, outcome)
	}
	return j.inClientsTerms(reply)
}

func (j *job) inClientsTerms(reply *wire.Message) *wire.Message {
	if j.ID == j.OwnID {
		return reply
	}
	return renameJobs(reply, func(string) string { return j.ID })
}

// relate gives the job that a request says it belongs to the upstream's id. Any
// but the caller's own job at that upstream could be someone else's, and is left out.
func (x *exchange) relate(ctx context.Context, t *target, m *wire.Message) *wire.Message {
	if m.Meta().Get(wire.MetaRelatedTask) == nil {
		return m
	}
	if j, r := x.ownJob(ctx, relatedJob(m)); j != nil && r.target == t {
		return m.WithMeta(m.Meta().WithObject(wire.MetaRelatedTask, rawjson.Object{{Name: "taskId", Value: rawjson.Quote(j.OwnID)}}))
	}
	return m.WithMeta(m.Meta().Without(wire.MetaRelatedTask))
}

// listJobs shows the caller's own jobs. The cursor is an upstream's name and that upstream's cursor.
func (x *exchange) listJobs(ctx context.Context) *wire.Message {
	if denial := x.Gate.AdmitRequest(ctx, x.caller, ambit.Call{Door: door, Method: x.msg.Method}); denial != nil {
		return x.denied(denial, nil)
	}
	targets := x.reachable()
	request := *x.msg
	request.Params = request.Params.Without("cursor")
	if cursor, _ := x.msg.Params.Text("cursor"); cursor != "" {
		name, own, _ := strings.Cut(cursor, " ")
		i := slices.IndexFunc(targets, func(t *target) bool { return t.Name == name })
		if i < 0 {
			return x.fail(wire.CodeInvalidParams, "the cursor is not one that this list gave")
		}
		targets, request.Params = targets[i:], request.Params.With("cursor", rawjson.Quote(own))
	}

	var result rawjson.Object
	var own []jsontext.Value
	for i, described := range x.describeEach(ctx, targets) {
		page := request
		request.Params = request.Params.Without("cursor")
		if described.err != nil || described.value.Capabilities.Object("tasks").Get("list") == nil {
			continue
		}
		reply, err := x.send(ctx, targets[i], &upstream.Request{Message: &page})
		if err != nil {
			x.failure(ctx, targets[i], err)
			continue
		}
		listed, _ := rawjson.Elements(reply.Result.Get("tasks"))
		for _, entry := range listed {
			fields, _ := rawjson.ParseLoose(entry)
			ownID, _ := fields.Text("taskId")
			if j, r := x.ownJob(ctx, x.g.jobs.clientsID(ctx, &x.caller, targets[i].Name, ownID)); j != nil && r.target == targets[i] {
				own = append(own, fields.With("taskId", rawjson.Quote(j.ID)).JSON())
			}
		}
		if next, more := reply.Result.Text("nextCursor"); more {
			result = result.With("nextCursor", rawjson.Quote(targets[i].Name+" "+next))
			break
		}
	}
	return x.result(result.With("tasks", rawjson.Array(own...)))
}
