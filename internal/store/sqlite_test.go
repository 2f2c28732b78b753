package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

var alice = state.Caller{Principal: "alice"}

func TestNothingIsCreatedUntilAWrite(t *testing.T) {
	p := place{dir: filepath.Join(t.TempDir(), "a b#%41&$é+", "state")}
	s := p.open(t)
	testkit.Must(s.Revoked(t.Context(), alice))
	if _, err := os.Stat(p.dir); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("the state directory: %v", err)
	}
	testkit.NoError(t, s.Revoke(t.Context(), state.Revocation{Subject: state.SubjectUser, ID: "alice"}))
	testkit.Must(os.Stat(filepath.Join(p.dir, FileName+"-wal")))
	for _, entry := range testkit.Must(os.ReadDir(p.dir)) {
		if mode := testkit.Must(entry.Info()).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", entry.Name(), mode)
		}
	}
}

func TestAnotherStoreSeesARevocationAtOnce(t *testing.T) {
	p := place{dir: t.TempDir()}
	server, admin := p.open(t), p.open(t)
	for i := range 20 {
		caller := state.Caller{Principal: fmt.Sprint(i)}
		before := testkit.Must(server.Revoked(t.Context(), caller))
		testkit.NoError(t, admin.Revoke(t.Context(), state.Revocation{Subject: state.SubjectUser, ID: caller.Principal}))
		if before != nil || testkit.Must(server.Revoked(t.Context(), caller)) == nil {
			t.Fatalf("revocation %d was missed", i)
		}
	}
	// A backup may hold the database alone.
	testkit.NoError(t, os.Remove(filepath.Join(p.dir, FileName+signalSuffix)))
	if testkit.Must(p.open(t).Revoked(t.Context(), state.Caller{Principal: "0"})) == nil {
		t.Error("revocations were lost with the signal file")
	}
}

func TestCallBetweenSignalAndCommit(t *testing.T) {
	for name, finishes := range map[string]bool{"the revoker finishes": true, "the revoker dies": false} {
		t.Run(name, func(t *testing.T) {
			p := place{dir: t.TempDir()}
			s := p.open(t)
			testkit.NoError(t, s.Ping(t.Context()))
			revoker := p.start(t, "hang between signal and commit")
			impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			if _, err := s.Revoked(impatient, alice); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a call did not wait for the revoker: %v", err)
			}
			if finishes {
				revoker.resume()
			} else {
				revoker.kill()
			}
			if got := testkit.Must(s.Revoked(t.Context(), alice)); (got != nil) != finishes {
				t.Errorf("Revoked = %+v", got)
			}
		})
	}
}

func TestDamagedDatabaseDeniesUntilItIsRepaired(t *testing.T) {
	p := place{dir: t.TempDir()}
	path, junk := filepath.Join(p.dir, FileName), strings.Repeat("not a database\n", 1000)
	testkit.NoError(t, os.WriteFile(path, []byte(junk), 0o600))
	s := p.open(t)
	if _, err := s.Revoked(t.Context(), alice); err == nil || !strings.Contains(err.Error(), path) || string(testkit.Must(os.ReadFile(path))) != junk {
		t.Errorf("error = %v, want one that names the file and leaves it alone", err)
	}
	testkit.NoError(t, os.Remove(path))
	testkit.NoError(t, s.Ping(t.Context()))
}
