package audit

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestEveryFieldSurvives(t *testing.T) {
	r := call(t, "write \"x\"\n", `{"order":1234567890123456789,"price":1.10e0,"note":"\u00e9"}`)
	r.Time = r.Time.UTC().Round(0)
	r.Asserted, r.Claims, r.Task, r.Session = []string{"verifier"}, jsontext.Value(`{"department":"hr"}`), "t1", "s1"
	r.Kind, r.Cwd, r.Root, r.Approval = "prompt", "/repo/src", "/repo", "a1"
	r.Bases = []string{"/repo"}
	r.Layer, r.Code, r.Reason, r.Agent, r.Argument = "task-gate", "budget-spent", "No.", "billing", "order"
	r.Would, r.Steps = []Would{{"a", "b", "c", "d", "e", "f"}, {}}, []Step{{"a", "b", true, "c", "d"}, {}}
	outcome := Outcome{StatusRefused, "target-gate", "access-denied", "not yours", 1500 * time.Microsecond, jsontext.Value(`{"n":1.0}`)}

	dir := t.TempDir()
	log := openLog(t, dir, Options{})
	testkit.NoError(t, log.Record(r))
	if got := readAll(t, dir, Position{}); len(got) != 1 || got[0].Outcome.Status != StatusUnknown {
		t.Fatalf("as soon as Record returns, read %+v", got)
	}
	testkit.NoError(t, log.Finish(r.ID, outcome))
	testkit.NoError(t, log.Close())
	got := readAll(t, dir, Position{})[0]
	if !reflect.DeepEqual(got.Record, *r) || !reflect.DeepEqual(got.Outcome, outcome) {
		t.Errorf("read %+v\nwant %+v %+v", got, r, outcome)
	}
	flat, err := json.Marshal(got)
	testkit.NoError(t, err)
	for _, want := range []string{`"layer":"target-gate"`, `"outcome":"refused"`, `"duration_ms":1.5`, `"order":1234567890123456789`} {
		if !strings.Contains(string(flat), want) {
			t.Errorf("no %s in %s", want, flat)
		}
	}

	r.Defaulted = []string{"d"}
	r.Redacted, r.Altered, r.ArgumentsDigest = []string{"a"}, []string{"b"}, "c"
	for field, value := range reflect.ValueOf(*r).Fields() {
		if value.IsZero() {
			t.Errorf("set %s above, so that its encoding is checked", field.Name)
		}
	}
	for _, r := range []*Record{r, {}} {
		tagged, err := json.Marshal(r, jsontext.PreserveRawStrings(true))
		testkit.NoError(t, err)
		if byHand := "{" + string(appendRecord(nil, r)) + "}"; byHand != string(tagged) {
			t.Errorf("by hand %s\nby tags %s", byHand, tagged)
		}
		var read Record
		if err := decodeRecord(appendRecord(nil, r), &read); err != nil || !reflect.DeepEqual(&read, r) {
			t.Errorf("read %+v, %v", read, err)
		}
	}
	if log.Record(r) == nil || log.Finish(r.ID, outcome) == nil {
		t.Error("a closed log accepted a line")
	}
}

// disk stands between a log and fsync, to count and to fail.
type disk struct {
	syncs   atomic.Int64
	failing atomic.Bool
}

var errDisk = errors.New("input/output error")

func watchDisk(log *Log) *disk {
	d := new(disk)
	log.writer.sync = func(f *os.File) error {
		if d.syncs.Add(1); d.failing.Load() {
			return errDisk
		}
		return f.Sync()
	}
	return d
}

func TestSyncsByItselfThenRests(t *testing.T) {
	dir := t.TempDir()
	log := openLog(t, dir, Options{})
	disk := watchDisk(log)
	record(t, log, 3)
	testkit.Eventually(t, "the head covers every line", func() bool {
		head, err := readHead(dir, newSigner(testKey))
		return err == nil && head.seq == 6
	})
	if disk.syncs.Load() == 0 {
		t.Error("the head moved without a sync")
	}
	testkit.Eventually(t, "no timer is pending", func() bool {
		log.syncMu.Lock()
		defer log.syncMu.Unlock()
		return !log.armed
	})
	if log.timer.Stop() {
		t.Error("an idle log is set to wake up")
	}
}

