package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
)

// The mock process's "large" reply is of this size too. One fills a principal's share of the room, and two the room.
const largeReply = 5 << 20

func TestLargeRepliesWaitForRoom(t *testing.T) {
	large := `{"text":"` + strings.Repeat("x", largeReply) + `"}`
	sending := func(send func(w http.ResponseWriter, reply string)) Config {
		return newMock(t, legacy, func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
			if name, _ := m.Params.Text("name"); name == "large" {
				send(w, response(m, large))
			} else {
				fmt.Fprint(w, response(m, `{}`))
			}
		}).config
	}
	for name, config := range map[string]Config{
		"sized": sending(func(w http.ResponseWriter, reply string) {
			w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
			fmt.Fprint(w, reply)
		}),
		"unsized": sending(func(w http.ResponseWriter, reply string) { fmt.Fprint(w, reply) }),
		"streamed after a large log": sending(func(w http.ResponseWriter, reply string) {
			events(w, `data: {"jsonrpc":"2.0","method":"notifications/message","params":`+large+"}\n\n", "data: "+reply+"\n\n")
		}),
		"stdio": stdioConfig("mock"),
	} {
		t.Run(name, func(t *testing.T) {
			c, room := newPool(t, config, 6<<20).caller(t, "a", legacy, `{}`), wire.NewRoom(12<<20)
			call := func(ctx context.Context, principal, tool string) (*Claim, error) {
				claim := NewClaim(ctx, room, principal)
				_, err := c.try(claim, tool)
				return claim, err
			}
			succeeds := func(principal, tool string) *Claim {
				t.Helper()
				claim, err := call(t.Context(), principal, tool)
				testkit.NoError(t, err)
				return claim
			}
			first := succeeds("ann", "large")
			// On a slow machine the time may run out before the reply has come so far as to wait.
			for wait := 50 * time.Millisecond; ; wait *= 2 {
				ctx, cancel := context.WithTimeout(t.Context(), wait)
				_, err := call(ctx, "ann", "large")
				if cancel(); errors.Is(err, errNoRoom) {
					break
				} else if !errors.Is(err, context.DeadlineExceeded) {
					t.Fatalf("a second large reply ended in %v", err)
				}
			}
			succeeds("ann", "heard")
			succeeds("bob", "large")
			first.Release()
			succeeds("ann", "large")
		})
	}
}

// Any other message may wait in a client's queue, so its memory must not be used again.
func TestOnlyTheReplyThatWasTakenCountsAsOne(t *testing.T) {
	p := newPool(t, newMock(t, legacy, nil).config)
	l := testkit.Must(p.Conn(&Client{Version: legacy}).acquire(t.Context(), Auth{}, true))
	defer p.release(l)
	x := &exchange{id: 7}
	const reply, note = `{"jsonrpc":"2.0","id":7,"result":{}}`, `{"jsonrpc":"2.0","method":"notifications/other"}`
	for i, message := range []string{note, `{"jsonrpc":"2.0","id":8,"result":{}}`, reply, note, reply, "[" + reply + "]"} {
		if got := l.receive([]byte(message), x); got != (i == 2) {
			t.Errorf("message %d, %s: %v", i, message, got)
		}
	}
}
