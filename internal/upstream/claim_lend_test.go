package upstream

import (
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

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
