package identity

import "time"

// A burst ends after a pause of burstGap. One that goes on is cut into lengths
// of burstLength, so that a flood can delay a real rotation only that long.
const (
	burstGap    = 500 * time.Millisecond
	burstLength = 2 * time.Second
)

// A throttle allows the first request of each burst.
type throttle struct{ allowed, asked time.Time }

func (t *throttle) allow(now time.Time) bool {
	ok := now.Sub(t.asked) >= burstGap || now.Sub(t.allowed) >= burstLength
	if t.asked = now; ok {
		t.allowed = now
	}
	return ok
}
