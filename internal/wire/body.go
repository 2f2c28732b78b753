package wire

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/ambit-gate/ambit/rawjson"
)

const (
	// MaxBatch is the most messages that a client's batch may hold.
	MaxBatch = 1000
	// preallocLimit keeps a Content-Length alone from claiming much memory. By then a body has its [Room].
	preallocLimit = 2 * SmallBody
)

// An Incoming is one message from a client, or why it is not one.
type Incoming struct {
	*Message
	Err error
}

// ParseAll reads a client's body or line, which is one message or a batch of them.
func ParseAll(data []byte) (messages []Incoming, batch bool) {
	if !IsBatch(data) {
		m, err := Parse(data)
		return []Incoming{{m, err}}, false
	}
	elements, err := rawjson.ElementsUpTo(data, MaxBatch)
	if err != nil && !errors.Is(err, rawjson.ErrTooMany) {
		return []Incoming{{new(Message), fmt.Errorf("%w: %w", ErrSyntax, err)}}, false
	}
	if len(elements) == 0 {
		return []Incoming{{new(Message), fmt.Errorf("a batch must hold from 1 to %d messages", MaxBatch)}}, false
	}
	for _, element := range elements {
		m, err := Parse(element)
		if err == nil && (m.Method == "initialize" || m.Meta().Get(MetaProtocolVersion) != nil) {
			err = errors.New("this request cannot be part of a batch")
		}
		messages = append(messages, Incoming{m, err})
	}
	return messages, true
}

// ReadBody returns a request's body, or [ErrTooLarge] if it is over limit bytes.
func ReadBody(r *http.Request, limit int64) (data []byte, err error) {
	size := r.ContentLength
	switch {
	case size > limit:
	case size >= 0:
		data = Borrow(int(min(size, preallocLimit)))
		if _, err = io.ReadFull(r.Body, data); err == nil && size > preallocLimit {
			start := data
			data = Borrow(int(size))
			copy(data, start)
			GiveBack(start)
			_, err = io.ReadFull(r.Body, data[preallocLimit:])
		}
	default:
		data, err = io.ReadAll(io.LimitReader(r.Body, limit+1))
		size = int64(len(data))
	}
	if size > limit {
		return nil, fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// CheckContentType refuses a request that does not say that it is JSON.
func CheckContentType(h http.Header) error {
	if contentType := h.Get("Content-Type"); contentType != "application/json" {
		if media, _, _ := mime.ParseMediaType(contentType); media != "application/json" {
			return errors.New("Content-Type must be application/json")
		}
	}
	return nil
}
