package upstream

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	legacy, modern = wire.LatestLegacy, wire.Latest
	everyAsk       = `{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{}}`
	roleVariable   = "UPSTREAM_TEST_ROLE"
)

// TestMain lets the test binary stand in for the programs that the tests start.
func TestMain(m *testing.M) {
	switch role, detail, _ := strings.Cut(os.Getenv(roleVariable), " "); role {
	case "sdk":
		serveSDKOnStdio(detail)
	case "mock":
		serveMockOnStdio(detail)
	case "gateway":
		holdProcess()
	default:
		_ = flag.Set("test.parallel", "12") // These tests mostly wait.
		os.Exit(m.Run())
	}
}

func stdioConfig(role string) Config {
	self, _ := os.Executable()
	return Config{Command: []string{self}, Env: map[string]string{roleVariable: role, "GORACE": "atexit_sleep_ms=0"}}
}

// A record is a list of strings that goroutines add to.
type record struct {
	mu    sync.Mutex
	lines []string
}

func (r *record) add(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, line)
}

func (r *record) Write(p []byte) (int, error) {
	r.add(string(p))
	return len(p), nil
}

func (r *record) matching(part string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.lines), func(line string) bool { return !strings.Contains(line, part) })
}

func (r *record) count(part string) int { return len(r.matching(part)) }

func (r *record) await(t testing.TB, part string) string {
	t.Helper()
	testkit.Eventually(t, part, func() bool { return r.count(part) > 0 })
	return r.matching(part)[0]
}

type testPool struct {
	*Pool
	logs, recoveries *record
}

func newPool(t testing.TB, c Config, maxMessage ...int) testPool {
	t.Helper()
	testkit.NoError(t, c.Validate())
	p := testPool{logs: new(record), recoveries: new(record)}
	o := Options{Log: slog.New(slog.NewTextHandler(p.logs, nil)), Recovered: func() { p.recoveries.add("recovered") }}
	if len(maxMessage) > 0 {
		o.MaxMessage = maxMessage[0]
	}
	p.Pool = NewPool(c, o)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		p.Close(ctx)
	})
	return p
}

// A caller is a client as the relay would present it. It records what it hears.
type caller struct {
	*Conn
	record
	t    testing.TB
	auth Auth
	// meta is added to each request's _meta.
	meta rawjson.Object
	// stall keeps it from answering the server.
	stall bool
}

func (p testPool) caller(t testing.TB, key, version, capabilities string) *caller {
	c := &caller{t: t}
	client := &Client{Key: key, Version: version, Info: jsontext.Value(`{"name":"` + key + `","version":"1"}`), Capabilities: jsontext.Value(capabilities)}
	if version != modern {
		client.Peer = peerOf{c}
	}
	c.Conn = p.Conn(client)
	return c
}

type peerOf struct{ c *caller }

func (p peerOf) Notify(m *wire.Message) { p.c.add(string(m.Append(nil))) }

func (p peerOf) Request(ctx context.Context, m *wire.Message) (*wire.Message, error) {
	p.Notify(m)
	if p.c.stall {
		<-ctx.Done()
		p.c.add("withdrawn")
		return nil, errors.New("withdrawn")
	}
	return wire.Result(jsontext.Value(`"the relay's id"`), answerTo(m.Method)), nil
}

func answerTo(method string) rawjson.Object {
	return object(map[string]string{
		"elicitation/create":     `{"action":"accept","content":{"name":"Dana"}}`,
		"sampling/createMessage": `{"role":"assistant","model":"m","content":{"type":"text","text":"Paris"}}`,
		"roots/list":             `{"roots":[{"uri":"file:///project"}]}`,
	}[method])
}

func object(text string) rawjson.Object {
	o, err := rawjson.Parse([]byte(text))
	if err != nil {
		panic(fmt.Sprintf("%v in %s", err, text))
	}
	return o
}

func (c *caller) request(method string, params rawjson.Object) *Request {
	m := &wire.Message{ID: jsontext.Value("77"), Method: method, Params: params}
	meta := c.meta
	if c.modern {
		meta = meta.With(wire.MetaProtocolVersion, latestVersion).With(wire.MetaClientCapabilities, c.client.Capabilities)
	}
	return &Request{Message: m.WithMeta(meta), Auth: c.auth, Peer: peerOf{c}}
}

func (c *caller) try(ctx context.Context, tool string) (*wire.Message, error) {
	return c.Do(ctx, c.request("tools/call", object(`{"name":"`+tool+`","arguments":{}}`)))
}

func (c *caller) once(method string, params rawjson.Object) *wire.Message {
	c.t.Helper()
	reply, err := c.Do(c.t.Context(), c.request(method, params))
	if err != nil {
		c.t.Fatalf("%s: %v", method, err)
	}
	if string(reply.ID) != "77" {
		c.t.Fatalf("the reply has id %s", reply.ID)
	}
	return reply
}

// ask makes a request as a client of its era does, through every round, and returns the reply as JSON.
func (c *caller) ask(method, params string) string {
	c.t.Helper()
	for next := object(params); ; {
		reply := c.once(method, next)
		if kind, _ := reply.Result.Text("resultType"); kind != "input_required" || !c.modern {
			return string(reply.Append(nil))
		}
		next = c.continued(object(params), reply)
	}
}

func (c *caller) continued(params rawjson.Object, reply *wire.Message) rawjson.Object {
	answers := rawjson.Object{}
	for _, question := range reply.Result.Object("inputRequests") {
		c.add(string(question.Value))
		method, _ := question.Object().Text("method")
		answers = answers.WithObject(question.Name, answerTo(method))
	}
	if state := reply.Result.Get("requestState"); state != nil {
		params = params.With("requestState", state)
	}
	return params.WithObject("inputResponses", answers)
}

func (c *caller) call(tool string) string {
	c.t.Helper()
	return c.ask("tools/call", `{"name":"`+tool+`","arguments":{}}`)
}

func (c *caller) tools(maxAge time.Duration) *Listing {
	c.t.Helper()
	listing, err := c.List(c.t.Context(), "tools/list", c.auth, maxAge)
	testkit.NoError(c.t, err)
	return listing
}

// follow subscribes to the tool list and one resource, in the caller's era, and returns the way to stop following the resource.
func (c *caller) follow(uri string) (stop func()) {
	c.t.Helper()
	if !c.modern {
		has(c.t, c.ask(methodSubscribe, `{"uri":"`+uri+`"}`), `"result"`)
		return func() { has(c.t, c.ask(methodUnsubscribe, `{"uri":"`+uri+`"}`), `"result"`) }
	}
	ctx, stop := context.WithCancel(c.t.Context())
	filter := `{"toolsListChanged":true,"resourceSubscriptions":["` + uri + `"]}`
	acknowledged, err := c.Listen(ctx, object(filter), c.auth, peerOf{c})
	if err != nil || string(acknowledged.JSON()) != filter {
		c.t.Fatalf("Listen = %s, %v", acknowledged.JSON(), err)
	}
	return stop
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %s in %.600s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s in %.600s", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
