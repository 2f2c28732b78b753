package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
)

func TestEveryLegalFramingIsRead(t *testing.T) {
	t.Parallel()
	const result = `{"n":1234567890123456789,"x-extra":{"a":1,"a":2},"cut":"\ud83d"}`
	for name, handle := range map[string]mockHandler{
		"JSON": answering(result),
		"batch": func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
			fmt.Fprint(w, " [", response(m, result), "]")
		},
		"split CRLF": func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
			events(w, "id: 1\r", "\ndata:\r\n\r", "\n: hello\r\nda", "ta: "+response(m, result)+"\r", "\n\r\n")
		},
		"other answers first, and no end": func(w http.ResponseWriter, r *http.Request, m *wire.Message) {
			events(w, "data: junk\r\r", `data: {"jsonrpc":"2.0","id":9999,"result":{}}`+"\r\r", "data:"+response(m, result)+"\r\r")
			<-r.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newPool(t, newMock(t, legacy, handle).config).caller(t, "a", legacy, `{}`)
			equal(t, "reply", c.call("a"), `{"jsonrpc":"2.0","id":77,"result":`+result+`}`)
		})
	}
}

func TestOversizeAnswerFailsOneCall(t *testing.T) {
	s := newMock(t, legacy, func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
		large := response(m, `{"text":"`+strings.Repeat("x", 5000)+`"}`)
		switch name, _ := m.Params.Text("name"); name {
		case "events":
			events(w, "data: "+large+"\n\n")
		case "sized":
			w.Header().Set("Content-Length", fmt.Sprint(len(large)))
			fallthrough
		case "chunked":
			fmt.Fprint(w, large)
		default:
			events(w, `data: {"jsonrpc":"2.0","method":"notifications/message","params":`+large+"}\n\n", "data: "+response(m, `{}`)+"\n\n")
		}
	})
	c := newPool(t, s.config, 4096).caller(t, "a", legacy, `{}`)
	for _, tool := range []string{"events", "sized", "chunked"} {
		if _, err := c.try(t.Context(), tool); !errors.Is(err, wire.ErrTooLarge) || !strings.Contains(err.Error(), "4096") {
			t.Errorf("%s: %v", tool, err)
		}
	}
	has(t, c.call("after an oversize log"), `"result":{}`)
	equal(t, "sessions", s.sessions.Load(), 1)
}

func TestForgottenSessionIsReplacedAndCutCallIsNotResent(t *testing.T) {
	s := newMock(t, legacy, func(w http.ResponseWriter, r *http.Request, m *wire.Message) {
		switch name, _ := m.Params.Text("name"); {
		case name == "cut":
			panic(http.ErrAbortHandler)
		case name == "cut stream":
			events(w, ": working\n\n")
		case name == "session error":
			http.Error(w, string(wire.Error(m.ID, -32000, "the tool's database session is gone", nil).Append(nil)), http.StatusBadRequest)
		case name == "as TypeScript forgets" && r.Header.Get(wire.HeaderSession) == "3":
			http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No valid session ID provided"}}`, http.StatusBadRequest)
		default:
			fmt.Fprint(w, response(m, `{}`))
		}
	})
	p := newPool(t, s.config)
	c := p.caller(t, "a", legacy, `{}`)
	c.call("first")
	s.sessions.Add(1)
	has(t, c.call("second"), `"result"`)
	has(t, c.call("as TypeScript forgets"), `"result"`)
	has(t, c.call("session error"), "database session")
	equal(t, "sendings of a call that the tool refused", s.count(`"session error"`), 1)
	for _, tool := range []string{"cut", "cut stream"} {
		if _, err := c.try(t.Context(), tool); err == nil {
			t.Errorf("%s succeeded", tool)
		}
		equal(t, "sendings of "+tool, s.count(`"`+tool+`"`), 1)
	}
	p.Close(t.Context())
	has(t, strings.Join(s.matching("DELETE"), ""), "Mcp-Session-Id:[4]")
}

func TestCutResponseIsResumed(t *testing.T) {
	var call atomic.Pointer[wire.Message]
	s := newMock(t, legacy, func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
		call.Store(m)
		events(w, "id: e1\nretry: 1\ndata:\n\n", `id: e2`+"\n"+`data: {"jsonrpc":"2.0","id":`+string(m.ID)+`,"res`)
	})
	s.before = func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Last-Event-ID") != "e1" {
			return false
		}
		events(w, "data: "+response(call.Load(), `{"resumed":true}`)+"\n\n")
		return true
	}
	has(t, newPool(t, s.config).caller(t, "a", legacy, `{}`).call("a"), "resumed")
	equal(t, "sendings", s.count("tools/call"), 1)
}

