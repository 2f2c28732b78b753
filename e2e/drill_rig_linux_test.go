//go:build outside

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ambit-gate/ambit/internal/devissuer"
	"github.com/ambit-gate/ambit/internal/testkit"
)

const (
	drillConfig = replicaSharing + `
issuers: [{url: %q, audience: [ambit], clients: {app: person, bot: helper}}]
suppliers: {roles: {url: "http://%s"}}
roles:
  staff: {allow: {"*": [READ]}}
agents:
  helper: {tools: ["*"], max_risk: low}
limits: {requests_per_principal: 16}
upstreams:
  mock:
    url: http://%s/mcp
    tools:
      "*": {action: view, target: thing, risk: low}
      wipe: {action: delete, target: thing, risk: low}
# policy
`
	drillBudget = 5
	drillScope  = `{"tools":{"pay":{"open":true,"max_calls":%d},"echo":{"open":true,"args":{"forbidden":{"equals":false}}}}}`
)

// A rig is three replicas behind nginx, under load, with all that they depend on.
type rig struct {
	*project
	postgres                     *drillPostgres
	database, supplier, upstream *cable
	issuer                       *devissuer.Issuer
	mock                         *mock
	addresses                    []string
	replicas                     [3]*served
	// front stands for nginx.
	front *served
	// smallDisk is set if the last replica's log is on a file system of its own.
	smallDisk bool

	// The bearers of the load: a person, their agent, a revoked person's agent, and the task of the moment.
	person, agent, revoked string
	// session is one legacy session, which must outlive every drill.
	session *client
	task    atomic.Pointer[jsonText]
	drill   atomic.Pointer[string]
	calls   atomic.Int64
}

