package relay

import (
	"fmt"
	"sync/atomic"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/wire"
	"golang.org/x/time/rate"
)

// Anyone can send a request with no valid token, and a full disk denies every
// call, so such requests are recorded only up to this rate. The rest are counted.
const (
	strangersPerSecond = 10
	strangersBurst     = 500
	// strangerBodyLimit is how much is read to learn what a stranger asked for.
	strangerBodyLimit = 64 << 10
)

type strangers struct {
	limiter    *rate.Limiter
	unrecorded atomic.Int64
}

func newStrangers() *strangers {
	return &strangers{limiter: rate.NewLimiter(strangersPerSecond, strangersBurst)}
}

// turnAway answers and records a request whose credential was not accepted.
func (g *Gateway) turnAway(v *view, out *response, body *body, err error) {
	r := body.request
	status, message := v.Challenge(out.w.Header(), r, err)
	if g.strangers.limiter.Allow() {
		if skipped := g.strangers.unrecorded.Swap(0); skipped > 0 {
			err = fmt.Errorf("%w (%d more refused requests were not recorded)", err, skipped)
		}
		g.log.Info("a request was not authenticated", "from", r.RemoteAddr, "error", err)
		body.limit = strangerBodyLimit
		asked := body.covered()
		v.Gate.Authorize(r.Context(), ambit.Caller{}.Unreadable(err), ambit.Call{Door: door, Method: asked.Method, Name: asked.Name})
	} else {
		g.strangers.unrecorded.Add(1)
	}
	out.finish(status, false, wire.Error(nil, codeDenied, message, nil))
}