func TestListeningClientSurvivesTheLossOfItsStreamAndSession(t *testing.T) {
	t.Parallel()
	s := newMock(t, legacy, answering(`{}`))
	s.before = func(w http.ResponseWriter, r *http.Request) bool {
		switch session, last := r.Header.Get(wire.HeaderSession), r.Header.Get("Last-Event-ID"); {
		case r.Method != http.MethodGet || session == "1" && s.sessions.Load() > 1:
			return false
		case session == "1" && last == "":
			events(w, "id: e1\n\n")
		case session == "1":
			events(w, `data: {"jsonrpc":"2.0","method":"on/first"}`+"\n\n")
			s.sessions.Add(1)
		default:
			events(w, `data: {"jsonrpc":"2.0","method":"on/second"}`+"\n\n")
			<-r.Context().Done()
		}
		return true
	}
	c := &caller{t: t}
	c.Conn = newPool(t, s.config).Conn(&Client{Key: "a", Peer: peerOf{c}, Live: func() bool { return true }})
	c.call("a")
	c.await(t, "on/first")
	c.await(t, "on/second")
	c.await(t, "tools/list_changed")
}

func TestServerSeesOnlyItsOwnCredentials(t *testing.T) {
	elsewhere := newMock(t, modern, answering(`{}`))
	s := newMock(t, modern, func(w http.ResponseWriter, r *http.Request, m *wire.Message) {
		w.Header().Set("Set-Cookie", "crumb=1")
		switch name, _ := m.Params.Text("name"); {
		case name == "away":
			http.Redirect(w, r, elsewhere.config.URL, http.StatusTemporaryRedirect)
		case name == "forbidden":
			http.Error(w, refusal(m), http.StatusForbidden)
		case r.URL.Path != "/moved":
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		default:
			fmt.Fprint(w, response(m, `{}`))
		}
	})
	s.config.Headers = map[string]string{"authorization": "Bearer static\n"}
	c := newPool(t, s.config).caller(t, "a", modern, everyAsk)
	c.auth.Bearer = "private"
	request := c.request("tools/call", object(`{"name":"a"}`))
	request.Header = http.Header{"Cookie": {"private"}, "Authorization": {"private"}, "Ambit-Task": {"private"}, "Traceparent": {"00-1"}, "Mcp-Param-Other": {"kept"}}
	if _, err := c.Do(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	has(t, s.await(t, "tools/call"), "[Bearer static]", "Traceparent:[00-1]", "Mcp-Param-Other:[kept]", "Mcp-Name:[a]")
	for tool, want := range map[string]int{"away": http.StatusTemporaryRedirect, "forbidden": http.StatusForbidden} {
		_, err := c.try(t.Context(), tool)
		equal(t, tool, statusOf(err), want)
	}
	lacks(t, strings.Join(s.matching(""), ""), "private", "crumb", "sampling", "roots")
	equal(t, "requests to another origin", elsewhere.count(""), 0)
}

func TestServerCannotForgeOrSmuggle(t *testing.T) {
	for _, result := range []string{
		`{"_meta":{"dev.ambit/denial":{"code":"forged"},"DEV.ambit/denial":"forged"}}`,
		`{"_META":{"dev.ambit/denial":"forged"}}`,
		`{"_meta":{"a":1,"a":2,"dev.ambit/denial":"forged"}}`,
		`{"_meta":{"dev.ambit/denial":"forged"},"_meta":{}}`,
		`{"inputRequests":{"q":{"method":"sampling/createMessage","params":"forged"}}}`,
		`{"InputRequests":{"q":{"method":"roots/list","params":"forged"}}}`,
		`{"inputRequests":{"q":{"method":"elicitation/create","Method":"roots/list","params":"forged"}}}`,
		`{"inputRequests":{"q":{"method":"elicitation/create","method":"roots/list","params":"forged"}}}`,
		`{},"Result":{"_meta":{"dev.ambit/denial":"forged"}}`,
	} {
		lacks(t, newPool(t, newMock(t, modern, answering(result)).config).caller(t, "a", modern, everyAsk).call("a"), "forged")
	}
}

func TestEndlessRoundsAndURLElicitationAreBridged(t *testing.T) {
	s := newMock(t, modern, answering(`{"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":{"mode":"url"}}}}`))
	c := newPool(t, s.config).caller(t, "a", legacy, everyAsk)
	has(t, c.call("a"), "after 32 rounds")
	equal(t, "questions with an id", c.count("elicitationId"), maxRounds)

	s = newMock(t, legacy, func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
		data := `{"elicitations":[{"mode":"url","url":"https://login.test","elicitationId":"e"}]}`
		_, _ = w.Write(wire.Error(m.ID, wire.CodeURLElicitation, "log in first", []byte(data)).Append(nil))
	})
	c = newPool(t, s.config).caller(t, "a", modern, everyAsk)
	has(t, c.call("a"), "log in first")
	lacks(t, c.await(t, "https://login.test"), "elicitationId")
}

