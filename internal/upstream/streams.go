package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

const (
	// drainLimit is how long a response may stay open after its answer before its connection is given up.
	drainLimit = time.Second
	// maxResumptions is how often in a row a cut response may be resumed without a new event.
	maxResumptions = 5
)

// A stream is an HTTP response of server-sent events.
type stream struct {
	*wire.EventReader
	body  io.ReadCloser
	ended bool
	limit int
	// from is the request that it answers, if any. claimed is set once there is room for the message that is being read.
	from    *exchange
	claimed bool
}

func (r *remote) newStream(response *http.Response) *stream {
	s := &stream{body: response.Body, limit: r.pool.options.MaxMessage}
	s.EventReader = wire.NewEventReader(s, s.limit)
	return s
}

func (s *stream) Read(p []byte) (int, error) {
	if x := s.from; x != nil && !s.claimed && s.Gathered() > smallReply && !x.over.Load() {
		if err := x.makeRoom(s.limit); err != nil {
			return 0, err
		}
		s.claimed = true
	}
	n, err := s.body.Read(p)
	s.ended = err != nil
	return n, err
}

func (s *stream) close() {
	s.Release()
	_ = s.body.Close()
}

// pump delivers a stream's messages until it ends, or until enough reports true.
func (r *remote) pump(s *stream, from *exchange, enough func() bool) error {
	for s.from = from; enough == nil || !enough(); {
		data, err := s.Next()
		if err == nil {
			r.receive(data, from)
		}
		if s.claimed && from.over.Load() {
			from.claim.keep(len(data))
		} else if s.claimed {
			from.claim.keep(0) // It was not the answer, and has been passed on.
		}
		if s.claimed = false; err != nil && !r.skipped(err, from) {
			return err
		}
	}
	return nil
}

// readAnswer reads a request's event stream up to the answer. A legacy stream that is cut is resumed, which runs nothing again.
func (r *remote) readAnswer(x *exchange, s *stream) error {
	lastID, failures := "", 0
	var retry time.Duration
	for {
		err := r.pump(s, x, func() bool { return x.over.Load() || x.ctx.Err() != nil })
		if x.over.Load() {
			r.drain(s, x)
			return nil
		}
		if s.LastID != "" && s.LastID != lastID {
			lastID, failures = s.LastID, 0
		}
		retry = cmp.Or(s.Retry, retry)
		s.close()
		if lastID == "" || x.greeting || wire.Modern(x.version) {
			return fmt.Errorf("the server's reply ended before its answer: %w", cmp.Or(err, io.EOF))
		}
		for s = nil; s == nil; failures++ {
			// A server that names a wait is being polled, for as long as the call may take.
			if failures >= maxResumptions && (retry == 0 || !errors.Is(err, io.EOF)) || !sleep(x.ctx, max(retry, pause(min(failures, maxResumptions), time.Second)/4)) {
				return fmt.Errorf("the server's reply was cut off, and could not be resumed: %w", cmp.Or(err, io.EOF))
			}
			var failure error
			if s, failure = r.get(x.ctx, x.auth, lastID); failure != nil {
				if err = failure; !outage(err) && statusOf(err) != http.StatusConflict {
					return errors.New("the server's reply was cut off, and it refused to resume it")
				}
			}
		}
	}
}

// drain reads on to the end of an answered response, so that its connection can be used again.
func (r *remote) drain(s *stream, x *exchange) {
	rest := func() {
		_ = r.pump(s, x, nil)
		s.close()
	}
	if s.ended {
		rest()
		return
	}
	go func() {
		defer time.AfterFunc(drainLimit, func() { x.abort(errAnswered) }).Stop()
		rest()
	}()
}

func (r *remote) get(ctx context.Context, auth Auth, lastEventID string) (*stream, error) {
	response, err := r.plain(ctx, http.MethodGet, auth, lastEventID, nil)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK || !isEventStream(response) {
		excerpt(response)
		return nil, &StatusError{response.StatusCode}
	}
	return r.newStream(response), nil
}

// openStream opens the stream on which a legacy server speaks unasked. It waits
// a moment for it, because servers drop what they have no stream for.
func (r *remote) openStream(ctx context.Context) {
	ctx, opened := context.WithCancel(ctx)
	go r.keepStream(opened)
	sleep(ctx, streamWait)
	opened()
}

func (r *remote) keepStream(opened func()) {
	lastID, worked := "", false
	var retry time.Duration
	for failures := 0; ; failures++ {
		began := time.Now()
		s, err := r.get(r.ctx, r.latestAuth(), lastID)
		opened()
		switch status := statusOf(err); {
		case err == nil:
			if worked {
				r.lists.invalidate()
			}
			worked = true
			_ = r.pump(s, nil, nil)
			if s.LastID != "" || time.Since(began) > steadyAfter {
				failures = 0
			}
			lastID, retry = cmp.Or(s.LastID, lastID), cmp.Or(s.Retry, retry)
			s.close()
		case status == 0, outage(err), status == http.StatusConflict, status == http.StatusTooManyRequests, r.pool.callersFault(err):
		case lastID != "":
			lastID = "" // The server may only have lost its old events.
		case worked && (status == http.StatusNotFound || status == http.StatusBadRequest):
			r.pool.retire(r.link, err)
			return
		case !worked:
			return // The server offers no such stream.
		}
		if !sleep(r.ctx, max(retry, pause(failures, maxRetryPause))) {
			return
		}
	}
}
