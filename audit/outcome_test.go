package audit

import (
	"testing"
	"testing/synctest"
	"time"
)

// A script that makes a call and then reads the log must find how the call ended.
func TestOutcomeIsReadableLongBeforeTheSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		log := openLog(t, dir, Options{})
		for i := range 3 {
			record(t, log, 1)
			time.Sleep(3 * time.Millisecond)
			synctest.Wait()
			if got := readAll(t, dir, Position{})[i].Outcome.Status; got != StatusOK {
				t.Errorf("call %d reads as %s", i, got)
			}
		}
	})
}
