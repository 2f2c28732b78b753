package upstream

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

func TestEraIsFoundWhateverTheServerDoesWithTheOther(t *testing.T) {
	t.Parallel()
	for habit, want := range map[string][2]string{
		"refuses": {modern, legacy}, "ignores": {modern, legacy}, "exits": {modern, legacy},
		"modern-exits": {legacy, modern}, "slow": {modern, modern},
	} {
		t.Run(habit, func(t *testing.T) {
			t.Parallel()
			p := newPool(t, stdioConfig("mock "+habit))
			d, err := p.caller(t, "a", want[0], `{}`).Describe(t.Context(), Auth{})
			if err != nil || d.Version != want[1] {
				t.Fatalf("Describe = %+v, %v", d, err)
			}
			if want[0] == want[1] {
				return
			}
			lacks(t, string(d.Capabilities.JSON()), "tasks")
			heard := p.caller(t, "b", want[0], `{}`).call("heard")
			equal(t, "greetings once the era is known", strings.Count(heard, `"initialize"`)+strings.Count(heard, `"server/discover"`), 1)
		})
	}
}

func TestNoiseAndSizeFailAtMostOneCall(t *testing.T) {
	t.Parallel()
	c := newPool(t, stdioConfig("mock"), 6<<20).caller(t, "a", legacy, `{}`)
	has(t, c.call("noisy"), "heard at last")
	equal(t, "large text", strings.Count(c.call("large"), "xxxx"), 5<<18)
	for _, tool := range []string{"oversize", "oversize, id last"} {
		if _, err := c.try(t.Context(), tool); !errors.Is(err, wire.ErrTooLarge) || !strings.Contains(err.Error(), "6291456") {
			t.Errorf("%s: %v", tool, err)
		}
	}
	has(t, c.call("heard"), "noisy")
}

func TestServerGetsNoSecretOfOurs(t *testing.T) {
	t.Setenv("AMBIT_KEY", "ours")
	t.Setenv("NPM_CONFIG_TOKEN", "ours")
	t.Setenv("HTTPS_PROXY", "user:ours@proxy.test")
	t.Setenv("LC_ALL", "C")
	config := stdioConfig("mock")
	config.Env["OWN"] = "theirs"
	c := newPool(t, config).caller(t, "a", legacy, `{"sampling":{},"roots":{},"elicitation":{},"tasks":{"requests":{"sampling":{}}}}`)
	c.auth.Bearer, c.meta = "ours", object(`{"dev.ambit/task":"ours","kept":1}`)
	environment := c.call("environment")
	has(t, environment, "OWN=theirs", "PATH=", "LC_ALL=C")
	lacks(t, environment, "=ours", ":ours")
	heard := c.call("heard")
	has(t, heard, `"kept":1`, "elicitation", `"clientInfo":{"name":"a"`)
	lacks(t, heard, "ours", "sampling", "roots", `"id":77,"method"`)
}

func TestDelegateGetsEachCallsToken(t *testing.T) {
	config := stdioConfig("mock")
	config.Credential = Credential{Kind: CredentialDelegate, Delegate: "helper"}
	c := newPool(t, config).caller(t, "a", legacy, `{}`)
	equal(t, "tools, without a token", len(c.tools(0).Items), 1)
	if _, err := c.try(t.Context(), "heard"); !errors.Is(err, ErrCredential) {
		t.Errorf("a call without a token gives %v", err)
	}
	for _, c.auth.Bearer = range []string{"first", "second"} {
		has(t, c.call("heard"), `"dev.ambit/task":"`+c.auth.Bearer+`"`)
	}
}

func TestServersRequestsAreAnsweredOrRefused(t *testing.T) {
	config := stdioConfig("mock")
	config.Roots = true
	c := newPool(t, config).caller(t, "a", legacy, everyAsk)
	c.call("asks")
	for _, answer := range []string{`"id":"ping","result":{}`, `"id":"roots/list","result":{"roots"`, `"id":"sampling/createMessage","error"`, `"id":"made/up","error"`} {
		testkit.Eventually(t, answer, func() bool { return strings.Contains(c.call("heard"), answer) })
	}
	equal(t, "requests that reached the client", c.count(""), 1)
	c.Notify(t.Context(), &wire.Message{Method: "notifications/roots/list_changed"}, Auth{})
	has(t, c.call("heard"), "roots/list_changed")

	c.stall = true
	c.call("elicits")
	c.await(t, "elicitation/create")
	c.call("withdraws")
	c.await(t, "withdrawn")
}

