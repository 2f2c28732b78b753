package upstream

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"golang.org/x/net/http/httpguts"

	"github.com/ambit-gate/ambit/internal/wire"
)

// headRoom is kept before a body for the request's head, which can be written only once the body's length is known.
const headRoom = 2 << 10

// An encoded is an HTTP/1.1 request in one piece.
type encoded struct {
	data   []byte
	buffer *bytes.Buffer
}

// writeTo can be called once: it gives the memory back, which a slow call would otherwise hold.
func (e encoded) writeTo(w io.Writer) error {
	defer putScratch(e.buffer)
	_, err := w.Write(e.data)
	return err
}

// encodeRequest takes a nil m for a request with no body.
func encodeRequest(method, host, uri string, header http.Header, m *wire.Message) (encoded, error) {
	size := headRoom
	if m != nil {
		size += m.Size()
	}
	buffer := scratch.Get().(*bytes.Buffer)
	buffer.Reset()
	buffer.Grow(size)
	request := buffer.AvailableBuffer()[:headRoom]
	if m != nil {
		request = m.Append(request)
	}
	head := request[:0:headRoom]
	for _, part := range [...]string{method, " ", uri, " HTTP/1.1\r\nHost: ", host} {
		head = append(head, part...)
	}
	if m != nil {
		head = strconv.AppendInt(append(head, "\r\nContent-Length: "...), int64(len(request)-headRoom), 10)
	}
	for name, values := range header {
		if name == "Host" || name == "Content-Length" || name == "Transfer-Encoding" || name == "Trailer" {
			continue
		}
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return encoded{}, fmt.Errorf("the header %q cannot be sent", name)
			}
			head = append(append(append(append(head, "\r\n"...), name...), ": "...), value...)
		}
	}
	if head = append(head, "\r\n\r\n"...); len(head) > headRoom {
		return encoded{append(head, request[headRoom:]...), buffer}, nil
	}
	request = request[headRoom-len(head):]
	copy(request, head)
	return encoded{request, buffer}, nil
}
