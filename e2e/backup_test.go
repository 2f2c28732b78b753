package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestBackupOfALiveGateway(t *testing.T) {
	t.Parallel()
	m := newMock(t, mockScript{Tools: []string{"echo", "pay"}})
	files := map[string]string{
		"ambit.yaml": relayConfig(m.upstream("files", relayTools), "state: ./state\n"),
		"scope.yaml": "tools: {pay: {max_calls: 2}, echo: {max_calls: 1000000}}",
	}
	p := newProject(t, files)
	if got := p.run("", "backup", "early"); got.status != 1 || !strings.Contains(got.stderr, "no state to back up") {
		t.Errorf("before there is any state: %+v", got)
	}
	token := p.ambit("task", "new", "--user", "alice", "--agent", "bot", "scope.yaml")
	revoked := p.ambit("task", "new", "--user", "bob", "--agent", "bot", "scope.yaml")
	p.ambit("revoke", "--user", "bob")
	p.write("state/pins/v1/0a.json", "{}")
	c := p.serve().connect(clientOptions{bearer: token})
	c.call("pay", "{}")

	var done atomic.Bool
	var load sync.WaitGroup
	load.Go(func() {
		for !done.Load() {
			if got := c.call("echo", "{}").verdict(); got != "ok" {
				t.Errorf("a call during the backup: %s", got)
			}
		}
	})
	made := p.run("", "backup", "backup.tar.gz")
	done.Store(true)
	load.Wait()
	if made.status != 0 {
		t.Fatalf("%+v", made)
	}
	for _, command := range []string{"backup", "restore"} {
		if got := p.run("", command, "backup.tar.gz"); got.status != 1 {
			t.Errorf("%s overwrote something: %+v", command, got)
		}
	}

	elsewhere := newProject(t, files)
	wantContains(t, elsewhere.ambit("restore", p.path("backup.tar.gz")), "revoked or spent since")
	for _, root := range []string{p.path("backup.tar.gz"), elsewhere.path("state")} {
		testkit.NoError(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			return err
		}))
	}
	_, err := os.Stat(elsewhere.path("state/pins/v1/0a.json"))
	testkit.NoError(t, err)
	s := elsewhere.serve()
	c = s.connect(clientOptions{bearer: token})
	got := []string{c.call("pay", "{}").verdict(), c.call("pay", "{}").verdict(), s.client(clientOptions{bearer: revoked, modern: true}).call("pay", "{}").verdict()}
	if want := "ok task-gate/budget-spent tool-gate/revoked"; strings.Join(got, " ") != want {
		t.Errorf("after the restore: got %v, want %s", got, want)
	}
	elsewhere.ambit("audit", "verify")
	wantContains(t, elsewhere.ambit("audit", "export"), `"method":"backup"`, `"method":"restore"`)
	if n := strings.Count(elsewhere.ambit("audit", "export", "--tool", "pay"), `"decision":"allow"`); n != 2 {
		t.Errorf("%d payments are on record, want one from before the backup and one from after", n)
	}

	// Through a pipe.
	third := newProject(t, files)
	if got := third.run(p.run("", "backup", "-").stdout, "restore", "-"); got.status != 0 {
		t.Fatalf("%+v", got)
	}
	third.ambit("audit", "verify")
}
