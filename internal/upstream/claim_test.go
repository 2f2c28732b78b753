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
	"github.com/ambit-gate/ambit/rawjson"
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

// Whatever else a body holds may wait in a client's queue or stay in a listing, so its memory must not be used again.
func TestOnlyWhatIsNotKeptIsGivenBack(t *testing.T) {
	p := newPool(t, newMock(t, legacy, nil).config)
	l := testkit.Must(p.Conn(&Client{Version: legacy}).acquire(t.Context(), Auth{}, true))
	defer p.release(l)
	const size = 20_000
	receive := func(x *exchange, method, message string) {
		body := wire.Borrow(size)
		copy(body, message+strings.Repeat(" ", size))
		l.transport.(*remote).receiveBody(body, x, method)
	}
	x := &exchange{id: 7, claim: new(Claim)}
	const reply, note = `{"jsonrpc":"2.0","id":7,"result":{}}`, `{"jsonrpc":"2.0","method":"notifications/other"}`
	for i, message := range []string{note, `{"jsonrpc":"2.0","id":8,"result":{}}`, reply, note, reply, "[" + reply + "]"} {
		if receive(x, "tools/call", message); (x.claim.lend(nil) != nil) != (i == 2) {
			t.Errorf("message %d was lent wrongly, or not: %s", i, message)
		}
	}
	for _, entries := range []string{longEntries("a"), longEntries("a"), longEntries("b")} {
		x := &exchange{id: 7, claim: new(Claim)}
		receive(x, "tools/list", `{"jsonrpc":"2.0","id":7,"result":{"tools":`+entries+`}}`)
		listing := p.listingOf(0, []rawjson.Object{x.reply.Result}, nil)
		x.claim.GiveBack()
		for range 8 {
			clear(wire.Borrow(size))
		}
		equal(t, "the reply's entries", string(x.reply.Result.Get("tools")), entries)
		equal(t, "the listing's entries", string(listing.pages[0].Get("tools")), entries)
	}
}
