package relay

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/state"
	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"
)

// A job is what MCP calls a task: a tool call that a server answers later.
// The name keeps it apart from Ambit's own tasks.
type job struct {
	// ID is what the caller says, and OwnID what the upstream does.
	ID, OwnID      string
	Upstream, Tool string
}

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
	digest := sha256.Sum256([]byte(doorway.Identity(c)))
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

// add notes a new job as the caller's, and gives it its ID.
func (js *jobs) add(ctx context.Context, c *ambit.Caller, j *job, d *ambit.Decision) error {
	if len(j.OwnID) > jobIDLimit {
		return fmt.Errorf("a task id is over the limit of %d bytes", jobIDLimit)
	}
	err := js.store.Update(ctx, c.Principal, func(tx state.Tx) error {
		for _, j.ID = range []string{j.OwnID, alias(j.Upstream, j.OwnID)} {
			known, err := readJob(tx, c, j.ID)
			if err != nil {
				return err
			}
			if known == nil || known.Upstream == j.Upstream && known.OwnID == j.OwnID {
				_, err = tx.Mark(jobOwner(c), strconv.Quote(j.ID)+string(encode(j)), time.Now().Add(jobLife))
				return err
			}
		}
		return fmt.Errorf("another upstream has given the caller the task id %q", j.ID)
	})
	if err == nil {
		js.awaited.Add([2]string{jobOwner(c), j.ID}, d)
	}
	return err
}

// find returns the caller's job with this id, or nil.
func (js *jobs) find(ctx context.Context, c *ambit.Caller, id string) (found *job, err error) {
	if len(id) > 2*jobIDLimit {
		return nil, nil
	}
	err = js.store.Update(ctx, c.Principal, func(tx state.Tx) (err error) {
		found, err = readJob(tx, c, id)
		return err
	})
	return found, err
}

func readJob(tx state.Tx, c *ambit.Caller, id string) (j *job, err error) {
	prefix := strconv.Quote(id)
	facts, err := tx.Marks(jobOwner(c), prefix)
	if err == nil && len(facts) > 0 {
		err = json.Unmarshal([]byte(strings.TrimPrefix(facts[0], prefix)), &j)
	}
	return j, err
}

// alias is the id under which a caller knows a job whose own id another upstream gave them first.
func alias(upstream, ownID string) string { return upstream + ":" + ownID }

// clientsID returns the id under which the caller knows an upstream's job.
func (js *jobs) clientsID(ctx context.Context, c *ambit.Caller, upstream, ownID string) string {
	if j, _ := js.find(ctx, c, alias(upstream, ownID)); j != nil && j.Upstream == upstream && j.OwnID == ownID {
		return j.ID
	}
	return ownID
}

func relatedJob(m *wire.Message) string {
	id, _ := m.Meta().Object(wire.MetaRelatedTask).Text("taskId")
	return id
}

// renameJobs returns m with the job that it describes, or that it is related to, under another id.
func renameJobs(m *wire.Message, rename func(string) string) *wire.Message {
	var renamed func(o rawjson.Object, path ...string) (rawjson.Object, bool)
	renamed = func(o rawjson.Object, path ...string) (rawjson.Object, bool) {
		if len(path) > 0 {
			if inner, ok := renamed(o.Object(path[0]), path[1:]...); ok {
				return o.WithObject(path[0], inner), true
			}
		} else if id, ok := o.Text("taskId"); ok {
			if other := rename(id); other != id {
				return o.With("taskId", rawjson.Quote(other)), true
			}
		}
		return o, false
	}
	out := *m
	body := &out.Params
	if m.IsResponse() {
		body = &out.Result
	}
	// A server's own tasks/* requests are about the client's tasks.
	if !m.IsRequest() || !strings.HasPrefix(m.Method, "tasks/") {
		*body, _ = renamed(*body)
	}
	*body, _ = renamed(*body, "task")
	*body, _ = renamed(*body, "_meta", wire.MetaRelatedTask)
	return &out
}
