package alert

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

var allEvents = []string{config.EventOutOfScope, config.EventToolChanged, config.EventApprovalPending}

func logOf(t testing.TB, records ...audit.Record) (dir string) {
	dir = t.TempDir()
	log, err := audit.Open(dir, []byte(strings.Repeat("k", 32)), audit.Options{})
	testkit.NoError(t, err)
	for _, r := range records {
		if r.ID = audit.NewID(); r.Time.IsZero() {
			r.Time = time.Now()
		}
		if err = errors.Join(err, log.Record(&r)); r.Decision == audit.Allow {
			err = errors.Join(err, log.Finish(r.ID, audit.Outcome{Status: audit.StatusOK}))
		}
	}
	if err = errors.Join(err, log.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

func backlogOf(t *testing.T, events []string, records ...audit.Record) *backlog {
	b := new(backlog)
	testkit.NoError(t, b.read(logOf(t, records...), events, time.Now()))
	return b
}

func denial(tool, code string) audit.Record {
	return audit.Record{Decision: audit.Deny, Principal: "alice", Tool: tool, Code: code}
}

func TestWhatCallsForAnAlert(t *testing.T) {
	old, asks, listed := denial("old", "ceiling"), denial("asks", "approval-required"), denial("pinned", "tool-changed")
	old.Time, asks.Approval, listed.Method = time.Now().Add(-2*maxAge), "a1", "tools/list"
	records := []audit.Record{
		old, denial("outage", "state-unavailable"), denial("", "capability"), denial("flood", "approval-required"),
		{Decision: audit.Allow, Tool: "fine"}, {Decision: audit.Ask, Tool: "host asks", Code: "approval-required"},
		{Decision: audit.Allow, Tool: "tried", Would: []audit.Would{{Code: "approval-required"}, {Code: "budget-spent"}}},
		denial("rm", "capability"), denial("rm", "capability"), asks, asks,
		denial("pinned", "tool-changed"), denial("pinned", "tool-changed"), listed,
	}
	summary := func(b *backlog) (s string) {
		for _, a := range b.Waiting {
			s += fmt.Sprintf("%s %s %d %v; ", a.Type, a.Tool, a.Count, a.Blocked)
		}
		return s
	}
	want := "out-of-scope tried 1 false; out-of-scope rm 2 true; approval-pending asks 1 true; tool-changed pinned 2 true; "
	if got := summary(backlogOf(t, allEvents, records...)); got != want {
		t.Errorf("got %s", got)
	}
	if got := summary(backlogOf(t, []string{config.EventApprovalPending}, records...)); got != "approval-pending asks 1 true; " {
		t.Errorf("with one event, got %s", got)
	}
}

func TestAFloodIsBoundedAndHidesNoApproval(t *testing.T) {
	var records []audit.Record
	for i := range 500 {
		records = append(records, denial(fmt.Sprint(i, strings.Repeat("<", 1000)), "capability"))
	}
	asks := denial("pay", "approval-required")
	asks.Approval = "a1"
	b := backlogOf(t, allEvents, append(records, asks)...)
	if len(b.Waiting) != maxGroups+1 || b.Omitted != 500-maxGroups {
		t.Errorf("%d waiting, %d omitted", len(b.Waiting), b.Omitted)
	}
	text := textOf(b.Waiting, b.Omitted)
	if !strings.HasPrefix(text, "Approval needed") || !strings.Contains(text, fmt.Sprint("And ", 501-maxLines, " more")) || len(text) > 10_000 {
		t.Errorf("%d bytes: %.200s", len(text), text)
	}
}

func TestTheManualShowsARealPost(t *testing.T) {
	manual, err := os.ReadFile("../../docs/alerts.md")
	testkit.NoError(t, err)
	shown := jsontext.Value(regexp.MustCompile("(?s)```json(.*?)```").FindSubmatch(manual)[1])
	var body struct {
		Timestamp time.Time `json:"timestamp"`
		Alerts    []*alert  `json:"alerts"`
	}
	testkit.NoError(t, errors.Join(json.Unmarshal(shown, &body), shown.Compact()))
	if p, err := newPost(body.Alerts, 0, body.Timestamp); err != nil || string(p.Body) != string(shown) {
		t.Errorf("got %s, %v", p.Body, err)
	}
}

func FuzzNamesStayText(f *testing.F) {
	for _, name := range []string{"<!channel>", "@here", "<@U1>", "<https://a.test|b>", "a.test", "`*b*`", "a\nb", ":tada:", "#ops", "\u202e\xff"} {
		f.Add(name)
	}
	inert := regexp.MustCompile("^`([^`<>.:@#\n\u202e]|\\[[.:@#]\\])*`$")
	f.Fuzz(func(t *testing.T, name string) {
		if got := quoted(name); !inert.MatchString(got) {
			t.Errorf("%q is shown as %s", name, got)
		}
	})
}

func TestANewerBacklogIsNotTakenForDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "alerts.json")
	for text, newer := range map[string]bool{`{"version":2,"position":[]}`: true, `{"version":1,"pos`: false} {
		testkit.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		if _, err := loadBacklog(path); err == nil || errors.Is(err, errNewer) != newer {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func BenchmarkAllowedCall(b *testing.B) {
	records := make([]audit.Record, 20_000)
	for i := range records {
		records[i] = audit.Record{
			Decision: audit.Allow, Principal: "alice", Chain: []string{"bot"}, Tool: "echo",
			Arguments: rawjson.Object{{Name: "text", Value: rawjson.Quote(strings.Repeat("word ", 40))}},
		}
	}
	dir := logOf(b, records...)
	for b.Loop() {
		testkit.NoError(b, new(backlog).read(dir, allEvents, time.Now()))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(records)), "ns/call")
}
