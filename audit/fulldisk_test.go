//go:build linux || darwin

package audit

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// A limit on file size stops a write part of the way, as a full disk does.
func init() {
	roles["full disk"] = func(dir string) {
		t := child{}
		var limit syscall.Rlimit
		testkit.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		log, err := Open(dir, testKey, Options{})
		testkit.NoError(t, err)
		testkit.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 3000, Max: limit.Max}))
		for range 20 {
			if r := call(t, "echo", "{}"); log.Record(r) == nil {
				testkit.NoError(t, log.Finish(r.ID, Outcome{Status: StatusOK}))
				fmt.Println(r.ID)
			}
		}
		testkit.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		fmt.Println(record(t, log, 1)[0])
		testkit.NoError(t, log.Close())
	}
}

func TestFullDiskDeniesThenRecovers(t *testing.T) {
	dir := t.TempDir()
	out, err := process(t, "full disk", dir).Output()
	testkit.NoError(t, err)
	accepted := strings.Fields(string(out))
	entries := readAll(t, dir, Position{})
	wantIDs(t, entries, accepted)
	for _, e := range entries {
		if e.Outcome.Status != StatusOK {
			t.Errorf("%s lost its outcome", e.ID)
		}
	}
	outage := wantFindings(t, dir, "", "torn outage").Notes[1]
	if refused := 21 - len(accepted); refused < 10 || !strings.HasPrefix(outage.Detail, fmt.Sprint(refused, " records")) {
		t.Errorf("%d refused: %v", refused, outage)
	}
}