func TestFailedSyncDeniesUntilTheDiskWorks(t *testing.T) {
	dir := t.TempDir()
	log := openLog(t, dir, Options{})
	disk := watchDisk(log)
	disk.failing.Store(true)
	var ids []string
	testkit.Eventually(t, "records are refused", func() bool {
		r := call(t, "echo", "{}")
		err := log.Record(r)
		if err == nil {
			ids = append(ids, r.ID)
		}
		return errors.Is(err, errDisk)
	})
	testkit.NoError(t, log.Finish(ids[0], Outcome{Status: StatusTimeout}))
	if log.Record(call(t, "echo", "{}")) == nil {
		t.Fatal("recorded on a failing disk")
	}
	disk.failing.Store(false)
	ids = append(ids, record(t, log, 2)...)
	testkit.NoError(t, log.Close())
	entries := readAll(t, dir, Position{})
	wantIDs(t, entries, ids)
	if note := wantFindings(t, dir, "", eventOutage).Notes[0]; !strings.HasPrefix(note.Detail, "2 records") || entries[0].Outcome.Status != StatusTimeout {
		t.Errorf("%v; the outcome from the outage is %+v", note, entries[0].Outcome)
	}
}

func TestTornLastLine(t *testing.T) {
	goOn := func(dir string) []string {
		log := openLog(t, dir, Options{})
		defer func() { testkit.NoError(t, log.Close()) }()
		return record(t, log, 1)
	}
	t.Run("by a crash", func(t *testing.T) {
		dir, ids := filledLog(t, 2, Options{})
		path := segmentPath(dir, 1)
		writeFile(t, path, readFile(t, path)+`{"v":1,"log":"half a rec`+"\xe6")
		wantFindings(t, dir, "", eventTorn)
		wantIDs(t, readAll(t, dir, Position{}), ids)
		ids = append(ids, goOn(dir)...)
		wantFindings(t, dir, "", eventTorn)
		wantIDs(t, readAll(t, dir, Position{}), ids)
		for line := range strings.Lines(readFile(t, path)) {
			if !jsontext.Value(line).IsValid() {
				t.Errorf("not JSON: %s", line)
			}
		}
		if !strings.Contains(readFile(t, path), "half a rec") {
			t.Error("the fragment was dropped")
		}
	})
	t.Run("after it had reached the disk", func(t *testing.T) {
		dir, _ := filledLog(t, 2, Options{})
		editLines(t, segmentPath(dir, 1), func(l []string) []string { l[3] = l[3][:70]; return l })
		wantFindings(t, dir, CutOff, eventTorn)
		goOn(dir)
		wantFindings(t, dir, Removed, eventTorn)
	})
	t.Run("of its newline only", func(t *testing.T) {
		dir, _ := filledLog(t, 2, Options{})
		editLines(t, segmentPath(dir, 1), func(l []string) []string { l[3] = strings.TrimSpace(l[3]); return l })
		goOn(dir)
		if report := wantFindings(t, dir, "", ""); report.Records != 6 {
			t.Errorf("%+v", report)
		}
	})
}

func TestFilesTakenFromUnderAWriter(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let an open file be removed")
	}
	for name, c := range map[string]struct {
		take     func(dir string) error
		problems string
	}{
		"segment deleted":   {func(dir string) error { return os.Remove(segmentPath(dir, 1)) }, "removed"},
		"segment emptied":   {func(dir string) error { return os.Truncate(segmentPath(dir, 1), 0) }, "removed"},
		"directory deleted": {os.RemoveAll, "missing removed"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			log := openLog(t, dir, Options{})
			testkit.NoError(t, log.Record(call(t, "before", "{}")))
			log.syncMu.Lock() // or a sync might refill the directory as it is removed
			testkit.NoError(t, c.take(dir))
			log.syncMu.Unlock()
			ids := record(t, log, 2)
			testkit.NoError(t, log.Close())
			wantIDs(t, readAll(t, dir, Position{}), ids)
			wantFindings(t, dir, c.problems, "")
		})
	}
	t.Run("segment moved and brought back", func(t *testing.T) {
		dir, away := t.TempDir(), filepath.Join(t.TempDir(), "away")
		log := openLog(t, dir, Options{})
		before := record(t, log, 2)
		testkit.NoError(t, os.Rename(segmentPath(dir, 1), away))
		time.Sleep(2 * time.Millisecond)
		after := record(t, log, 2)
		testkit.NoError(t, log.Close())
		wantIDs(t, readAll(t, dir, Position{}), after)
		testkit.NoError(t, os.Rename(away, segmentPath(dir, 1)))
		wantIDs(t, readAll(t, dir, Position{}), slices.Concat(before, after))
		wantFindings(t, dir, "", "")
	})
}