func TestSharedProcessCannotReachAClient(t *testing.T) {
	config := stdioConfig("mock")
	config.Shared, config.Roots, config.Sampling = true, true, true
	c := newPool(t, config).caller(t, "a", legacy, everyAsk)
	c.call("elicits")
	testkit.Eventually(t, "the refusal", func() bool { return strings.Contains(c.call("heard"), `"id":5,"error"`) })
	has(t, c.call("heard"), `"capabilities":{}`)
	equal(t, "requests that reached the client", c.count(""), 0)
}

func TestTasksProgressOutlivesItsRequest(t *testing.T) {
	p := newPool(t, stdioConfig("mock"))
	c := p.caller(t, "a", legacy, `{}`)
	c.meta = object(`{"progressToken":"mine"}`)
	c.call("task")
	c.await(t, `"progressToken":"mine"`)
	has(t, p.caller(t, "b", modern, `{}`).ask("tasks/get", `{"taskId":"t"}`), "-32601")
}

func TestNewProcessIsToldWhatTheOldOneKnew(t *testing.T) {
	c := newPool(t, stdioConfig("mock")).caller(t, "a", legacy, `{}`)
	c.ask(methodSetLevel, `{"level":"warning"}`)
	c.follow("test://a")
	if _, err := c.try(t.Context(), "exit"); err == nil || !strings.Contains(err.Error(), "exit status 2") {
		t.Errorf("a call that the server died in gives %v", err)
	}
	heard := c.call("heard")
	has(t, heard, `"level":"warning"`, `"uri":"test://a"`)
	lacks(t, heard, `"exit"`)
	c.await(t, "tools/list_changed")
}

func TestServerThatStopsReadingBlocksNobody(t *testing.T) {
	t.Parallel()
	p := newPool(t, stdioConfig("mock"))
	c := p.caller(t, "a", legacy, `{}`)
	c.call("deaf")
	for range 3 {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := c.Do(ctx, c.request("tools/call", object(`{}`).With("fill", rawjson.Quote(strings.Repeat("x", 1<<20)))))
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Do = %v", err)
		}
	}
	has(t, p.caller(t, "b", legacy, `{}`).call("heard"), "initialize")
}

func TestFailingServerIsBackedOffFromAndFoundAgain(t *testing.T) {
	t.Parallel()
	config := stdioConfig("mock")
	config.Dir, config.Env["SERVER_KEY"] = t.TempDir(), "opensesame"
	broken := filepath.Join(config.Dir, "broken")
	testkit.NoError(t, os.WriteFile(broken, nil, 0o600))
	p := newPool(t, config)
	equal(t, "state at first", p.Health().State, StateIdle)
	c := p.caller(t, "a", legacy, `{}`)
	testkit.Eventually(t, "a refusal without a try", func() bool {
		_, err := c.try(t.Context(), "heard")
		has(t, err.Error(), "exit status 3", "cannot log in")
		lacks(t, err.Error(), "opensesame", "hunter2")
		return strings.Contains(err.Error(), "tried again shortly")
	})
	equal(t, "state", p.Health().State, StateDown)

	testkit.NoError(t, os.Remove(broken))
	p.recoveries.await(t, "recovered")
	c.call("heard")
	equal(t, "state at last", p.Health().State, StateUp)
}

func TestCapEvictsTheIdlestOrRefuses(t *testing.T) {
	config := stdioConfig("mock")
	config.MaxConnections = 2
	p := newPool(t, config)
	a, b, c := p.caller(t, "a", legacy, `{}`), p.caller(t, "b", legacy, `{}`), p.caller(t, "c", legacy, `{}`)
	a.call("environment")
	b.call("environment")
	c.call("environment")
	has(t, b.call("heard"), "environment")
	lacks(t, a.call("heard"), "environment")

	for _, busy := range []*caller{a, b} {
		go busy.try(t.Context(), "never answered") //nolint:errcheck // it ends with the test
		testkit.Eventually(t, "the call to start", func() bool { return strings.Contains(busy.call("heard"), "never answered") })
	}
	if _, err := c.try(t.Context(), "heard"); !errors.Is(err, ErrFull) {
		t.Errorf("at the cap: %v", err)
	}
}

func TestIdleProcessEndsUnlessItsClientListens(t *testing.T) {
	t.Parallel()
	config := stdioConfig("mock")
	config.Idle = 100 * time.Millisecond
	p := newPool(t, config)
	listener := &caller{t: t}
	listener.Conn = p.Conn(&Client{Key: "listener", Peer: peerOf{listener}, Live: func() bool { return true }})
	listener.call("environment")
	p.caller(t, "a", legacy, `{}`).call("heard")
	testkit.Eventually(t, "the idle process to end", func() bool { return p.Health().Connections == 1 })
	has(t, listener.call("heard"), "environment")
}
