package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
)

func textResult(format string, args ...any) (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf(format, args...)}}}, nil
}

// newSDKServer returns an official server that speaks the given revisions, or all.
func newSDKServer(versions ...string) *mcp.Server {
	var waiting, cancelled, subscribed atomic.Int32
	s := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ServerOptions{
		Instructions: "Be kind.", PageSize: 3, SupportedProtocolVersions: versions,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { subscribed.Add(1); return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { subscribed.Add(-1); return nil },
	})
	tool := func(name string, handler mcp.ToolHandler) {
		schema := `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region","default":"eu"}}}`
		s.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)}, handler)
	}
	tool("echo", func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return textResult("%s", r.Params.Arguments)
	})
	tool("who", func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return textResult("pid %d session %s", os.Getpid(), r.Session.ID())
	})
	tool("state", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return textResult("waiting %d cancelled %d subscribed %d", waiting.Load(), cancelled.Load(), subscribed.Load())
	})
	tool("wait", func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		waiting.Add(1)
		<-ctx.Done()
		cancelled.Add(1)
		return nil, ctx.Err()
	})
	tool("chatter", func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{}, errors.Join(
			r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1}),
			r.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "debug", Data: "whisper"}), //nolint:staticcheck // clients still use logs
			r.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "error", Data: "shout"}))   //nolint:staticcheck // as above
	})
	asks := func(request mcp.InputRequest) mcp.ToolHandler {
		return func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if len(r.Params.RequestState) < 2 {
				return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": request}, RequestState: r.Params.RequestState + "x"}, nil
			}
			answer, _ := json.Marshal(r.Params.InputResponses["q"])
			return textResult("answered %s", answer)
		}
	}
	tool("elicit", asks(&mcp.ElicitParams{Message: "Name?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)}))
	tool("sample", asks(&mcp.CreateMessageParams{MaxTokens: 1, Messages: []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: "?"}}}})) //nolint:staticcheck // clients still sample
	tool("change", func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		tool("added", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return textResult("new") })
		return &mcp.CallToolResult{}, s.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: "test://a"})
	})
	s.AddResource(&mcp.Resource{Name: "a", URI: "test://a"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "test://a", Text: "A"}}}, nil
	})
	return s
}

func serveSDKOnStdio(version string) {
	_ = newSDKServer(strings.Fields(version)...).Run(context.Background(), &mcp.StdioTransport{})
}

func sdkOverHTTP(t testing.TB, stateless bool, versions ...string) Config {
	s := newSDKServer(versions...)
	options := &mcp.StreamableHTTPOptions{Stateless: stateless, PropagateRequestCancellation: stateless}
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, options))
	t.Cleanup(server.Close)
	return Config{URL: server.URL}
}

// everyPairing runs a test for a client of each era before a server of each era, over each transport.
func everyPairing(t *testing.T, test func(t *testing.T, config Config, client, server string)) {
	for _, transport := range []string{"stdio", "http"} {
		for _, server := range []string{legacy, modern} {
			for _, client := range []string{legacy, modern} {
				t.Run(fmt.Sprintf("%s client, %s server on %s", client, server, transport), func(t *testing.T) {
					t.Parallel()
					config := stdioConfig("sdk " + server)
					if transport == "http" && server == legacy {
						config = sdkOverHTTP(t, false)
					} else if transport == "http" {
						config = sdkOverHTTP(t, true, modern)
					}
					test(t, config, client, server)
				})
			}
		}
	}
}

func TestRequestsAreInTheClientsEra(t *testing.T) {
	everyPairing(t, func(t *testing.T, config Config, client, server string) {
		c := newPool(t, config).caller(t, "a", client, `{}`)
		d, err := c.Describe(t.Context(), Auth{})
		testkit.NoError(t, err)
		equal(t, "version", d.Version, server)
		has(t, string(d.ServerInfo.JSON())+d.Instructions, `"sdk"`, "Be kind.")

		tools := c.tools(0)
		equal(t, "tools over three pages", len(tools.Items), 8)
		equal(t, "an unchanged listing", c.tools(0), tools)
		echo := tools.Find("echo")
		equal(t, "defaults", string(echo.Defaults().JSON()), `{"region":"eu"}`)

		request := c.request("tools/call", object(`{"name":"echo","arguments":{"region":" Zürich","n":1234567890123456789}}`))
		request.Params = echo.ParamHeaders()
		reply, err := c.Do(t.Context(), request)
		testkit.NoError(t, err)
		has(t, string(reply.Append(nil)), "Zürich", "1234567890123456789")

		read, missing := c.ask("resources/read", `{"uri":"test://a"}`), c.ask("resources/read", `{"uri":"test://none"}`)
		switch {
		case client == modern:
			has(t, read, `"resultType":"complete"`, `"ttlMs"`, `"cacheScope"`, wire.MetaServerInfo)
			has(t, missing, "-32602")
		case server == modern:
			lacks(t, read, "resultType", "ttlMs", "cacheScope", wire.MetaServerInfo)
			has(t, missing, "-32002")
			has(t, c.ask("ping", `{}`), `"result":{}`)
		}
		prompts, err := c.List(t.Context(), "prompts/list", Auth{}, 0)
		if err != nil || len(prompts.Items) != 0 {
			t.Errorf("a server with no prompts lists %v, %v", prompts, err)
		}
	})
}

