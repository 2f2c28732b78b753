package audit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestVerifyNamesDamage(t *testing.T) {
	other, _ := filledLog(t, 1, Options{})
	foreign, _, _ := strings.Cut(readFile(t, segmentPath(other, 1)), "\n")
	replace := func(i int, old, with string) func([]string) []string {
		return func(l []string) []string { l[i] = strings.Replace(l[i], old, with, 1); return l }
	}
	for _, c := range []struct {
		name string
		edit func([]string) []string
		kind string
		line int
		call int // whose id the finding gives, or -1
	}{
		{"argument changed", replace(4, `"n":2`, `"n":9`), Edited, 5, 2},
		{"first line changed", replace(0, "alice", "bob"), Edited, 1, 0},
		{"last line changed", replace(9, `"ok"`, `"error"`), Edited, 10, 4},
		{"line mangled", replace(2, "{", ""), Edited, 3, -1},
		{"first removed", func(l []string) []string { return l[1:] }, Removed, 1, -1},
		{"two removed", func(l []string) []string { return slices.Delete(l, 4, 6) }, Removed, 5, -1},
		{"last removed", func(l []string) []string { return l[:9] }, CutOff, 0, -1},
		{"emptied", func([]string) []string { return nil }, CutOff, 0, -1},
		{"swapped", func(l []string) []string { l[3], l[4] = l[4], l[3]; return l }, Reordered, 5, 1},
		{"moved to the end", func(l []string) []string { return append(l[1:], l[0]) }, Reordered, 10, 0},
		{"moved to the start", func(l []string) []string { return slices.Insert(l[:9], 0, l[9]) }, Reordered, 2, 0},
		{"repeated", func(l []string) []string { return slices.Insert(l, 6, l[2]) }, Inserted, 7, 1},
		{"forged", func(l []string) []string { return slices.Insert(l, 2, strings.Replace(l[2], "alice", "eve", 1)) }, Inserted, 3, 1},
		{"junk appended", func(l []string) []string { return append(l, "{}\n") }, Inserted, 11, -1},
		{"from another log", func(l []string) []string { return slices.Insert(l, 0, foreign+"\n") }, Inserted, 1, -1},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir, ids := filledLog(t, 5, Options{})
			editLines(t, segmentPath(dir, 1), c.edit)
			got := wantFindings(t, dir, c.kind, "").Problems[0]
			if got.Line != c.line || c.line > 0 && got.File != "00000001.jsonl" || c.call >= 0 && got.ID != ids[c.call] {
				t.Errorf("found %v", got)
			}
			// Writing goes on, and does not cover the damage up.
			log := openLog(t, dir, Options{})
			record(t, log, 8)
			testkit.NoError(t, log.Close())
			if verify(t, dir).Intact() {
				t.Error("intact after more records")
			}
		})
	}
}

func TestAnyChangeShows(t *testing.T) {
	dir, _ := filledLog(t, 4, Options{})
	path := segmentPath(dir, 1)
	original := readFile(t, path)
	testkit.Check(t, func(t *rapid.T) {
		start := rapid.IntRange(0, len(original)-1).Draw(t, "start")
		end := rapid.IntRange(start, len(original)).Draw(t, "end")
		changed := original[:start] + rapid.StringN(0, 3, -1).Draw(t, "with") + original[end:]
		writeFile(t, path, changed)
		same := strings.TrimSuffix(changed, "\n") == strings.TrimSuffix(original, "\n")
		if report := verify(t, dir); report.Intact() != same {
			t.Fatalf("%+v for\n%s", report, changed)
		}
	})
}

func TestMissingHeadOrLog(t *testing.T) {
	wantFindings(t, filepath.Join(t.TempDir(), "none"), Missing, "")
	unused, _ := filledLog(t, 0, Options{})
	wantFindings(t, unused, "", "")

	dir, _ := filledLog(t, 3, Options{})
	testkit.NoError(t, os.Remove(segmentPath(dir, 1)))
	wantFindings(t, dir, CutOff, "")

	dir, _ = filledLog(t, 3, Options{})
	editLines(t, segmentPath(dir, 1), func(l []string) []string { return l[:2] })
	testkit.NoError(t, os.Remove(filepath.Join(dir, headName)))
	wantFindings(t, dir, Missing, "")
	testkit.NoError(t, openLog(t, dir, Options{}).Close())
	wantFindings(t, dir, Missing, "") // the new head does not make it good
}

