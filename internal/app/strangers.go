package app

import (
	"fmt"
	"net/http"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/task"
)

// Anyone can send a request with no valid token, and a full disk denies every
// call, so such requests are recorded only up to this rate. The rest are counted.
const (
	strangersPerSecond = 10
	strangersBurst     = 500
	// StrangerBodyLimit is how much to read to learn what a stranger asked for.
	StrangerBodyLimit = 64 << 10
)

type strangers struct {
	limiter    *rate.Limiter
	unrecorded atomic.Int64
}

func newStrangers() *strangers {
	return &strangers{limiter: rate.NewLimiter(strangersPerSecond, strangersBurst)}
}

// TurnAway records a request that [Snapshot.Authenticate] refused, and answers with its challenge.
func (s *Snapshot) TurnAway(h http.Header, r *http.Request, err error, door string, asked func() task.Request) (status int, message string) {
	status, message = s.challenge(h, r, err)
	s.RecordStranger(r, err, door, asked)
	return status, message
}

// RecordStranger records a request that was refused before its caller was known.
func (s *Snapshot) RecordStranger(r *http.Request, err error, door string, asked func() task.Request) {
	strangers := s.app.strangers
	if !strangers.limiter.Allow() {
		strangers.unrecorded.Add(1)
		return
	}
	if skipped := strangers.unrecorded.Swap(0); skipped > 0 {
		err = fmt.Errorf("%w (%d more refused requests were not recorded)", err, skipped)
	}
	s.app.Log.Info("a request was not authenticated", "from", r.RemoteAddr, "error", err)
	what := asked()
	s.Gate.Authorize(r.Context(), ambit.Caller{}.Unreadable(err), ambit.Call{Door: door, Method: what.Method, Name: what.Name})
}
