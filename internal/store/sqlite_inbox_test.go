package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

func note(t *testing.T, s *Store, facts ...string) {
	t.Helper()
	testkit.NoError(t, s.Note(t.Context(), "task", facts, later))
}

func factsIn(t *testing.T, s *Store) (facts []string) {
	update(t, s, func(tx state.Tx) { facts = testkit.Must(tx.Marks("task", "")) })
	return facts
}

func (p place) inbox() string { return filepath.Join(p.dir, FileName+inboxSuffix) }

// Two stores stand for two processes, which each empty the inbox while the other appends.
func TestANoteIsSeenElsewhereAtOnce(t *testing.T) {
	const callers, each = 16, 200
	p := place{dir: t.TempDir()}
	stores := [2]*Store{p.open(t), p.open(t)}
	var group sync.WaitGroup
	for caller := range callers {
		group.Go(func() {
			for n := range each {
				fact := fmt.Sprintf("%d %0100d", caller, n)
				if note(t, stores[caller%2], fact); n%50 == caller {
					update(t, stores[1-caller%2], func(tx state.Tx) {
						if !testkit.Must(tx.Marked("task", fact)) {
							t.Errorf("caller %d's note %d was missed", caller, n)
						}
					})
				}
			}
		})
	}
	group.Wait()
	if stored := len(factsIn(t, p.open(t))); stored != callers*each {
		t.Errorf("%d notes of %d are stored", stored, callers*each)
	}
}

func TestTheInboxStaysSmallWithNoReader(t *testing.T) {
	p := place{dir: t.TempDir()}
	s := p.open(t)
	for n := range 100 {
		note(t, s, fmt.Sprintf("%01000d", n))
		if size := testkit.Must(os.Stat(p.inbox())).Size(); size > inboxRoom {
			t.Fatalf("it has %d bytes", size)
		}
	}
	if stored := len(factsIn(t, s)); stored != 100 {
		t.Errorf("%d notes of 100 are stored", stored)
	}
}

func TestAWriteThatWasCutShortCostsNoOtherNote(t *testing.T) {
	p := place{dir: t.TempDir()}
	s, line := p.open(t), mark{"task", `cut "short"`, later.UnixMicro()}.appendLine(nil)
	want := []string{"first"}
	note(t, s, "first")
	f := testkit.Must(os.OpenFile(p.inbox(), os.O_WRONLY|os.O_APPEND, 0))
	defer f.Close()
	for cut := range line {
		// After a power cut, a file may end in zeros.
		testkit.Must(f.Write(slices.Concat(line[:cut], make([]byte, cut%2))))
		want = append(want, fmt.Sprintf("next %02d", cut))
		note(t, s, want[len(want)-1])
	}
	if got := factsIn(t, s); !slices.Equal(got, want) {
		t.Errorf("stored %q", got)
	}
}

func TestNotesOutlastAMoveThatFails(t *testing.T) {
	p := place{dir: t.TempDir()}
	s := p.open(t)
	note(t, s, "kept")
	rename := func(from, to string) {
		testkit.NoError(t, s.read(t.Context(), func(q session) error { return errOf(q.exec(`ALTER TABLE ` + from + ` RENAME TO ` + to)) }))
	}
	rename("facts", "away")
	if s.Update(t.Context(), "alice", func(state.Tx) error { return nil }) == nil {
		t.Error("a transaction began without the notes")
	}
	if s.Note(t.Context(), "task", []string{string(make([]byte, inboxRoom))}, later) == nil {
		t.Error("a note that was not stored gave no error")
	}
	if rename("away", "facts"); !slices.Equal(factsIn(t, s), []string{"kept"}) {
		t.Error("the note was lost")
	}
}

func TestOneCallerOfADeliveryMayGiveUpAlone(t *testing.T) {
	for quitter := range 2 {
		p := place{dir: t.TempDir()}
		s, other := p.open(t), p.open(t)
		note(t, s, "first")
		in := &s.backend.(*sqlite).inbox
		ctx, giveUp := context.WithCancel(t.Context())
		contexts, results := [2]context.Context{t.Context(), t.Context()}, [2]chan error{make(chan error), make(chan error)}
		contexts[quitter] = ctx
		update(t, other, func(state.Tx) {
			for i := range 2 {
				go func() { results[i] <- s.Note(contexts[i], "task", []string{fmt.Sprint(i)}, later) }()
				testkit.Eventually(t, "the note waits", func() bool {
					in.mu.Lock()
					defer in.mu.Unlock()
					return len(parseMarks(string(in.lines))) == i+1
				})
			}
			giveUp()
			if err := <-results[quitter]; !errors.Is(err, context.Canceled) {
				t.Errorf("caller %d gave up, and got %v", quitter, err)
			}
		})
		if err := <-results[1-quitter]; err != nil || !slices.Contains(factsIn(t, other), fmt.Sprint(1-quitter)) {
			t.Errorf("caller %d stayed, and its note is not stored: %v", 1-quitter, err)
		}
	}
}

