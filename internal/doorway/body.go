package doorway

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/task"
)

// A Body is an HTTP request's messages. It is read only once the caller is
// known, unless the credential is a signature over it.
type Body struct {
	Request *http.Request
	Limit   int64
	// Lends is set by a door that calls [Body.GiveBack].
	Lends bool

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
	if m := b.Messages[0]; b.Lends && wire.Reusable(len(data)) && !b.Batch && m.Err == nil && m.IsRequest() && copyAllButArguments(m.Message) {
		b.lent = data
	}
	return nil
}

// maxCopied is more than any usual call has beside its arguments.
const maxCopied = 4 << 10

// copyAllButArguments is for ids, tokens and capabilities, which may be kept past the call.
func copyAllButArguments(m *wire.Message) (done bool) {
	at := slices.IndexFunc(m.Params, func(member rawjson.Member) bool { return member.Name == "arguments" })
	if at < 0 || m.Extra != nil || m.Size()-len(m.Params[at].Value) > maxCopied {
		return false
	}
	copied, err := rawjson.Parse(m.Params.With("arguments", []byte("0")).JSON())
	if err == nil {
		copied[at] = m.Params[at]
		m.ID, m.Params = m.ID.Clone(), copied
	}
	return err == nil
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