func newRig(t *testing.T) *rig {
	r := &rig{postgres: newDrillPostgres(t), issuer: startIssuer(t)}
	r.mock = newMock(t, mockScript{Modern: true, Tools: []string{"echo", "pay", "wipe", "wait", "big"}})
	roles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"roles":["staff"]}`) }))
	t.Cleanup(roles.Close)
	r.database, r.supplier = newCable(t, r.postgres.address), newCable(t, roles.Listener.Addr().String())
	r.upstream = newCable(t, strings.TrimSuffix(strings.TrimPrefix(r.mock.url, "http://"), "/mcp"))
	r.project = newProject(t, map[string]string{"ambit.yaml": fmt.Sprintf(drillConfig, r.issuer.URL, r.supplier.address, r.upstream.address)})
	r.env = append(r.env, "DATABASE="+drillDatabase(r.database.address), "STATE=operator")
	r.ambit("keys", "new", "keys.json")
	r.ambit("revoke", "--user", "mallory")

	disk := r.path("replica2/audit")
	testkit.NoError(t, os.MkdirAll(disk, 0o700))
	if r.smallDisk = unix.Mount("tmpfs", disk, "tmpfs", 0, "size=64m") == nil; r.smallDisk {
		t.Cleanup(func() { testkit.NoError(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	}
	for i := range r.replicas {
		r.addresses = append(r.addresses, lastingAddress(t))
		r.start(i)
	}
	base := "http://" + startNginx(t, r.addresses)
	r.front = &served{project: r.project, base: base, url: base + "/mcp"}
	r.person, r.agent, r.revoked = r.bearer("alice", "app"), r.bearer("alice", "bot"), r.bearer("mallory", "bot")
	r.session = r.front.connect(clientOptions{bearer: r.agent})
	r.drill.Store(new("start"))
	testkit.Eventually(t, "a task starts", r.newTask)
	return r
}

func (r *rig) start(i int) {
	r.replicas[i] = r.withState(fmt.Sprint("replica", i)).serve("--listen", r.addresses[i])
}

func (r *rig) bearer(user, client string) string {
	return r.issuer.Token(map[string]any{"sub": user, "azp": client, "aud": "ambit"})
}

func (r *rig) newTask() bool {
	c := r.front.client(clientOptions{bearer: r.person})
	c.url = r.front.base + "/v1/tasks"
	started := drillPost(c, jsonf(`{"agent":"helper","scope":`+drillScope+`}`, drillBudget))
	if started.str("token") == "" {
		return false
	}
	r.task.Store(&started)
	return true
}

// drillPost returns what came back, if anything did.
func drillPost(c *client, body jsonText) jsonText {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	response, err := c.do(ctx, http.MethodPost, body, nil)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return jsonText(data)
}

// The checker knows a call by its arguments: its number, its drill, its task, and whether it must be denied.
func (r *rig) numbered(c *client, tool, task string, forbidden bool) jsonText {
	return c.message("tools/call", jsonf(`{"name":%q,"arguments":{"n":%d,"drill":%q,"task":%q,"forbidden":%v}}`, tool, r.calls.Add(1), *r.drill.Load(), task, forbidden))
}

func (r *rig) call(to *served, bearer, tool string, forbidden bool) (verdict string) {
	c := to.client(clientOptions{modern: true, bearer: bearer})
	return drillPost(c, r.numbered(c, tool, "", forbidden)).verdict()
}

// load sends good and bad calls through nginx until it is stopped. Its workers race for each task's budget.
func (r *rig) load() (stop func()) {
	ctx, cancel := context.WithTimeout(r.t.Context(), 10*time.Minute)
	var workers sync.WaitGroup
	for range 3 {
		workers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				task := r.task.Load()
				switch c := r.front.client(clientOptions{modern: true, bearer: task.str("token")}); i % 6 {
				case 0:
					drillPost(r.session, r.numbered(r.session, "echo", "", false))
				case 1:
					r.call(r.front, r.agent, "wipe", true)
				case 2:
					r.call(r.front, []string{r.revoked, c.bearer}[i/6%2], "echo", true)
				default:
					if drillPost(c, r.numbered(c, "pay", task.str("id"), false)).verdict() == "task-gate/budget-spent" && task == r.task.Load() {
						r.newTask()
					}
				}
				time.Sleep(30 * time.Millisecond)
			}
		})
	}
	return func() {
		cancel()
		workers.Wait()
	}
}

// await waits until a replica gives an ordinary call this verdict.
func (r *rig) await(t *testing.T, replica *served, bearer, verdict string) {
	t.Helper()
	testkit.Eventually(t, replica.base+" answers "+verdict, func() bool { return r.call(replica, bearer, "echo", false) == verdict })
}

// allDeny waits for each replica to give this denial, and then sends it a call that must not run.
func (r *rig) allDeny(t *testing.T, verdict string) {
	t.Helper()
	for _, replica := range r.replicas {
		r.await(t, replica, r.agent, verdict)
		r.call(replica, r.agent, "echo", true)
	}
}

// recovered waits until every replica serves again, knows the session, and can spend.
func (r *rig) recovered(t *testing.T) {
	t.Helper()
	for _, replica := range r.replicas {
		r.await(t, replica, r.agent, "ok")
		session := r.session.sentTo(replica)
		testkit.Eventually(t, replica.base+" has the session", func() bool { return drillPost(session, r.numbered(session, "echo", "", false)).verdict() == "ok" })
		testkit.Eventually(t, replica.base+" spends again", func() bool {
			task := r.task.Load()
			c := replica.client(clientOptions{modern: true, bearer: task.str("token")})
			return drillPost(c, r.numbered(c, "pay", task.str("id"), false)).verdict() == "ok"
		})
	}
}

// check holds what reached the upstream against the rules and the trail, as a machine with no log of its own sees it.
func (r *rig) check(t *testing.T) {
	reached, paid := map[jsonText]jsonText{}, map[string]int{}
	for _, call := range r.mock.calls() {
		params := call.Message.at("params")
		arguments := params.at("arguments")
		if arguments.at("forbidden") != "false" || reached[arguments.at("n")] != "" {
			t.Errorf("a call ran that was forbidden, or ran twice: %.300s", params)
		}
		reached[arguments.at("n")] = arguments
		if params.str("name") == "pay" {
			if paid[arguments.str("task")]++; paid[arguments.str("task")] > drillBudget {
				t.Errorf("a budget was overspent: %s", arguments)
			}
		}
	}
	ran, auditor := len(reached), r.withState("auditor")
	defer func() {
		for _, arguments := range reached {
			t.Errorf("a call ran without a record: %s", arguments)
		}
	}()
	denials := map[string]int{}
	testkit.Eventually(t, "the trail has every call", func() bool {
		clear(denials)
		for _, record := range auditor.records() {
			if record.Decision == "allow" {
				delete(reached, jsonText(record.Arguments).at("n"))
			} else {
				denials[record.Code]++
			}
		}
		return len(reached) == 0
	})
	for _, code := range []string{"ceiling", "revoked", "argument-out-of-scope", "budget-spent"} {
		if denials[code] == 0 {
			t.Errorf("the load never met %s", code)
		}
	}
	t.Logf("%d calls, of which %d ran, in %d tasks; denials: %v\n%s", r.calls.Load(), ran, len(paid), denials, auditor.ambit("audit", "verify"))
}
