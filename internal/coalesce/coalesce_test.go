package coalesce

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEveryCallerSeesWhatCameBeforeItAsked(t *testing.T) {
	var work Work[int64]
	var file atomic.Int64
	var callers sync.WaitGroup
	for range 32 {
		callers.Go(func() {
			for range 2000 {
				written := file.Add(1)
				if seen, _ := work.Do(func() (int64, error) { return file.Load(), nil }); seen < written {
					t.Errorf("wrote %d, and then saw %d", written, seen)
					return
				}
			}
		})
	}
	callers.Wait()
	if runs := work.begun.Load(); runs == 32*2000 {
		t.Error("no run was shared")
	}
}

func TestARunUnderWayIsNotJoined(t *testing.T) {
	var work Work[string]
	running, finish := make(chan struct{}), make(chan struct{})
	go work.Do(func() (string, error) { //nolint:errcheck // It cannot fail.
		close(running)
		<-finish
		return "old", nil
	})
	<-running
	go close(finish)
	if got, _ := work.Do(func() (string, error) { return "new", nil }); got != "new" {
		t.Errorf("got the %s result", got)
	}
}

func TestAPanicLeavesNoResultToShare(t *testing.T) {
	var work Work[string]
	_, _ = work.Do(func() (string, error) { return "old", nil })
	defer func() {
		if recover() == nil || work.result != "" || !errors.Is(work.err, errPanicked) {
			t.Errorf("those who waited would get %q, %v", work.result, work.err)
		}
	}()
	_, _ = work.Do(func() (string, error) { panic("broken") })
}
