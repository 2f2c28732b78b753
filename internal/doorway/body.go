package doorway

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/task"
)

// A Body is an HTTP request's messages. It is read only once the caller is
// known, unless the credential is a signature over it.
type Body struct {
	Request *http.Request
	Limit   int64

	// Messages and Batch are set by [Body.Read].
	Messages []wire.Incoming
	Batch    bool
	err      error
	// lent is memory that holds a call's arguments, and nothing else that was parsed.
	lent []byte
}

// Read reads and parses the body, once.
func (b *Body) Read() error {
	if b.Messages != nil || b.err != nil {
		return b.err
	}
	data, err := wire.ReadBody(b.Request, b.Limit)
	if errors.Is(err, wire.ErrTooLarge) {
		err = fmt.Errorf("%w (limits.message_size)", err)
	}
	if b.err = err; err != nil {
		return err
	}
	b.Messages, b.Batch = wire.ParseAll(data)
	if m := b.Messages[0]; wire.Reusable(len(data)) && !b.Batch && m.Err == nil && m.IsRequest() {
		copyAllButArguments(m.Message)
		b.lent = data
	}
	return nil
}

// copyAllButArguments is for ids, tokens and capabilities, which may be kept past the call.
func copyAllButArguments(m *wire.Message) {
	m.ID = m.ID.Clone()
	for i, member := range m.Params {
		if member.Name != "arguments" {
			m.Params[i] = rawjson.Member{Name: member.Name, Value: member.Value.Clone()}
		}
	}
	for i, member := range m.Extra {
		m.Extra[i] = rawjson.Member{Name: member.Name, Value: member.Value.Clone()}
	}
}

// GiveBack says that the arguments will not be read again. It need not be called.
func (b *Body) GiveBack() {
	wire.GiveBack(b.lent)
	b.lent = nil
}

// Covered is what a signature on this request must cover. None covers a batch.
func (b *Body) Covered() task.Request {
	if b.Request.Method != http.MethodPost {
		return task.Request{Method: b.Request.Method}
	}
	if b.Read() != nil || b.Batch {
		return task.Request{Method: "(no single message)"}
	}
	return Covered(b.Messages[0].Message)
}
