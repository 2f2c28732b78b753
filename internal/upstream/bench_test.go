package upstream

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// BenchmarkDo compares a call with a bare round trip of the same bytes. Both include the server's work.
func BenchmarkDo(b *testing.B) {
	for _, size := range []int{200, 100_000} {
		for _, framing := range []string{"json", "events"} {
			text := rawjson.Quote(strings.Repeat("x", size))
			server := httptest.NewServer(echoServer(framing, text))
			c := newPool(b, Config{URL: server.URL}).caller(b, "a", modern, `{}`)
			request := c.request("tools/call", object(`{"name":"a","arguments":{"text":`+string(text)+`}}`))
			b.Run(fmt.Sprintf("%d/%s/pool", size, framing), func(b *testing.B) {
				for b.Loop() {
					if reply, err := c.Do(b.Context(), request); err != nil || len(reply.Result.Get("text")) != len(text) {
						b.Fatal(err)
					}
				}
			})
			body := request.Message.Append(nil)
			b.Run(fmt.Sprintf("%d/%s/bare", size, framing), func(b *testing.B) {
				for b.Loop() {
					response, err := server.Client().Post(server.URL, "application/json", bytes.NewReader(body))
					testkit.NoError(b, err)
					_, _ = io.Copy(io.Discard, response.Body)
					response.Body.Close()
				}
			})
			server.Close()
		}
	}
}

func echoServer(framing string, text []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		head := make([]byte, 40)
		_, _ = io.ReadFull(r.Body, head)
		_, _ = io.Copy(io.Discard, r.Body)
		_, rest, _ := bytes.Cut(head, []byte(`"id":`))
		id, _, _ := bytes.Cut(rest, []byte(","))
		reply := wire.Result(id, rawjson.Object{{Name: "text", Value: text}})
		if r.Header.Get(wire.HeaderMethod) == "server/discover" {
			reply.Result = object(mockDiscovered)
		}
		if framing == "events" {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = w.Write(wire.AppendEvent(nil, reply))
			return
		}
		body := reply.Append(nil)
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		_, _ = w.Write(body)
	}
}
