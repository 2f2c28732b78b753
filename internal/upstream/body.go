package upstream

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/ambit-gate/ambit/internal/wire"
)

const (
	// maxPresize is how much memory a Content-Length can claim before any byte has come.
	maxPresize = 16 << 20
	maxScratch = 1 << 20
)

var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// readBody reads a whole response into a buffer of its size.
func (x *exchange) readBody(response *http.Response, limit int) (body []byte, err error) {
	switch size := response.ContentLength; {
	case size > int64(limit):
	case size >= 0 && size <= maxPresize:
		if err := x.makeRoom(int(size)); err != nil {
			return nil, err
		}
		body = wire.Borrow(int(size))
		_, err = io.ReadFull(response.Body, body)
	default:
		body, err = x.readUnsized(response.Body, limit)
	}
	if response.ContentLength > int64(limit) || len(body) > limit {
		return nil, fmt.Errorf("the server's %w", &wire.TooLargeError{Limit: limit})
	}
	if err != nil {
		return nil, fmt.Errorf("the server's reply was cut off: %w", err)
	}
	return body, nil
}

// readUnsized grows a buffer that is used again, so that a usual body costs one allocation. It stops just past limit.
func (x *exchange) readUnsized(r io.Reader, limit int) ([]byte, error) {
	buffer := scratch.Get().(*bytes.Buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(io.LimitReader(r, int64(min(limit, smallReply))+1))
	if err == nil && buffer.Len() > smallReply {
		if err = x.makeRoom(limit); err == nil {
			_, err = buffer.ReadFrom(io.LimitReader(r, int64(limit+1-buffer.Len())))
			x.claim.keep(buffer.Len())
		}
	}
	if buffer.Cap() > maxScratch {
		return buffer.Bytes(), err
	}
	defer scratch.Put(buffer)
	return append(wire.Borrow(buffer.Len())[:0], buffer.Bytes()...), err
}

// excerpt reads the start of a body that holds no result, and closes it. A short body then leaves its connection reusable.
func excerpt(response *http.Response) []byte {
	defer response.Body.Close()
	if isEventStream(response) {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	return body
}

func isEventStream(response *http.Response) bool {
	kind, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(kind), "text/event-stream")
}
