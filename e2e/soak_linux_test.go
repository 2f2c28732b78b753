//go:build soak

package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/pgtest"
)

var soakLength = flag.Duration("soak", 10*time.Minute, "how long the soak runs")

// Each second one person stays a while, and this many make one call. They fill
// every bounded memo within the first five minutes, so that growth after that is a leak.
const soakPassersBy = 60

const soakConfig = `
issuers: [{url: %q, audience: [ambit], roles_claim: roles, clients: {app: person}}]
roles:
  staff: {allow: {"*": [READ]}}
agents:
  helper: {tools: ["*"], max_risk: low}
limits: {session_idle: 10s}
upstreams:
  web:
    %s
    prefix: web_
    idle: 10s
    tools: {echo: {action: view, target: thing, risk: low}}
  local:
    %s
    prefix: local_
    idle: 10s
    tools: {echo: {action: view, target: thing, risk: low}}
`

func TestSoak(t *testing.T) {
	for name, storage := range map[string]string{"sqlite": "", "postgres": fmt.Sprintf("database: %q\n", pgtest.URL(t))} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			soak(t, storage)
		})
	}
}

func soak(t *testing.T, storage string) {
	issuer := startIssuer(t)
	config := fmt.Sprintf(soakConfig, issuer.URL, newMock(t, mockScript{}).address(), newMock(t, mockScript{Stdio: true}).address())
	s := newProject(t, map[string]string{"ambit.yaml": storage + config}).serve()
	gauges := []struct {
		name string
		read func() int
		// slack is what may be added to a tenth more than before.
		slack   int
		samples []int
	}{
		{name: "memory in KiB", read: func() int { return s.status("RssAnon") }, slack: 8 << 10},
		{name: "threads", read: func() int { return s.status("Threads") }, slack: 4},
		{name: "descriptors", read: s.descriptors, slack: 8},
		{name: "child processes", read: s.children, slack: 2},
	}
	visits, verdicts := 0, map[string]int{}
	people := 0
	newTask := func() string {
		people++
		person := issuer.Token(map[string]any{"sub": fmt.Sprint("person", people), "aud": "ambit", "azp": "app", "roles": []string{"staff"}})
		return fetch(t, s.base+"/v1/tasks", person, `{"agent":"helper","scope":{"ttl":"1m","allow":["READ"],"tools":{"web_echo":{"open":true,"max_calls":2}}}}`, nil).body.str("token")
	}
	for end, seconds := time.Now().Add(*soakLength), time.Tick(time.Second); (<-seconds).Before(end); visits++ {
		soakVisit(s, newTask(), visits, verdicts)
		for range soakPassersBy {
			verdicts[s.client(clientOptions{modern: true, bearer: newTask()}).call("web_echo", `{}`).verdict()]++
		}
		for i := range gauges {
			gauges[i].samples = append(gauges[i].samples, gauges[i].read())
		}
	}
	t.Logf("%d people, each with a task: %v", people, verdicts)
	if verdicts["ok"] < people || verdicts["task-gate/budget-spent"] < visits/2 {
		t.Error("too little work was done to tell anything")
	}
	for _, g := range gauges {
		var quarters [4]int
		for i := range quarters {
			quarter := slices.Sorted(slices.Values(g.samples[i*len(g.samples)/4 : (i+1)*len(g.samples)/4]))
			quarters[i] = quarter[len(quarter)/2]
		}
		t.Logf("%s, the median of each quarter: %v", g.name, quarters)
		// The first quarter warms up.
		if quarters[3] > quarters[1]+quarters[1]/10+g.slack {
			t.Errorf("%s did not level off", g.name)
		}
	}
	s.ambit("audit", "verify")
}

// soakVisit is one person's whole stay. Some clients say goodbye, and the rest just leave.
func soakVisit(s *served, task string, n int, verdicts map[string]int) {
	c := s.connect(clientOptions{modern: n%2 == 0, bearer: task})
	tools := []string{"web_echo", "web_echo", "web_echo", "undeclared"}
	if n%5 == 0 {
		tools = append(tools, "local_echo")
	}
	for _, tool := range tools {
		verdicts[c.call(tool, fmt.Sprintf(`{"n":%d}`, n)).verdict()]++
	}
	if c.modern {
		listening := c.start(c.message("subscriptions/listen", `{"notifications":{}}`))
		c.await("notifications/subscriptions/acknowledged")
		listening.cancel()
	} else if n%4 == 1 {
		c.fetch(http.MethodDelete, "", nil)
	}
}

func (s *served) children() (n int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		// The state and the parent follow the name.
		if fields := strings.Fields(string(data[strings.LastIndexByte(string(data), ')')+1:])); len(fields) > 1 && fields[1] == strconv.Itoa(s.cmd.Process.Pid) {
			n++
		}
	}
	return n
}
