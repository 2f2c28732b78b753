package upstream

import (
	"errors"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
)

func TestHeldCallBelongsToOneRoundOfOneCaller(t *testing.T) {
	p := newPool(t, sdkOverHTTP(t, false))
	c, thief := p.caller(t, "a", modern, everyAsk), p.caller(t, "b", modern, everyAsk)
	params := object(`{"name":"elicit","arguments":{}}`)
	second := c.continued(params, c.once("tools/call", params))

	equal(t, "another caller", thief.once("tools/call", second).ErrorCode(), wire.CodeInvalidParams)
	equal(t, "another tool", c.once("tools/call", second.With("name", []byte(`"echo"`))).ErrorCode(), wire.CodeInvalidParams)
	unanswered := c.once("tools/call", second.Without("inputResponses"))
	has(t, string(unanswered.Append(nil)), "input_required", "Name?")
	equal(t, "a used state", c.once("tools/call", second).ErrorCode(), wire.CodeInvalidParams)

	third := c.once("tools/call", c.continued(params, unanswered))
	has(t, string(c.once("tools/call", c.continued(params, third)).Append(nil)), "Dana")
}

func TestHeldCallsAreBoundedAndExpire(t *testing.T) {
	t.Parallel()
	config := stdioConfig("sdk " + legacy)
	c := newPool(t, config).caller(t, "a", modern, everyAsk)
	params := object(`{"name":"elicit","arguments":{}}`)
	for range maxHeldByClient {
		c.once("tools/call", params)
	}
	if _, err := c.try(t.Context(), "elicit"); !errors.Is(err, errTooManyHeld) {
		t.Errorf("past the bound: %v", err)
	}

	config.Timeout = time.Second
	p := newPool(t, config)
	c = p.caller(t, "a", modern, everyAsk)
	late := c.continued(params, c.once("tools/call", params))
	testkit.Eventually(t, "the held call to expire", func() bool {
		p.held.mu.Lock()
		defer p.held.mu.Unlock()
		return len(p.held.byState)+len(p.held.byClient) == 0
	})
	equal(t, "an expired state", c.once("tools/call", late).ErrorCode(), wire.CodeInvalidParams)
}

func TestConcurrentQuestionsOnOneProcessAreAllAnswered(t *testing.T) {
	for _, version := range []string{legacy, modern} {
		c := newPool(t, stdioConfig("sdk "+legacy)).caller(t, "a", version, everyAsk)
		replies := make(chan string)
		for range 8 {
			go func() { replies <- c.call("elicit") }()
		}
		for range 8 {
			has(t, <-replies, "Dana")
		}
	}
}
