package audit

import (
	"time"

	"github.com/go-json-experiment/json"
)

// A notice is a line in which the log reports on itself.
type notice struct {
	Time   time.Time `json:"time"`
	Event  string    `json:"event"`
	Detail string    `json:"detail"`
	// Fragment is what was there of a torn line.
	Fragment string `json:"fragment,omitempty"`
	// Through is the last line that retention removed.
	Through uint64 `json:"through,omitzero"`
}

const (
	eventTorn    = "torn"    // a line was cut short, and has been set aside
	eventOutage  = "outage"  // the disk failed for a time
	eventExpired = "expired" // retention removed segments
	eventClosed  = "closed"  // an idle segment was closed, so that it can expire
	eventDamage  = "damage"  // a writer found damage that going on would otherwise hide
)

func (n notice) body() []byte {
	n.Time = time.Now().UTC()
	object, _ := json.Marshal(n) // fails only on invalid UTF-8, which no notice holds
	return object[1 : len(object)-1]
}
