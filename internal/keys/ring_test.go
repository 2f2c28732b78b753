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
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func currentID(r *Ring) string { return must(r.List())[0].ID }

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
			rings[i] = must(Open(dir))
			must(rings[i].Rotate(time.Hour))
		})
	}
	group.Wait()
	for _, r := range rings {
		if n := len(must(r.List())); n != len(rings)+1 || !bytes.Equal(r.Audit(), rings[0].Audit()) {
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
		must(Open(dir))
		for path, want := range map[string]os.FileMode{dir: 0o700, filepath.Join(dir, FileName): 0o600} {
			if got := must(os.Stat(path)).Mode().Perm(); got != want {
				t.Errorf("%s has mode %v", path, got)
			}
			must(0, os.Chmod(path, 0o755))
		}
	}
}

func TestRotationOutlastsLiveTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		server, admin := must(Open(dir)), must(Open(dir))
		old, audit := currentID(server), server.Audit()
		next := must(admin.Rotate(time.Hour))
		if id, key, err := server.Current(); err != nil || id != next || bytes.Equal(key, must(server.Key(old))) {
			t.Fatalf("current key = %s, %v; want a new one, %s", id, err, next)
		}
		time.Sleep(time.Hour)
		last := must(admin.Rotate(time.Hour))
		if !verifies(server, old) {
			t.Error("a task that may be alive lost its key")
		}
		time.Sleep(rotationGrace + time.Second)
		if verifies(server, old) || !verifies(server, next) || !verifies(server, last) {
			t.Errorf("keys = %v, want all but %s", must(server.List()), old)
		}
		must(admin.Rotate(time.Hour))
		if bytes.Contains(must(os.ReadFile(admin.path)), []byte(old)) {
			t.Error("an expired key is still in the file")
		}
		if reopened := must(Open(dir)); !bytes.Equal(reopened.Audit(), audit) || bytes.Equal(reopened.Derive("cookies"), audit) {
			t.Error("derived keys must be stable, and differ by purpose")
		}
	})
}

func TestRetirementIsSeenOnTheNextCall(t *testing.T) {
	dir := t.TempDir()
	admin := must(Open(dir))
	replica := must(OpenFile(admin.path))
	for range 10 {
		id := currentID(replica)
		// Two changes can bring back the file's inode, size and clock tick.
		must(0, admin.Retire(id))
		must(0, admin.Retire(currentID(admin)))
		if verifies(replica, id) || currentID(replica) != currentID(admin) {
			t.Fatal("a retired key still verifies")
		}
	}
	old := currentID(admin)
	next := must(admin.Rotate(time.Hour))
	must(0, admin.Retire(old))
	if verifies(replica, old) || currentID(replica) != next || admin.Retire(old) == nil {
		t.Errorf("keys = %v", must(replica.List()))
	}
	must(0, os.Remove(admin.path))
	if verifies(replica, next) {
		t.Error("a key verifies although the file is gone")
	}
}

func TestBadFileIsReportedAndKept(t *testing.T) {
	dir := t.TempDir()
	path := must(Open(dir)).path
	good := string(must(os.ReadFile(path)))
	for _, c := range [][2]string{
		{"", "damaged"},
		{good[:len(good)/2], "damaged"},
		{strings.Replace(good, `"secret": "`, `"secret": "AAAA`, 1), "damaged"},
		{strings.Replace(good, `"version": 1`, `"version": 2`, 1), "upgrade Ambit"},
	} {
		must(0, os.WriteFile(path, []byte(c[0]), 0o600))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), c[1]) || string(must(os.ReadFile(path))) != c[0] {
			t.Errorf("error = %v, want %q and the file untouched", err, c[1])
		}
	}
	must(0, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(good, "\n", "\r\n")), 0o600))
	must(Open(dir))
	if _, err := OpenFile(filepath.Join(dir, "unmounted")); err == nil {
		t.Error("OpenFile made a key file")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(must(os.ReadFile(must(Open(f.TempDir())).path)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := parse(data); err == nil && (len(got.Root) != secretSize || len(got.Keys[0].Secret) != secretSize || got.Keys[0].expired()) {
			t.Fatal("accepted a file that cannot sign")
		}
	})
}

func BenchmarkKey(b *testing.B) {
	r := must(Open(b.TempDir()))
	id := currentID(r)
	for b.Loop() {
		must(r.Key(id))
	}
}
