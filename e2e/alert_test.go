package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

const (
	webhookKey  = "twenty-four bytes of key"
	webhookPath = "/services/not-for-logs"
)

// A webhook checks each post's signature, and keeps those that it takes.
type webhook struct {
	url  string
	down atomic.Bool

	mu             sync.Mutex
	taken, refused []string
	bodies         []jsonText
}

func newWebhook(t *testing.T) *webhook {
	w := new(webhook)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		id := r.Header.Get("webhook-id")
		mac := hmac.New(sha256.New, []byte(webhookKey))
		mac.Write([]byte(id + "." + r.Header.Get("webhook-timestamp") + "." + string(body)))
		wantEqual(t, "signature", r.Header.Get("webhook-signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.down.Load() {
			w.refused = append(w.refused, id)
			out.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.taken, w.bodies = append(w.taken, id), append(w.bodies, jsonText(body))
	}))
	t.Cleanup(server.Close)
	w.url = server.URL + webhookPath
	return w
}

func (w *webhook) config() string {
	return fmt.Sprintf("alerts: {url: %q, secret: whsec_%s, interval: 1s}\n", w.url, base64.StdEncoding.EncodeToString([]byte(webhookKey)))
}

// got returns the alerts of one type so far, and how many events they stand for.
func (w *webhook) got(kind string) (alerts []jsonText, events int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, body := range w.bodies {
		for _, a := range body.at("alerts").elements() {
			if a.str("type") == kind {
				count, _ := strconv.Atoi(string(a.at("count")))
				alerts, events = append(alerts, a), events+count
			}
		}
	}
	return alerts, events
}

func (w *webhook) await(t *testing.T, kind string, events int) []jsonText {
	t.Helper()
	testkit.Eventually(t, "the webhook hears of "+kind, func() bool { _, n := w.got(kind); return n >= events })
	alerts, _ := w.got(kind)
	return alerts
}

func TestAlertsAreGroupedAndSentOnceByManyProcesses(t *testing.T) {
	t.Parallel()
	w := newWebhook(t)
	p, _ := approvalProject(t, mockScript{}, w.config())
	s := p.serve(relayWho...)
	clients := []*client{s.connect(clientOptions{}), p.stdio(clientOptions{}, relayWho...)}
	var id string
	for i := range 60 {
		wantVerdict(t, clients[i%2].call("echo", `{"decision":"deny"}`), "ok")
		wantVerdict(t, clients[i%2].call("delete_all", `{"note":"private words"}`), "tool-gate/capability")
		id = approvalIn(t, clients[i%2].call("wire", `{"note":"private words"}`))
	}
	denials := w.await(t, "out-of-scope", 60)
	wantEqual(t, "tag", denials[0].str("owasp"), "LLM06")
	if len(denials) > 30 {
		t.Errorf("60 like denials made %d alerts", len(denials))
	}
	waiting := w.await(t, "approval-pending", 1)[0]
	wantEqual(t, "approval", waiting.str("approval"), id)
	wantEqual(t, "approvers", waiting.at("approvers"), `["manager"]`)

	clients[1].hangUp()
	s.stop()
	wantEqual(t, "what is left", p.ambit("alerts", "send"), "alerts sent: 0")
	_, denied := w.got("out-of-scope")
	_, asked := w.got("approval-pending")
	wantEqual(t, "events", []int{denied, asked}, []int{60, 1})
	all := fmt.Sprint(w.bodies)
	wantContains(t, all, "OWASP LLM06, excessive agency): `bot` for `alice` was denied `delete_all`")
	if strings.Contains(all, "private words") {
		t.Errorf("an argument was posted: %s", all)
	}
}

func TestAlertIsRetriedAcrossARestart(t *testing.T) {
	t.Parallel()
	w := newWebhook(t)
	w.down.Store(true)
	p, _ := approvalProject(t, mockScript{}, w.config())
	s := p.serve(relayWho...)
	wantVerdict(t, s.connect(clientOptions{}).call("pay", `{"amount":5000}`), "task-gate/argument-out-of-scope")
	testkit.Eventually(t, "a post fails", func() bool { return strings.Contains(s.log(), "HTTP 503") })
	s.kill()
	wantEqual(t, "exit status while it is down", p.run("", "alerts", "send").status, 1)

	w.down.Store(false)
	again := p.serve(relayWho...)
	wantEqual(t, "argument", w.await(t, "out-of-scope", 1)[0].str("argument"), "amount")
	again.stop()
	wantEqual(t, "ids of the tries", slices.Compact(w.refused), w.taken)
}

func TestAlertErrorsKeepTheURLSecret(t *testing.T) {
	t.Parallel()
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dropping.Close()
	p, _ := approvalProject(t, mockScript{}, "alerts: {url: "+dropping.URL+webhookPath+"}")
	c := p.stdio(clientOptions{}, relayWho...)
	c.call("delete_all", `{}`)
	c.hangUp()
	said := c.stderr.String() + p.run("", "alerts", "send").stderr
	if strings.Count(said, "could not be reached") < 2 || strings.Contains(said, webhookPath) {
		t.Errorf("the errors: %s", said)
	}
}

func TestAlertForAChangeThatOnlyAListFound(t *testing.T) {
	t.Parallel()
	w, m := newWebhook(t), newMock(t, mockScript{})
	pinned := `tools: {echo: {action: view, target: thing, risk: low, pin: "sha256:` + strings.Repeat("0", 64) + `"}}`
	p := relayProject(t, m.upstream("files", pinned), w.config())
	for range 2 {
		c := p.stdio(clientOptions{}, relayWho...)
		wantEqual(t, "tools", len(c.toolNames())+len(c.toolNames()), 0)
		c.hangUp()
	}
	wantEqual(t, "records", len(slices.DeleteFunc(p.records(), func(r record) bool { return r.Code != "tool-changed" })), 1)
	p.ambit("alerts", "send")
	alerts, events := w.got("tool-changed")
	if events != 1 || alerts[0].str("tool") != "echo" || alerts[0].str("upstream") != "files" {
		t.Errorf("alerts: %s", alerts)
	}
}

func TestAlertsSendPicksUpTheHook(t *testing.T) {
	t.Parallel()
	w := newWebhook(t)
	p := newProject(t, map[string]string{"ambit.yaml": relayPolicy + w.config()})
	event := jsonf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,"tool_name":"Bash","tool_input":{"command":"ls"}}`, p.dir)
	p.run(string(event), append([]string{"hook", "claude-code"}, relayWho...)...)
	wantEqual(t, "first", p.ambit("alerts", "send"), "alerts sent: 1")
	wantEqual(t, "second", p.ambit("alerts", "send"), "alerts sent: 0")
	wantEqual(t, "door", w.await(t, "out-of-scope", 1)[0].str("door"), "hook")
}
