package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/ambit-gate/ambit/internal/wire"
)

// A workload is one kind of request, and who sends it.
type workload struct {
	request
	// requests is how many make a round, and lanes on how many connections if not the usual number.
	requests, lanes int
	modern          bool
	// strangers gives each request a principal and token of its own, and so no session.
	strangers bool
	// shortSessions gives each request a session of its own.
	shortSessions bool
	// among, if set, is the size of the config's list of principals, and the callers' only role is there.
	among int
	hops  int
	// The callers' task has scope, or else [usualScope], in its first block and in that many more.
	scope      string
	narrowings int
	noTask     bool
}

// serial numbers principals and requests.
var serial atomic.Int64

const usualScope = `{"allow":["READ"],"tools":{"` + ruledTool + `":{"args":{` +
	`"account":{"one_of":["1042","1043"]},"amount":{"min":0,"max":1000000000},"text":{"max_length":200000}}}}}`

// newCaller signs a person in through a chain of agents.
func (l *lab) newCaller(w *workload) (who caller) {
	nearestFirst := slices.Clone(chain(w.hops))
	slices.Reverse(nearestFirst)
	claims := map[string]any{"aud": audience, "act": nearestFirst}
	if w.among > 0 {
		who.principal = principal(int64(w.among) - 1 - serial.Add(1)%int64(w.among))
	} else {
		who.principal, claims["roles"] = principal(serial.Add(1)), []string{"reader"}
	}
	claims["sub"] = who.principal
	who.bearer = l.issuer.Token(claims)
	if who.starter = who.bearer; w.strangers && !w.noTask {
		claims["jti"] = "starter"
		who.starter = l.issuer.Token(claims)
	}
	if w.modern {
		who.mirrors = fmt.Sprintf("%s: %s\r\n%s: %s\r\n%s: %s\r\n", wire.HeaderVersion, wire.Latest, wire.HeaderMethod, w.method, wire.HeaderName, w.name)
	}
	return who
}

func (w *workload) startTask(conn client, who caller) (token string, err error) {
	path := "/v1/tasks"
	who.bearer = who.starter
	for range 1 + w.narrowings {
		reply, err := conn.post(path, who, []byte(`{"scope":`+cmp.Or(w.scope, usualScope)+`}`))
		var started struct {
			Token string `json:"token"`
		}
		if err = cmp.Or(err, json.Unmarshal(reply, &started)); err != nil {
			return "", fmt.Errorf("starting a task: %w", err)
		}
		path, who.task = "/v1/tasks/narrow", started.Token
	}
	return who.task, nil
}

// A lane is a connection, and the callers that take turns on it.
type lane struct {
	client
	work    *workload
	callers []caller
	sent    int
	body    []byte
}

// A crowd is a workload's lanes to one contender.
type crowd struct {
	*contender
	lanes []*lane
	// each is a lane's share of a round.
	each int
}

// gather signs everyone in before it connects, since an idle connection would be dropped meanwhile.
func (l *lab) gather(w *workload, c *contender) (*crowd, error) {
	lanes := make([]*lane, cmp.Or(w.lanes, *connections))
	each := max(1, int(float64(w.requests)**scale)/len(lanes))
	var signing sync.WaitGroup
	for i := range lanes {
		lanes[i] = &lane{work: w}
		signing.Go(func() {
			for len(lanes[i].callers) == 0 || w.strangers && len(lanes[i].callers) < each {
				lanes[i].callers = append(lanes[i].callers, l.newCaller(w))
			}
		})
	}
	signing.Wait()
	var opening errgroup.Group
	for _, lane := range lanes {
		opening.Go(func() error { return lane.open(c) })
	}
	return &crowd{c, lanes, each}, opening.Wait()
}

// open connects. With Ambit it also starts each caller's task.
func (l *lane) open(c *contender) (err error) {
	w := l.work
	l.client, err = c.connect()
	for i := 0; i < len(l.callers) && c.isAmbit && !w.noTask && err == nil; i++ {
		l.callers[i].task, err = w.startTask(l, l.callers[i])
	}
	if err != nil || w.strangers || w.modern || w.path != "" {
		return err
	}
	return initialize(l, l.callers[0])
}

func (c *crowd) close() {
	for _, l := range c.lanes {
		_ = l.Close()
	}
}

// send makes the lane's next request, and checks the reply.
func (l *lane) send() error {
	n, who := serial.Add(1), l.callers[l.sent%len(l.callers)]
	if l.sent++; l.work.shortSessions {
		if err := l.client.(*httpClient).renewSession(who); err != nil {
			return err
		}
	}
	l.body = l.work.append(l.body[:0], n, who)
	reply, err := l.post(cmp.Or(l.work.path, "/mcp"), who, l.body)
	if err != nil {
		return err
	}
	return l.work.check(reply, n)
}

// drive has each lane send its share of a round, and go on until the time given has passed.
func (c *crowd) drive(ctx context.Context, atLeast time.Duration) (requests int, err error) {
	var group errgroup.Group
	var sent atomic.Int64
	began := time.Now()
	for _, l := range c.lanes {
		group.Go(func() (err error) {
			for n := 0; err == nil && (n < c.each || time.Since(began) < atLeast); n++ {
				err = cmp.Or(ctx.Err(), l.send())
				sent.Add(1)
			}
			return err
		})
	}
	err = group.Wait()
	return int(sent.Load()), err
}

// A cost is that of one request: the contender's CPU time, and its share of the time that all took.
type cost struct{ cpu, wall time.Duration }

// settle lets work that a contender put off, such as a flush, fall within its own measurement.
const settle = 150 * time.Millisecond

// measure returns what each of the requests that work makes costs the contender.
func (c *contender) measure(work func() (requests int, err error)) (cost, error) {
	time.Sleep(settle)
	before, err := c.cpu()
	if err != nil {
		return cost{}, err
	}
	began := time.Now()
	requests, err := work()
	if err != nil {
		return cost{}, err
	}
	wall := time.Since(began)
	time.Sleep(settle)
	after, err := c.cpu()
	return cost{(after - before) / time.Duration(requests), wall / time.Duration(requests)}, err
}
