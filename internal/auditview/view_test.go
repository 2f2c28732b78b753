package auditview

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.Local)

func sampleLog(t *testing.T) string {
	dir := t.TempDir()
	log, err := audit.Open(dir, []byte(strings.Repeat("k", 32)), audit.Options{})
	testkit.NoError(t, err)
	path := rawjson.Object{{Name: "path", Value: rawjson.Quote("a\u202eb")}}
	err = errors.Join(
		log.Record(&audit.Record{ID: "a", Time: noon, Principal: "alice", Chain: []string{"billing", "verifier"}, Tool: "read_file", Arguments: path, Decision: audit.Allow}),
		log.Record(&audit.Record{ID: "b", Time: noon.Add(time.Hour), Principal: "bob", Task: "t1", Tool: "rm\x1b[2J", Decision: audit.Deny, Layer: "tool-gate", Code: "ceiling", Rule: "roles"}),
		log.Record(&audit.Record{ID: "c", Time: noon.Add(2 * time.Hour), Principal: "alice", Tool: "read_row", Decision: audit.Allow}),
		log.Finish("c", audit.Outcome{Status: audit.StatusRefused, Layer: "target-gate", Code: "access-denied"}),
		log.Close())
	testkit.NoError(t, err)
	return dir
}

func TestTail(t *testing.T) {
	var out strings.Builder
	log := Log{dir: sampleLog(t)}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	want := `TIME                 ID  WHO                         TOOL       OUTCOME  DETAIL
2026-03-01 12:00:00  a   alice > billing > verifier  read_file  allowed  {"path":"a\u202eb"}
2026-03-01 13:00:00  b   bob                         rm\x1b[2J  denied   tool-gate/ceiling (roles)
2026-03-01 14:00:00  c   alice                       read_row   refused  target-gate/access-denied
`
	if err := log.Tail(ended, &out, audit.Filter{}, 10, true, false); err != nil || out.String() != want {
		t.Errorf("%v\n%s", err, &out)
	}
}

func exported(log *Log, filter audit.Filter) (ids string, err error) {
	var out strings.Builder
	err = log.Export(context.Background(), &out, filter)
	for line := range strings.Lines(out.String()) {
		entry, _ := rawjson.Parse([]byte(line))
		id, _ := entry.Text("id")
		ids += id
	}
	return ids, err
}

func TestFilters(t *testing.T) {
	dir := sampleLog(t)
	for filter, want := range map[audit.Filter]string{
		{}: "abc", {Principal: "alice"}: "ac", {Agent: "verifier"}: "a", {Task: "t1"}: "b", {Tool: "read_*"}: "ac",
		{Denied: true}: "bc", {Since: noon.Add(time.Hour)}: "bc", {Denied: true, Principal: "alice"}: "c", {Tool: "read"}: "",
	} {
		if got, err := exported(&Log{dir: dir}, filter); err != nil || got != want {
			t.Errorf("%+v keeps %q, want %q: %v", filter, got, want, err)
		}
	}
}

func TestExportSaysWhatItSkipped(t *testing.T) {
	dir := sampleLog(t)
	testkit.NoError(t, os.WriteFile(filepath.Join(dir, "00000002.jsonl"), []byte("junk\n"), 0o600))
	var warnings strings.Builder
	got, err := exported(&Log{dir: dir, warnings: &warnings}, audit.Filter{})
	if got != "abc" || !errors.Is(err, errUnreadable) || !strings.Contains(warnings.String(), "00000002.jsonl") {
		t.Error(got, err, warnings.String())
	}
}

func TestParseSince(t *testing.T) {
	for text, want := range map[string]time.Time{
		"90m": noon.Add(-90 * time.Minute), "1d": noon.Add(-24 * time.Hour), "2026-03-01 12:00": noon,
		"2026-03-01":           time.Date(2026, 3, 1, 0, 0, 0, 0, time.Local),
		"2026-01-02T03:04:05Z": time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
	} {
		if got, err := ParseSince(text, noon); err != nil || !got.Equal(want) {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
	if _, err := ParseSince("yesterday", noon); err == nil {
		t.Error("yesterday was accepted")
	}
}
