package keys

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func currentID(r *Ring) string { return testkit.Must(r.List())[0].ID }

func verifies(r *Ring, id string) bool {
	_, err := r.Key(id)
	return err == nil
}

func TestManyOpenAndRotateAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "state")
	rings := make([]*Ring, 16)
	var group sync.WaitGroup
	for i := range rings {
		group.Go(func() {
			rings[i] = testkit.Must(Open(dir))
			testkit.Must(rings[i].Rotate(time.Hour))
		})
	}
	group.Wait()
	for _, r := range rings {
		if n := len(testkit.Must(r.List())); n != len(rings)+1 || !bytes.Equal(r.Audit(), rings[0].Audit()) {
			t.Fatalf("a ring has %d keys, or a root of its own", n)
		}
	}
}

func TestOwnerOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	dir := t.TempDir()
	for range 2 { // as created, and then as a careless restore leaves it
		testkit.Must(Open(dir))
		for path, want := range map[string]os.FileMode{dir: 0o700, filepath.Join(dir, FileName): 0o600} {
			if got := testkit.Must(os.Stat(path)).Mode().Perm(); got != want {
				t.Errorf("%s has mode %v", path, got)
			}
			testkit.Must(0, os.Chmod(path, 0o755))
		}
	}
}

func TestRotationOutlastsLiveTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		server, admin := testkit.Must(Open(dir)), testkit.Must(Open(dir))
		old, audit := currentID(server), server.Audit()
		next := testkit.Must(admin.Rotate(time.Hour))
		if id, key, err := server.Current(); err != nil || id != next || bytes.Equal(key, testkit.Must(server.Key(old))) {
			t.Fatalf("current key = %s, %v; want a new one, %s", id, err, next)
		}
		time.Sleep(time.Hour)
		last := testkit.Must(admin.Rotate(time.Hour))
		if !verifies(server, old) {
			t.Error("a task that may be alive lost its key")
		}
		time.Sleep(rotationGrace + time.Second)
		if verifies(server, old) || !verifies(server, next) || !verifies(server, last) {
			t.Errorf("keys = %v, want all but %s", testkit.Must(server.List()), old)
		}
		testkit.Must(admin.Rotate(time.Hour))
		if bytes.Contains(testkit.Must(os.ReadFile(admin.path)), []byte(old)) {
			t.Error("an expired key is still in the file")
		}
		if reopened := testkit.Must(Open(dir)); !bytes.Equal(reopened.Audit(), audit) || bytes.Equal(reopened.Derive("cookies"), audit) {
			t.Error("derived keys must be stable, and differ by purpose")
		}
	})
}

func TestRetirementIsSeenOnTheNextCall(t *testing.T) {
	dir := t.TempDir()
	admin := testkit.Must(Open(dir))
	replica := testkit.Must(OpenFile(admin.path))
	for range 10 {
		id := currentID(replica)
		// Two changes can bring back the file's inode, size and clock tick.
		testkit.Must(0, admin.Retire(id))
		testkit.Must(0, admin.Retire(currentID(admin)))
		if verifies(replica, id) || currentID(replica) != currentID(admin) {
			t.Fatal("a retired key still verifies")
		}
	}
	old := currentID(admin)
	next := testkit.Must(admin.Rotate(time.Hour))
	testkit.Must(0, admin.Retire(old))
	if verifies(replica, old) || currentID(replica) != next || admin.Retire(old) == nil {
		t.Errorf("keys = %v", testkit.Must(replica.List()))
	}
	testkit.Must(0, os.Remove(admin.path))
	if verifies(replica, next) {
		t.Error("a key verifies although the file is gone")
	}
}

func TestBadFileIsReportedAndKept(t *testing.T) {
	dir := t.TempDir()
	path := testkit.Must(Open(dir)).path
	good := string(testkit.Must(os.ReadFile(path)))
	for _, c := range [][2]string{
		{"", "damaged"},
		{good[:len(good)/2], "damaged"},
		{strings.Replace(good, `"secret": "`, `"secret": "AAAA`, 1), "damaged"},
		{strings.Replace(good, `"version": 1`, `"version": 2`, 1), "upgrade Ambit"},
	} {
		testkit.Must(0, os.WriteFile(path, []byte(c[0]), 0o600))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), c[1]) || string(testkit.Must(os.ReadFile(path))) != c[0] {
			t.Errorf("error = %v, want %q and the file untouched", err, c[1])
		}
	}
	testkit.Must(0, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(good, "\n", "\r\n")), 0o600))
	testkit.Must(Open(dir))
	if _, err := OpenFile(filepath.Join(dir, "unmounted")); err == nil {
		t.Error("OpenFile made a key file")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(testkit.Must(os.ReadFile(testkit.Must(Open(f.TempDir())).path)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := parse(data); err == nil && (len(got.Root) != secretSize || len(got.Keys[0].Secret) != secretSize || got.Keys[0].expired()) {
			t.Fatal("accepted a file that cannot sign")
		}
	})
}

func BenchmarkKey(b *testing.B) {
	r := testkit.Must(Open(b.TempDir()))
	id := currentID(r)
	for b.Loop() {
		testkit.Must(r.Key(id))
	}
}
