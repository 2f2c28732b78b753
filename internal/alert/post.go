package alert

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/web"
)

const (
	postTimeout = 10 * time.Second
	maxBackoff  = 5 * time.Minute
)

// A post is one message to the webhook, through all of its tries.
type post struct {
	ID       string         `json:"id"`
	Made     time.Time      `json:"made"`
	Alerts   int            `json:"alerts"`
	Failures int            `json:"failures"`
	Body     jsontext.Value `json:"body"`
}

func newPost(alerts []*alert, omitted int, now time.Time) (*post, error) {
	body, err := json.Marshal(struct {
		Version     int       `json:"version"`
		Type        string    `json:"type"`
		Timestamp   time.Time `json:"timestamp"`
		Text        string    `json:"text"`
		UnfurlLinks bool      `json:"unfurl_links"`
		Alerts      []*alert  `json:"alerts"`
		Omitted     int       `json:"omitted,omitzero"`
	}{formatVersion, "ambit.alerts", now.UTC(), textOf(alerts, omitted), false, alerts, omitted})
	return &post{ID: "msg_" + audit.NewID(), Made: now, Alerts: len(alerts), Body: body}, err
}

// send makes one try. After a failure it returns how long to wait for the next.
func (p *post) send(ctx context.Context, to *config.Alerts, now time.Time) (wait time.Duration, err error) {
	wait = min(time.Second<<min(p.Failures, 16), maxBackoff)
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(p.Body))
	if err != nil {
		return wait, unreachable(err)
	}
	for name, value := range to.Headers {
		r.Header.Set(name, strings.TrimSpace(value))
	}
	timestamp := strconv.FormatInt(now.Unix(), 10)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Webhook-Id", p.ID)
	r.Header.Set("Webhook-Timestamp", timestamp)
	if to.Key != nil {
		r.Header.Set("Webhook-Signature", sign(to.Key, p.ID, timestamp, p.Body))
	}
	// A redirect would turn the post into a GET, or send it to a host that nobody named.
	client := http.Client{CheckRedirect: web.NoRedirect}
	response, err := client.Do(r)
	if err != nil {
		return wait, unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return 0, nil
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
		wait = min(max(wait, time.Duration(seconds)*time.Second), maxBackoff)
	}
	return wait, fmt.Errorf("the webhook answered HTTP %d", response.StatusCode)
}

// sign is the Standard Webhooks scheme.
func sign(key []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func unreachable(err error) error {
	return fmt.Errorf("the webhook could not be reached: %w", web.WithoutURL(err))
}
