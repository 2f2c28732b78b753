package store

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

func TestTasks(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		s := p.open(t)
		first := Task{"t1", "alice", []string{"a"}, "Refund \x00", jsontext.Value(`{"tools":{}}`), start.Add(time.Nanosecond), later, "\xff\x00"}
		retry := Task{ID: "t1", Principal: "alice", Request: "another"}
		for _, got := range []Task{testkit.Must(s.AddTask(t.Context(), first)), testkit.Must(s.AddTask(t.Context(), retry)), testkit.Must(p.open(t).Task(t.Context(), "t1"))} {
			if !reflect.DeepEqual(got, first) {
				t.Errorf("got %+v, want %+v", got, first)
			}
		}
		testkit.Must(s.AddTask(t.Context(), Task{ID: "t2", Principal: "bob", Issued: start.Add(time.Second), Expires: later}))
		testkit.Must(s.AddTask(t.Context(), Task{ID: "t3", Principal: "alice", Issued: start.Add(-time.Hour), Expires: start}))
		for filter, want := range map[TaskFilter]string{{}: "t2t1t3", {Principal: "alice"}: "t1t3", {Live: true}: "t2t1", {Limit: 1}: "t2"} {
			got := ""
			for _, task := range testkit.Must(s.Tasks(t.Context(), filter)) {
				got += task.ID
			}
			if got != want {
				t.Errorf("%+v lists %s, want %s", filter, got, want)
			}
		}
		for _, id := range []string{"none", "t1\x00", "\xff"} {
			if _, err := s.Task(t.Context(), id); !errors.Is(err, ErrNotFound) {
				t.Errorf("Task(%q): %v", id, err)
			}
		}
	})
}

func TestCounters(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		s := p.open(t)
		update(t, s, func(tx state.Tx) {
			for i, name := range []string{"task/1/k/b", "task/1/k/a", "task/10/k/a", "task/1/k/a", "task/1/k/a"} {
				testkit.NoError(t, tx.Spend(state.Spend{Counter: name, Amount: big.NewRat(1, 10), At: start.Add(time.Duration(i) * time.Second), Expires: later}))
			}
		})
		if got := fmt.Sprint(testkit.Must(s.Counters(t.Context(), "task/1/"))); got != "[{task/1/k/a 3/10} {task/1/k/b 1/10}]" {
			t.Errorf("counters = %s", got)
		}
	})
}

func TestApprovalsAreFound(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		s, stale := p.open(t), approval("stale", "old call")
		stale.Task, stale.Requested, stale.Expires = "t0", start.Add(-time.Hour), start
		update(t, s, func(tx state.Tx) {
			testkit.NoError(t, errors.Join(tx.PutApproval(approval("a", "call")), tx.PutApproval(stale)))
		})
		allowed := testkit.Must(s.ApprovalByID(t.Context(), "a"))
		allowed.Status, allowed.DecidedBy = state.Allowed, "bob"
		update(t, s, func(tx state.Tx) { testkit.NoError(t, tx.PutApproval(&allowed)) })
		if got := testkit.Must(p.open(t).ApprovalByID(t.Context(), "a")); !reflect.DeepEqual(got, allowed) {
			t.Errorf("another process reads %+v", got)
		}
		if _, err := s.ApprovalByID(t.Context(), "none"); !errors.Is(err, ErrNotFound) {
			t.Errorf("an unknown id: %v", err)
		}
		for filter, want := range map[ApprovalFilter][]string{
			{}: {"a", "stale"}, {Live: true}: {"a"}, {Status: state.Pending}: {"stale"}, {Task: "t0"}: {"stale"}, {Principal: "bob"}: nil, {Limit: 1}: {"a"},
		} {
			var got []string
			for _, a := range testkit.Must(s.Approvals(t.Context(), filter)) {
				got = append(got, a.ID)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%+v lists %v, want %v", filter, got, want)
			}
		}
	})
}

func TestUnrevoke(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		s, caller := p.open(t), state.Caller{Principal: "alice"}
		older := state.Revocation{Subject: state.SubjectAgent, ID: "alice", At: start}
		newer := state.Revocation{Subject: state.SubjectUser, ID: "alice", At: later}
		testkit.NoError(t, errors.Join(s.Revoke(t.Context(), older), s.Revoke(t.Context(), newer)))
		if got := testkit.Must(s.Revocations(t.Context())); !slices.Equal(got, []state.Revocation{newer, older}) || testkit.Must(p.open(t).Revoked(t.Context(), caller)) == nil {
			t.Errorf("revocations = %+v", got)
		}
		testkit.NoError(t, s.Unrevoke(t.Context(), state.SubjectUser, "alice"))
		if testkit.Must(s.Revoked(t.Context(), caller)) != nil || !errors.Is(s.Unrevoke(t.Context(), state.SubjectUser, "alice"), ErrNotFound) {
			t.Error("still revoked")
		}
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		testkit.NoError(t, p.open(t).write(t.Context(), "test", func(q session) error {
			_, err := q.exec(`INSERT INTO ` + versionTable + ` (version_id, is_applied) VALUES (99999, TRUE)`)
			return err
		}))
		s := p.open(t)
		_, revokedErr := s.Revoked(t.Context(), state.Caller{})
		for _, err := range []error{revokedErr, s.Ping(t.Context()), s.Update(t.Context(), "alice", func(state.Tx) error { return nil })} {
			if !errors.Is(err, errNewerSchema) {
				t.Errorf("error = %v", err)
			}
		}
	})
}

func TestClosedStoreDenies(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		s := p.open(t)
		testkit.NoError(t, errors.Join(s.Ping(t.Context()), s.Close()))
		_, err := s.Revoked(t.Context(), state.Caller{})
		if !errors.Is(err, errClosed) || !errors.Is(s.Update(t.Context(), "alice", nil), errClosed) {
			t.Errorf("error = %v", err)
		}
	})
}

func TestBadURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{"postgres://ambit:hunter2/x@db.test:port/ambit", "mysql://ambit:hunter2@db.test/ambit", "hunter2"} {
		if _, err := Open(t.Context(), "", url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
