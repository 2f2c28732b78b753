package relay

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/state"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"
)

// A job is what MCP calls a task: a tool call that a server answers later.
// The name keeps it apart from Ambit's own tasks.
type job struct{ ID, Upstream, Tool string }

const (
	jobLife    = 7 * 24 * time.Hour
	jobIDLimit = 512
	// awaitedJobs bounds the jobs whose results can still feed `from` and `after` rules.
	awaitedJobs = 1024
)

// jobs knows whose each job is. That is in the store, so it holds across restarts and replicas.
type jobs struct {
	store   state.Store
	awaited *lru.Cache[[2]string, *ambit.Decision]
}

func newJobs(store state.Store) *jobs {
	awaited, _ := lru.New[[2]string, *ambit.Decision](awaitedJobs)
	return &jobs{store, awaited}
}

func jobOwner(c *ambit.Caller) string {
	digest := sha256.Sum256([]byte(app.Identity(c)))
	return "jobs/" + hex.EncodeToString(digest[:16])
}

// startedJob returns the id of the job that a tool call became, if it did.
func startedJob(request *wire.Message, result rawjson.Object) (id string) {
	if request.Method != "tools/call" {
		return ""
	}
	if resultType, _ := result.Text("resultType"); resultType == "task" {
		id, _ = result.Text("taskId")
	} else if request.Params.Get("task") != nil {
		id, _ = result.Object("task").Text("taskId")
	}
	return id
}

func (js *jobs) add(ctx context.Context, c *ambit.Caller, j job, d *ambit.Decision) error {
	if len(j.ID) > jobIDLimit {
		return fmt.Errorf("a task id is over the limit of %d bytes", jobIDLimit)
	}
	if known, err := js.find(ctx, c, j.ID); err != nil {
		return err
	} else if known != nil && known.Upstream != j.Upstream {
		return fmt.Errorf("upstream %s already has a task with the id %q", known.Upstream, j.ID)
	}
	js.awaited.Add([2]string{jobOwner(c), j.ID}, d)
	return js.store.Update(ctx, c.Principal, func(tx state.Tx) error {
		_, err := tx.Mark(jobOwner(c), strconv.Quote(j.ID)+string(encode(j)), time.Now().Add(jobLife))
		return err
	})
}

// find returns the caller's job with this id, or nil.
func (js *jobs) find(ctx context.Context, c *ambit.Caller, id string) (found *job, err error) {
	if len(id) > jobIDLimit {
		return nil, nil
	}
	err = js.store.Update(ctx, c.Principal, func(tx state.Tx) error {
		prefix := strconv.Quote(id)
		facts, err := tx.Marks(jobOwner(c), prefix)
		if err != nil || len(facts) == 0 {
			return err
		}
		return json.Unmarshal([]byte(strings.TrimPrefix(facts[0], prefix)), &found)
	})
	return found, err
}

var errNoJob = errors.New("there is no such task")

// ownJob returns the route of a job that is the caller's, if the caller may still use its tool.
func (x *exchange) ownJob(ctx context.Context, id string) (*route, error) {
	j, err := x.g.jobs.find(ctx, &x.caller, id)
	if err != nil {
		x.g.log.Error("a task's owner could not be read", "error", err)
	}
	if j == nil {
		return nil, errNoJob
	}
	for _, r := range x.routes(policy.Tool, j.Tool) {
		if r.target.Name == j.Upstream && x.Gate.MayUse(ctx, x.callerFor(&r), r.call()) {
			return &r, nil
		}
	}
	return nil, errNoJob
}

// followJob serves the requests about one job.
func (x *exchange) followJob(ctx context.Context) *wire.Message {
	if denial := x.Gate.Admit(ctx, x.caller); denial != nil {
		return x.denied(denial, nil)
	}
	id, _ := x.msg.Params.Text("taskId")
	r, err := x.ownJob(ctx, id)
	if err != nil {
		return x.fail(wire.CodeInvalidParams, "%v", err)
	}
	reply, err := x.send(ctx, r.target, &upstream.Request{Message: x.msg})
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
	return reply
}

// listJobs shows the caller's own jobs. The cursor is an upstream's name and that upstream's cursor.
func (x *exchange) listJobs(ctx context.Context) *wire.Message {
	if denial := x.Gate.Admit(ctx, x.caller); denial != nil {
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
			id, _ := fields.Text("taskId")
			if r, err := x.ownJob(ctx, id); err == nil && r.target == targets[i] {
				own = append(own, entry)
			}
		}
		if next, more := reply.Result.Text("nextCursor"); more {
			result = result.With("nextCursor", rawjson.Quote(targets[i].Name+" "+next))
			break
		}
	}
	return x.result(result.With("tasks", rawjson.Array(own...)))
}