func TestServerOfBothErasIsSpokenToInTheClients(t *testing.T) {
	for name, config := range map[string]Config{"stdio": stdioConfig("sdk"), "http": sdkOverHTTP(t, true)} {
		p := newPool(t, config)
		for _, version := range []string{"2025-03-26", modern, legacy} {
			d, err := p.caller(t, "a"+version, version, `{}`).Describe(t.Context(), Auth{})
			if err != nil || d.Version != version {
				t.Errorf("%s: a %s client gets %+v, %v", name, version, d, err)
			}
		}
	}
}

func TestProgressAndLogsReachOnlyTheirCaller(t *testing.T) {
	t.Parallel()
	for _, shared := range []bool{false, true} {
		everyPairing(t, func(t *testing.T, config Config, client, _ string) {
			config.Shared = shared
			p := newPool(t, config)
			c, other := p.caller(t, "a", client, `{}`), p.caller(t, "b", legacy, `{}`)
			other.ask(methodSetLevel, `{"level":"debug"}`)
			if c.meta = object(`{"progressToken":"mine"}`); client == modern {
				c.meta = c.meta.With(wire.MetaLogLevel, []byte(`"warning"`))
			} else {
				has(t, c.ask(methodSetLevel, `{"level":"warning"}`), `"result"`)
			}
			c.call("chatter")
			equal(t, "progress", c.count(`"progressToken":"mine"`), 1)
			equal(t, "logs below the level", c.count("whisper"), 0)
			// A shared process does not say whose a log is.
			if !shared || config.URL != "" {
				equal(t, "logs at the level", c.count("shout"), 1)
			}
			equal(t, "messages to another caller", other.count(""), 0)
		})
	}
}

func TestServerAsksTheClient(t *testing.T) {
	t.Parallel()
	everyPairing(t, func(t *testing.T, config Config, client, _ string) {
		c := newPool(t, config).caller(t, "a", client, everyAsk)
		has(t, c.call("elicit"), "answered", "Dana")
		equal(t, "questions", c.count("Name?"), 2)

		has(t, c.call("sample"), `"error"`)
		equal(t, "sampling requests without leave", c.count("sampling/createMessage"), 0)

		config.Sampling = true
		has(t, newPool(t, config).caller(t, "a", client, everyAsk).call("sample"), "answered", "Paris")
	})
}

func TestCancelAndTimeoutReachTheServer(t *testing.T) {
	t.Parallel()
	everyPairing(t, func(t *testing.T, config Config, client, _ string) {
		c := newPool(t, config).caller(t, "a", client, everyAsk)
		state := func(want string) func() bool {
			return func() bool {
				reply, err := c.try(t.Context(), "state")
				return err == nil && strings.Contains(string(reply.Append(nil)), want)
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		outcome := make(chan error)
		go func() {
			_, err := c.try(ctx, "wait")
			outcome <- err
		}()
		testkit.Eventually(t, "the call to start", state("waiting 1"))
		cancel()
		if err := <-outcome; !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call gives %v", err)
		}
		testkit.Eventually(t, "the cancellation", state("cancelled 1"))

		config.Timeout = time.Second
		c = newPool(t, config).caller(t, "a", client, everyAsk)
		if _, err := c.try(t.Context(), "wait"); !errors.Is(err, ErrTimeout) {
			t.Errorf("an unanswered call gives %v", err)
		}
		if config.URL == "" {
			testkit.Eventually(t, "the timeout's cancellation in a new process", state("cancelled 1"))
		} else {
			testkit.Eventually(t, "the timeout's cancellation", state("cancelled 2"))
		}
	})
}

func TestChangesReachThoseWhoFollow(t *testing.T) {
	t.Parallel()
	for _, shared := range []bool{false, true} {
		everyPairing(t, func(t *testing.T, config Config, client, _ string) {
			config.Shared = shared
			p := newPool(t, config)
			c, other := p.caller(t, "a", client, `{}`), p.caller(t, "b", client, `{}`)
			stop, stopOther := c.follow("test://a"), other.follow("test://b")
			before := c.tools(time.Hour)
			equal(t, "a young listing", c.tools(time.Hour), before)

			c.call("change")
			lacks(t, c.await(t, "notifications/resources/updated"), wire.MetaSubscriptionID)
			c.await(t, "notifications/tools/list_changed")
			if c.tools(time.Hour).Find("added") == nil {
				t.Error("a changed list was served from memory")
			}
			equal(t, "updates to another caller", other.count("updated"), 0)
			stop()
			stopOther()
			testkit.Eventually(t, "the subscriptions to end", func() bool { return strings.Contains(c.call("state"), "subscribed 0") })
		})
	}
}

func TestCallersAreApartUnlessShared(t *testing.T) {
	everyPairing(t, func(t *testing.T, config Config, client, server string) {
		who := func(p testPool, key string) string { return p.caller(t, key, client, `{}`).call("who") }
		p := newPool(t, config)
		equal(t, "one key, one connection", who(p, "a"), who(p, "a"))
		sessionless := config.URL != "" && server == modern
		equal(t, "two keys meet", who(p, "a") == who(p, "b"), sessionless)

		first := who(p, "a")
		p.Release("a")
		equal(t, "a released key meets its old connection", who(p, "a") == first, sessionless)

		config.Shared = true
		p = newPool(t, config)
		first = who(p, "a")
		p.Release("a")
		equal(t, "shared", who(p, "b"), first)
	})
}
