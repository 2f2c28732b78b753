package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"
)

// A workload is one kind of request, sent to Ambit, the bare proxy and ToolHive.
type workload struct {
	*lab
	name       string
	contenders []*contender
	requests   int
	// text is what a call sends and must get back. With none, the request is a list.
	text string
	// strangers gives each request a principal and token of its own, and so no session.
	strangers bool
	noTask    bool
}

func workloads(l *lab) []*workload {
	calls := []*contender{l.ambit, l.bare, l.toolhiveProxy}
	small := strings.Repeat("word ", 14)
	return []*workload{
		{lab: l, name: "200-byte call", contenders: calls, requests: 20000, text: small},
		{lab: l, name: "100 KB call", contenders: calls, requests: 2500, text: strings.Repeat("some more words. ", 6000)},
		{lab: l, name: "list, 100 tools cut to 20", contenders: []*contender{l.ambit, l.bare, l.toolhiveVMCP}, requests: 8000},
		{lab: l, name: "200-byte call, a new principal each time", contenders: calls, requests: 3000, text: small, strangers: true, noTask: true},
		{lab: l, name: "200-byte call, a new principal and task each time", contenders: calls, requests: 3000, text: small, strangers: true},
		{lab: l, name: "200-byte call, an operator's Rego rule", contenders: []*contender{l.ambitWithRego, l.bare, l.toolhiveProxy}, requests: 10000, text: small},
	}
}

// serial makes every principal and every call's arguments new, so that no memo of a whole call can answer.
var serial atomic.Int64

const taskRequest = `{"scope":{"allow":["READ"],"tools":{"tool_007":{"args":{` +
	`"account":{"one_of":["1042","1043"]},"amount":{"min":0,"max":1000000000},"text":{"max_length":200000}}}}}}`

// newCaller signs a person in through three agents. For Ambit it also starts their task.
func (w *workload) newCaller(c *contender, conn *client) (caller, error) {
	who := caller{bearer: w.issuer.Token(map[string]any{
		"sub": fmt.Sprint("user-", serial.Add(1)), "aud": audience, "roles": []string{"reader"}, "act": []string{"helper", "worker", "planner"},
	})}
	if w.noTask || c != w.ambit && c != w.ambitWithRego {
		return who, nil
	}
	reply, err := conn.post("/v1/tasks", who, []byte(taskRequest))
	if err != nil {
		return who, fmt.Errorf("starting a task: %w", err)
	}
	var started struct {
		Token string `json:"token"`
	}
	err = json.Unmarshal(reply, &started)
	who.task = started.Token
	return who, err
}

// A lane is a connection, and the callers that take turns on it.
type lane struct {
	*client
	callers []caller
	body    []byte
}

func (w *workload) open(c *contender, requests int) (*lane, error) {
	conn, err := dial(c.address)
	if err != nil {
		return nil, err
	}
	l := &lane{client: conn}
	for len(l.callers) == 0 || w.strangers && len(l.callers) < requests {
		who, err := w.newCaller(c, conn)
		if err != nil {
			return nil, err
		}
		l.callers = append(l.callers, who)
	}
	if !w.strangers {
		err = conn.initialize(l.callers[0])
	}
	return l, err
}

// send makes the lane's nth request, and checks the reply.
func (w *workload) send(c *contender, l *lane, n int) error {
	id := serial.Add(1)
	if w.text == "" {
		l.body = fmt.Appendf(l.body[:0], `{"jsonrpc":"2.0","id":%d,"method":"tools/list"}`, id)
	} else {
		l.body = fmt.Appendf(l.body[:0], `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"tool_007","arguments":{"account":"1042","amount":%d,"text":"%s"}}}`, id, id, w.text)
	}
	reply, err := l.post("/mcp", l.callers[n%len(l.callers)], l.body)
	if err != nil {
		return err
	}
	right := bytes.Contains(reply, fmt.Appendf(nil, `"id":%d`, id))
	switch listed := bytes.Count(reply, []byte(`"inputSchema"`)); {
	case w.text != "":
		_, echoed, _ := bytes.Cut(reply, []byte(`"text":"`))
		right = right && len(echoed) > len(w.text) && string(echoed[:len(w.text)]) == w.text
	case c == w.bare:
		right = right && listed == allTools
	default:
		right = right && listed == allowedTools
	}
	if !right {
		return fmt.Errorf("a wrong reply: %.500s", reply)
	}
	return nil
}

// settle lets work that a contender put off, such as a flush, fall within its own measurement.
const settle = 150 * time.Millisecond

func (w *workload) cpuPerRequest(ctx context.Context, c *contender) (time.Duration, error) {
	each := max(1, int(float64(w.requests)**scale) / *connections)
	lanes := make([]*lane, *connections)
	var group errgroup.Group
	for i := range lanes {
		group.Go(func() (err error) {
			lanes[i], err = w.open(c, each)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	time.Sleep(settle)
	before, err := c.cpu()
	if err != nil {
		return 0, err
	}
	for _, l := range lanes {
		group.Go(func() (err error) {
			defer l.conn.Close()
			for n := 0; n < each && err == nil; n++ {
				if err = ctx.Err(); err == nil {
					err = w.send(c, l, n)
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	time.Sleep(settle)
	after, err := c.cpu()
	return (after - before) / time.Duration(each*len(lanes)), err
}

// addedLatency is each contender's 99th percentile for small calls on one connection, less the upstream's own.
func addedLatency(ctx context.Context, l *lab) ([]time.Duration, error) {
	w := workloads(l)[0]
	p99, err := interleave(append(w.contenders, l.upstream), func(c *contender) (time.Duration, error) {
		lane, err := w.open(c, 1)
		if err != nil {
			return 0, err
		}
		defer lane.conn.Close()
		samples := make([]time.Duration, max(100, int(5000**scale)))
		for n := 0; n < len(samples) && err == nil; n++ {
			start := time.Now()
			err = cmp.Or(ctx.Err(), w.send(c, lane, n))
			samples[n] = time.Since(start)
		}
		return percentile(samples, 99), err
	})
	if err != nil {
		return nil, err
	}
	added, direct := p99[:len(w.contenders)], p99[len(w.contenders)]
	for i := range added {
		if added[i] != 0 {
			added[i] -= direct
		}
	}
	return added, nil
}
