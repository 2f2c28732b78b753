package config

import (
	"encoding/base64"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/internal/source"
)

// The events that an alert can be about.
const (
	EventOutOfScope      = "out-of-scope"
	EventToolChanged     = "tool-changed"
	EventApprovalPending = "approval-pending"
)

const defaultAlertInterval = 5 * time.Second

// Alerts is the webhook that hears of calls which need a person's attention.
type Alerts struct {
	// URL is a secret: for many services it is the only credential.
	URL     string            `json:"url"`
	Secret  string            `json:"secret"`
	Headers map[string]string `json:"headers"`
	Events  []string          `json:"events"`
	// Interval is the least time between posts. What happens within it is grouped.
	Interval time.Duration `json:"interval"`
	// Key is what Secret stands for, or nil if posts are not signed.
	Key []byte `json:"-"`
}

func (l *loader) alerts() {
	a := l.Alerts
	if a == nil {
		return
	}
	// One that was read from a file may end in a newline.
	a.URL, a.Secret = strings.TrimSpace(a.URL), strings.TrimSpace(a.Secret)
	if a.URL == "" {
		l.fail("/alerts", "needs a url")
	}
	l.endpoint("/alerts", a.URL, a.Headers)

	var err error
	if encoded, ok := strings.CutPrefix(a.Secret, "whsec_"); ok {
		a.Key, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	} else if a.Secret != "" {
		a.Key = []byte(a.Secret)
	}
	if err != nil || len(a.Key) == 0 && l.file.Sub("/alerts/secret") != nil {
		l.fail("/alerts/secret", "expected whsec_ and then base64, or any other text; to post unsigned, remove the key")
	}

	events := []string{EventOutOfScope, EventToolChanged, EventApprovalPending}
	for i, event := range a.Events {
		a.Events[i] = oneOf(l, source.Element("/alerts/events", i), event, events...)
	}
	if a.Events == nil {
		a.Events = events
	}
	if a.Interval <= 0 {
		if l.file.Sub("/alerts/interval") != nil {
			l.fail("/alerts/interval", "must be more than 0")
		}
		a.Interval = defaultAlertInterval
	}
}
