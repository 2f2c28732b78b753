package doorway

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/ambit-gate/ambit/internal/wire"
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
	if b.err = err; err == nil {
		b.Messages, b.Batch = wire.ParseAll(data)
	}
	return b.err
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