func TestCloseLeavesItsNotesToABusyDatabase(t *testing.T) {
	p := place{dir: t.TempDir()}
	s, other := p.open(t), p.open(t)
	note(t, s, "kept")
	update(t, other, func(state.Tx) { testkit.NoError(t, s.Close()) })
	if got := factsIn(t, other); len(got) != 1 {
		t.Errorf("stored %q", got)
	}
}

func TestARemovedInboxDenies(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be removed")
	}
	p := place{dir: t.TempDir()}
	s := p.open(t)
	note(t, s, "a")
	testkit.NoError(t, os.Remove(p.inbox()))
	note(t, p.open(t), "b")
	for _, err := range []error{s.Note(t.Context(), "task", []string{"c"}, later), s.catchUp(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), p.inbox()) {
			t.Errorf("error = %v, want one that names the file", err)
		}
	}
}

func errOf[T any](_ T, err error) error { return err }

func TestTheDatabaseAloneHoldsTheNotes(t *testing.T) {
	p, copied := place{dir: t.TempDir()}, place{dir: t.TempDir()}
	s := p.open(t)
	note(t, s, "a")
	testkit.NoError(t, s.CopySQLite(t.Context(), filepath.Join(copied.dir, FileName)))
	note(t, s, "b")
	testkit.NoError(t, s.Close())
	testkit.NoError(t, os.Remove(p.inbox()))
	if inCopy, afterClose := factsIn(t, copied.open(t)), factsIn(t, p.open(t)); len(inCopy) != 1 || len(afterClose) != 2 {
		t.Errorf("a copy holds %q, and the closed database %q", inCopy, afterClose)
	}
}

func TestANoteOnlyLengthensAFactsLife(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		s := p.open(t)
		for _, lives := range [][]int{{1, 3, 2}, {2}, {4}} {
			for _, life := range lives {
				testkit.NoError(t, s.Note(t.Context(), "task", []string{"fact"}, later.AddDate(0, 0, life)))
			}
			testkit.NoError(t, s.catchUp(t.Context()))
			got := testkit.Must(readOne(t.Context(), s, column[int64], `SELECT expires FROM facts`))
			if want := later.AddDate(0, 0, max(3, lives[0])); got != want.UnixMicro() {
				t.Errorf("after %d, it expires at %v, want %v", lives, time.UnixMicro(got), want)
			}
		}
	})
}

func TestMarksOfAnOlderSchemaAreKept(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		p.atVersion(t, FileName, 5, `INSERT INTO marks VALUES ($1, $2, $2, $3)`, []byte("task"), []byte("old"), later.UnixMicro())
		s := p.open(t)
		if note(t, s, "new"); !slices.Equal(factsIn(t, s), []string{"new", "old"}) || testkit.Must(s.Mark(t.Context(), "task", "old", later)) {
			t.Errorf("stored %q", factsIn(t, s))
		}
	})
}

func TestOnlyItsOwnSuccessStandsForACall(t *testing.T) {
	s := place{dir: t.TempDir()}.open(t)
	note(t, s, "called:a", "called:b", "called:c", "called:d", "succeeded:a", "succeeded:bb")
	testkit.NoError(t, s.Note(t.Context(), "task2", []string{"succeeded:c"}, later))
	testkit.NoError(t, s.Note(t.Context(), "task", []string{"succeeded:d"}, start))
	if got := fmt.Sprint(factsIn(t, s)); got != "[called:b called:c called:d succeeded:a succeeded:bb succeeded:d]" {
		t.Errorf("stored %s", got)
	}
}

// Whatever came before it in the file, a line reads back as it was meant.
func FuzzInbox(f *testing.F) {
	f.Add("\n1 \"a\" \"b", "task/1", "called:\"\n\xff", int64(-1))
	f.Fuzz(func(t *testing.T, before, owner, fact string, expires int64) {
		m := mark{owner, fact, expires}
		if got, want := parseMarks(before+string(m.appendLine(nil))), append(parseMarks(before), m); !slices.Equal(got, want) {
			t.Errorf("read %+v, want %+v", got, want)
		}
	})
}
