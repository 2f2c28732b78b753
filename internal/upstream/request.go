package upstream

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/ambit-gate/ambit/internal/wire"
)

// maxJoined is the longest body that is copied behind its head, for a plain write. The race
// detector knows that one orders what came before it, and does not know that of a vectored one.
const maxJoined = 4 << 10

// An encoded is an HTTP/1.1 request.
type encoded struct {
	pieces net.Buffers
	spare  [4][]byte
	// size is the body's.
	size int
	// head and body are memory that is used again.
	head, body []byte
}

var encodings = sync.Pool{New: func() any { return new(encoded) }}

// writeTo can be called once: it gives the memory back, which a slow call would otherwise hold.
func (e *encoded) writeTo(conn io.Writer) (err error) {
	if e.size == len(e.body) && e.size <= maxJoined {
		e.head = append(e.head, e.body...)
		_, err = conn.Write(e.head)
	} else {
		_, err = e.pieces.WriteTo(conn)
	}
	if clear(e.spare[:]); cap(e.head)+cap(e.body) <= maxScratch {
		encodings.Put(e)
	}
	return err
}

// encodeRequest takes a nil m for a request with no body.
func encodeRequest(method, host, uri string, header http.Header, m *wire.Message) (*encoded, error) {
	e := encodings.Get().(*encoded)
	head, body := e.head[:0], e.body[:0]
	for _, part := range [...]string{method, " ", uri, " HTTP/1.1\r\nHost: ", host} {
		head = append(head, part...)
	}
	var largest, rest []byte
	if e.size = 0; m != nil {
		body, largest, rest = m.Pieces(body)
		e.size = len(body) + len(largest) + len(rest)
		head = strconv.AppendInt(append(head, "\r\nContent-Length: "...), int64(e.size), 10)
	}
	for name, values := range header {
		if name == "Host" || name == "Content-Length" || name == "Transfer-Encoding" || name == "Trailer" {
			continue
		}
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return nil, fmt.Errorf("the header %q cannot be sent", name)
			}
			head = append(append(append(append(head, "\r\n"...), name...), ": "...), value...)
		}
	}
	e.head, e.body = append(head, "\r\n\r\n"...), body
	e.pieces = append(e.spare[:0], e.head, body, largest, rest)
	return e, nil
}
