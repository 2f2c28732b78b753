package audit

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func everything(*Entry) bool { return true }

func TestReadersAgreeWithWhatHappened(t *testing.T) {
	root := t.TempDir()
	testkit.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		testkit.NoError(t, err)
		log, err := Open(dir, testKey, Options{SegmentSize: rapid.Int64Range(3000, 30000).Draw(t, "segment")})
		testkit.NoError(t, err)
		var ids, running []string
		want := map[string]string{}
		for _, step := range rapid.SliceOfN(rapid.SampledFrom([]string{Allow, Deny, Ask, StatusOK, StatusError}), 1, 30).Draw(t, "steps") {
			if step == StatusOK || step == StatusError {
				if len(running) > 0 {
					i := rapid.IntRange(0, len(running)-1).Draw(t, "which")
					testkit.NoError(t, log.Finish(running[i], Outcome{Status: step}))
					want[running[i]] = step
					running = slices.Delete(running, i, i+1)
				}
				continue
			}
			r := call(t, "echo", `{"pad":"`+strings.Repeat("x", rapid.IntRange(0, 3000).Draw(t, "pad"))+`"}`)
			r.Decision, ids, want[r.ID] = step, append(ids, r.ID), StatusDenied
			testkit.NoError(t, log.Record(r))
			if step != Deny {
				running, want[r.ID] = append(running, r.ID), StatusUnknown
			}
		}
		testkit.NoError(t, log.Close())

		entries := readAll(t, dir, Position{})
		wantIDs(t, entries, ids)
		for i, e := range entries {
			if e.Outcome.Status != want[e.ID] {
				t.Fatalf("attempt %d reads %s, want %s", i, e.Outcome.Status, want[e.ID])
			}
		}
		n := rapid.IntRange(0, len(entries)).Draw(t, "n")
		last, end, err := Last(dir, n, everything)
		testkit.NoError(t, err)
		if n > 0 && !reflect.DeepEqual(last, entries[len(entries)-n:]) {
			t.Fatalf("the last %d are %v", n, idsOf(last))
		}
		wantIDs(t, readAll(t, dir, end), nil)
		if n > 0 {
			wantIDs(t, readAll(t, dir, entries[n-1].Position), ids[n:])
		}
	})
}

func TestSlowCallOnABusyLogKeepsItsOutcome(t *testing.T) {
	dir := t.TempDir()
	log := openLog(t, dir, Options{SegmentSize: window})
	slow, never := call(t, "slow", "{}"), call(t, "never", "{}")
	testkit.NoError(t, log.Record(never))
	testkit.NoError(t, log.Record(slow))
	for range 3 * window / maxText {
		r := call(t, "echo", `{"pad":"`+strings.Repeat("x", maxText)+`"}`)
		testkit.NoError(t, errors.Join(log.Record(r), log.Finish(r.ID, Outcome{Status: StatusOK})))
	}
	testkit.NoError(t, log.Finish(slow.ID, Outcome{Status: StatusTimeout}))
	testkit.NoError(t, log.Close())
	if got := statuses(t, dir); got[slow.ID] != StatusTimeout || got[never.ID] != StatusUnknown {
		t.Errorf("slow is %s, and never is %s", got[slow.ID], got[never.ID])
	}
}

func TestReadingGoesOnPastDamage(t *testing.T) {
	dir, ids := filledLog(t, 4, Options{})
	resume := readAll(t, dir, Position{})[1].Position
	editLines(t, segmentPath(dir, 1), func(l []string) []string { return l[1:] })
	wantIDs(t, readAll(t, dir, resume), ids[2:])

	editLines(t, segmentPath(dir, 1), func(l []string) []string {
		return slices.Insert(l, 3, strings.Replace(l[1], `"v":1`, `"v":2`, 1))
	})
	var entries []*Entry
	var problems []error
	for e, err := range Entries(dir, Position{}) {
		if err != nil {
			problems = append(problems, err)
		} else {
			entries = append(entries, e)
		}
	}
	wantIDs(t, entries, ids[1:])
	last, _, err := Last(dir, 10, everything)
	wantIDs(t, last, ids[1:])
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), "another version") || !IsLineError(err) {
		t.Error(problems, err)
	}
}

func TestFollow(t *testing.T) {
	dir, _ := filledLog(t, 3, Options{})
	_, end, err := Last(dir, 0, everything)
	testkit.NoError(t, err)
	log := openLog(t, dir, Options{SegmentSize: 1})
	slow := call(t, "slow", "{}")
	testkit.NoError(t, log.Record(slow))

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var seen []string
	for e, err := range Follow(ctx, dir, end) {
		testkit.NoError(t, err)
		switch seen = append(seen, e.Tool+" "+e.Outcome.Status); len(seen) {
		case 1:
			testkit.NoError(t, log.Finish(slow.ID, Outcome{Status: StatusError}))
			denied := call(t, "next", "{}")
			denied.Decision = Deny
			testkit.NoError(t, log.Record(denied))
		case 3:
			cancel()
		}
	}
	if want := []string{"slow unknown", "slow error", "next denied"}; !slices.Equal(seen, want) {
		t.Errorf("followed %q, want %q", seen, want)
	}
}

func FuzzLines(f *testing.F) {
	sample, _ := filledLog(f, 2, Options{})
	genuine := readFile(f, segmentPath(sample, 1))
	f.Add(genuine)
	f.Add("\n" + genuine[:500])
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		writeFile(t, segmentPath(dir, 1), content)
		var forward, backward []string
		for line, err := range oldestFirst(dir, 0, 0) {
			testkit.NoError(t, err)
			forward = append(forward, string(line.text))
			_, _ = ParseLine(line.text)
		}
		for line, err := range newestFirst(dir, []int{1}) {
			testkit.NoError(t, err)
			backward = append(backward, string(line.text))
		}
		if slices.Reverse(backward); !slices.Equal(forward, backward) || strings.Join(forward, "") != content {
			t.Fatalf("forward %q, backward %q", forward, backward)
		}
		for _, err := range Entries(dir, Position{}) {
			if err != nil && !IsLineError(err) {
				t.Fatal(err)
			}
		}
		if report, err := Verify(dir, []byte("not the key of any line")); err != nil || report.Records > 0 || report.Intact() {
			t.Fatalf("%+v, %v", report, err)
		}
	})
}