func TestAnotherKey(t *testing.T) {
	dir, _ := filledLog(t, 1, Options{})
	key := []byte("another key, just as long as that")
	log, err := Open(dir, key, Options{})
	testkit.NoError(t, err)
	record(t, log, 1)
	testkit.NoError(t, log.Close())
	report, err := Verify(dir, key)
	testkit.NoError(t, err)
	if kinds(report.Problems) != "inserted inserted missing" || report.Attempts != 1 {
		t.Errorf("%+v", report)
	}
	if _, err := Open(dir, nil, Options{}); err == nil {
		t.Error("opened with no key")
	}
}

func TestCheckpointShowsRollback(t *testing.T) {
	dir, _ := filledLog(t, 2, Options{})
	backup := t.TempDir()
	testkit.NoError(t, os.CopyFS(backup, os.DirFS(dir)))
	log := openLog(t, dir, Options{})
	record(t, log, 2)
	testkit.NoError(t, log.Close())
	kept, err := Checkpoint(dir, testKey)
	testkit.NoError(t, err)
	want := func(dir, problems string) {
		t.Helper()
		if report := verify(t, dir, kept); kinds(report.Problems) != problems {
			t.Errorf("want [%s], got %+v", problems, report)
		}
	}
	want(dir, "")
	wantFindings(t, backup, "", "")
	want(backup, CutOff)

	log = openLog(t, backup, Options{})
	record(t, log, 5)
	testkit.NoError(t, log.Close())
	want(backup, Replaced)

	fresh, _ := filledLog(t, 9, Options{})
	want(fresh, Missing)

	if _, err := Verify(dir, testKey, []byte(strings.Replace(string(kept), `"seq":8`, `"seq":2`, 1))); err == nil {
		t.Error("an altered checkpoint was accepted")
	}
}

func TestRetention(t *testing.T) {
	dir := t.TempDir()
	log := openLog(t, dir, Options{SegmentSize: 1, Retain: time.Hour})
	var ids []string
	for _, age := range []time.Duration{4 * time.Hour, 3 * time.Hour, 0, 0, 0} {
		// A file's own time has no say.
		_ = os.Chtimes(segmentPath(dir, len(ids)), time.Time{}, time.Now().Add(-99*time.Hour))
		r := call(t, "echo", "{}")
		r.Time = r.Time.Add(-age)
		testkit.NoError(t, log.Record(r))
		ids = append(ids, r.ID)
	}
	testkit.NoError(t, log.Close())
	wantIDs(t, readAll(t, dir, Position{}), ids[2:])
	wantFindings(t, dir, "", eventExpired)

	testkit.NoError(t, os.Remove(segmentPath(dir, 4)))
	wantFindings(t, dir, Removed, eventExpired)
	testkit.NoError(t, os.Remove(segmentPath(dir, 3)))
	wantFindings(t, dir, Removed, "")
}

func TestQuietLogRotatesDailyUnderRetention(t *testing.T) {
	dir, _ := filledLog(t, 1, Options{})
	testkit.NoError(t, os.Chtimes(segmentPath(dir, 1), time.Time{}, time.Now().Add(-25*time.Hour)))
	record(t, openLog(t, dir, Options{Retain: 1000 * time.Hour}), 1)
	if _, err := os.Stat(segmentPath(dir, 2)); err != nil {
		t.Error(err)
	}
}

func TestShippedLinesVerify(t *testing.T) {
	dir, ids := filledLog(t, 20, Options{SegmentSize: 2000})
	v := NewVerifier(testKey)
	var finished []string
	for line, err := range Lines(dir, Position{}) {
		testkit.NoError(t, err)
		v.Line("table", int(line.Position.Seq), line.Text)
		event, err := ParseLine(line.Text)
		testkit.NoError(t, err)
		if event.Outcome != nil {
			finished = append(finished, event.ID)
		}
	}
	if report := v.Report(); !report.Intact() || report.Attempts != 20 || !slices.Equal(finished, ids) {
		t.Errorf("%+v, outcomes of %v", report, finished)
	}
}

func TestFindingsAreBounded(t *testing.T) {
	dir, _ := filledLog(t, 1, Options{})
	editLines(t, segmentPath(dir, 1), func(l []string) []string { return append(l, strings.Repeat("junk\n", 500)) })
	if report := verify(t, dir); len(report.Problems) != maxFindings || report.Unlisted != 400 {
		t.Error(len(report.Problems), report.Unlisted)
	}
}
