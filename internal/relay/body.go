package relay

import (
	"bytes"
	"fmt"
	"io"
	"net/http"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/task"
)

// A body is a request's messages. It is read only once the caller is known,
// unless the credential is a signature over it.
type body struct {
	request *http.Request
	limit   int64

	messages []incoming
	batch    bool
	err      error
}

// preallocLimit keeps a Content-Length alone from claiming much memory.
const preallocLimit = 1 << 20

func (b *body) read() error {
	if b.messages != nil || b.err != nil {
		return b.err
	}
	size := b.request.ContentLength
	var data []byte
	switch {
	case size > b.limit:
	case size >= 0 && size <= preallocLimit:
		data = make([]byte, size)
		_, b.err = io.ReadFull(b.request.Body, data)
	default:
		var buffer bytes.Buffer
		size, b.err = buffer.ReadFrom(io.LimitReader(b.request.Body, b.limit+1))
		data = buffer.Bytes()
	}
	if size > b.limit {
		b.err = fmt.Errorf("%w: the limit is %d bytes (limits.message_size)", wire.ErrTooLarge, b.limit)
	}
	if b.err == nil {
		b.messages, b.batch = parse(data)
	}
	return b.err
}

// covered is what a signature on this request must cover. None covers a batch.
func (b *body) covered() task.Request {
	if b.request.Method != http.MethodPost {
		return task.Request{Method: b.request.Method}
	}
	if b.read() != nil || b.batch {
		return task.Request{Method: "(no single message)"}
	}
	return wire.Covered(b.messages[0].Message)
}
