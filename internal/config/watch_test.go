package config

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func startWatcher(t *testing.T, path string) *watcher {
	t.Helper()
	c := mustLoad(t, path)
	return &watcher{path: c.Path, reported: c.inputs, seen: c.inputs}
}

// expect polls n times. It wants no result if want is "", and otherwise just
// one, whose max_chain or error holds want.
func (w *watcher) expect(t *testing.T, n int, want string) {
	t.Helper()
	var results []string
	for range n {
		if c, err := w.poll(); err != nil {
			results = append(results, err.Error())
		} else if c != nil {
			results = append(results, fmt.Sprint("chain=", c.MaxChain))
		}
	}
	if want == "" && results != nil || want != "" && (len(results) != 1 || !strings.Contains(results[0], want)) {
		t.Fatalf("got %q, want %q", results, want)
	}
}

const (
	soon    = pollsToSettle + 1
	forGood = 2 * pollsIfCutShort
)

func TestWaysOfSaving(t *testing.T) {
	path := project(t, "max_chain: 1\n")
	dir := filepath.Dir(path)
	long := time.Now().Add(-time.Hour)
	check(t, os.Chtimes(path, long, long))
	w := startWatcher(t, path)
	w.expect(t, forGood, "")

	check(t, os.Chtimes(write(t, path, "max_chain: 2\n"), long, long))
	w.expect(t, soon, "chain=2")

	write(t, path, "max_chain: 2\n")
	w.expect(t, forGood, "")

	check(t, os.Rename(path, path+"~"))
	w.expect(t, 3*soon, "")
	check(t, os.Rename(write(t, path+".new", "max_chain: 3\n"), path))
	w.expect(t, soon, "chain=3")

	write(t, filepath.Join(dir, "v4/ambit.yaml"), "max_chain: 4\n")
	write(t, filepath.Join(dir, "v5/ambit.yaml"), "max_chain: 5\n")
	data := filepath.Join(dir, "..data")
	check(t, os.Symlink("v4", data), os.Remove(path), os.Symlink(filepath.Join("..data", "ambit.yaml"), path))
	w.expect(t, soon, "chain=4")
	check(t, os.Symlink("v5", data+".new"), os.Rename(data+".new", data))
	w.expect(t, soon, "chain=5")
}

func TestHalfWrittenFileWaits(t *testing.T) {
	const start, end = "roles:\n  r:\n    allow: {file: [WRITE]}\n", "    except: {file: [delete]}\n"
	path := project(t, start+end)
	w := startWatcher(t, path)
	for _, partial := range []string{"", start} {
		write(t, path, partial)
		w.expect(t, pollsIfCutShort, "")
	}
	for i := range 10 {
		write(t, path, start+strings.Repeat("# more\n", i+1))
		w.expect(t, pollsToSettle, "")
	}
	write(t, path, start+end+"max_chain: 2\n")
	w.expect(t, soon, "chain=2")

	write(t, path, start+end)
	w.expect(t, forGood, "chain=8")
	write(t, path, "")
	w.expect(t, forGood, "the file is empty")
}

func TestBadEditIsReportedOnceAndCanBeMended(t *testing.T) {
	path := project(t, "max_chain: 1")
	scope := filepath.Join(filepath.Dir(path), "s.yaml")
	w := startWatcher(t, path)
	write(t, path, "max_chian: 2")
	w.expect(t, forGood, "ambit.yaml:1")
	write(t, path, "max_chain: 2\nroles: {r: {scope: s.yaml}}")
	w.expect(t, forGood, "s.yaml")
	write(t, scope, "allow: [READ]")
	w.expect(t, soon, "chain=2")
	write(t, scope, "alow: [READ]")
	w.expect(t, forGood, "s.yaml:1")
}

func TestStale(t *testing.T) {
	path := project(t, "policy: {files: [a.rego]}", "a.rego", "package a")
	c := mustLoad(t, path)
	rego := c.Policy.Files[0]
	equal(t, c.Stale(), false)
	write(t, rego, "package b")
	equal(t, c.Stale(), true)
	write(t, rego, "package a")
	equal(t, c.Stale(), false)
	check(t, os.Remove(rego))
	equal(t, c.Stale(), true)
}

func TestWatch(t *testing.T) {
	path := project(t, "max_chain: 1")
	c := mustLoad(t, path)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	write(t, path, "max_chain: 0")
	var failures []error
	Watch(ctx, c,
		func(next *Config) { c = next; stop() },
		func(err error) { failures = append(failures, err); write(t, path, "max_chain: 2") })
	equal(t, []int{len(failures), c.MaxChain}, []int{1, 2})
}