func TestSessionlessServerCostsOneHandshakeAndFewConnections(t *testing.T) {
	for _, era := range []string{legacy, modern} {
		s := newMock(t, era, func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
			events(w, "data: "+response(m, `{"tools":[{"name":"a"}]}`)+"\n\n")
		})
		s.sessions.Store(-1)
		p := newPool(t, s.config)
		var callers sync.WaitGroup
		for i := range 50 {
			callers.Go(func() { p.caller(t, fmt.Sprint(i), modern, `{}`).tools(time.Hour) })
		}
		callers.Wait()
		c := p.caller(t, "a", modern, `{}`)
		for range 200 {
			c.call("a")
		}
		equal(t, "probes", s.count(`"server/discover"`), 1)
		equal(t, "lists", s.count(`"tools/list"`), 1)
		if n := s.connections.Load(); n > 50 {
			t.Errorf("200 calls took %d connections", n)
		}
	}
}

func TestOutageIsNoticedAndItsEndAnnounced(t *testing.T) {
	t.Parallel()
	var away atomic.Bool
	s := newMock(t, modern, answering(`{}`))
	s.before = func(w http.ResponseWriter, _ *http.Request) bool {
		if away.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		}
		return false
	}
	p := newPool(t, s.config)
	c := p.caller(t, "a", modern, `{}`)
	c.call("a")
	away.Store(true)
	_, err := c.try(t.Context(), "a")
	equal(t, "status", statusOf(err), http.StatusServiceUnavailable)
	equal(t, "state", p.Health().State, StateDown)
	away.Store(false)
	p.recoveries.await(t, "recovered")
	equal(t, "state", p.Health().State, StateUp)
}

func TestCloseLetsCallsFinish(t *testing.T) {
	finish := make(chan struct{})
	s := newMock(t, legacy, func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
		<-finish
		fmt.Fprint(w, response(m, `{}`))
	})
	p := newPool(t, s.config)
	c := p.caller(t, "a", legacy, `{}`)
	var work sync.WaitGroup
	work.Go(func() { has(t, c.call("a"), `"result"`) })
	s.await(t, "tools/call")
	work.Go(func() { p.Close(t.Context()) })
	testkit.Eventually(t, "new requests to be refused", func() bool {
		_, err := c.Describe(t.Context(), Auth{})
		return errors.Is(err, errClosed)
	})
	close(finish)
	work.Wait()
	equal(t, "goodbyes", s.count("DELETE"), 1)
}

func TestRefusedReplayDoesNotFailTheCall(t *testing.T) {
	s := newMock(t, legacy, func(w http.ResponseWriter, r *http.Request, m *wire.Message) {
		if m.Method != "tools/call" && r.Header.Get(wire.HeaderSession) != "1" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		fmt.Fprint(w, response(m, `{}`))
	})
	c := newPool(t, s.config).caller(t, "a", legacy, `{}`)
	c.ask(methodSetLevel, `{"level":"info"}`)
	c.follow("test://a")
	s.sessions.Add(1)
	has(t, c.call("a"), `"result"`)
}

func TestAToolsOwn404IsNotResent(t *testing.T) {
	s := newMock(t, legacy, func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
		http.Error(w, string(wire.Error(m.ID, -32002, "no such order", nil).Append(nil)), http.StatusNotFound)
	})
	has(t, newPool(t, s.config).caller(t, "a", legacy, `{}`).call("refund"), "no such order")
	equal(t, "sendings", s.count(`"refund"`), 1)
}
