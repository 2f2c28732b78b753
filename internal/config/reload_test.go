package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func check(t testing.TB, errs ...error) {
	t.Helper()
	testkit.NoError(t, errors.Join(errs...))
}

// reloaded wants c to be stale, and to reload with the given max_chain. Each
// pause calls during with its number, in place of waiting.
func reloaded(t *testing.T, c *Config, maxChain int, during func(pause int)) *Config {
	t.Helper()
	equal(t, c.Stale(), true)
	pauses := 0
	next, err := reload(c, func() {
		if pauses++; during != nil {
			during(pauses)
		}
	})
	check(t, err)
	equal(t, []any{next.MaxChain, next.Stale()}, []any{maxChain, false})
	return next
}

func refused(t *testing.T, c *Config, part string) {
	t.Helper()
	equal(t, c.Stale(), true)
	if _, err := reload(c, func() {}); !strings.Contains(fmt.Sprint(err), part) {
		t.Errorf("got %v, want %q", err, part)
	}
	equal(t, c.Stale(), false)
}

func TestWaysOfSaving(t *testing.T) {
	path := project(t, "max_chain: 1\n")
	dir := filepath.Dir(path)
	c := mustLoad(t, path)
	write(t, path, "max_chain: 1\n")
	equal(t, c.Stale(), false)

	check(t, os.Rename(path, path+"~"))
	c = reloaded(t, c, 3, func(pause int) {
		if pause == 3*pollsToSettle {
			check(t, os.Rename(write(t, path+".new", "max_chain: 3\n"), path))
		}
	})

	write(t, filepath.Join(dir, "v4/ambit.yaml"), "max_chain: 4\n")
	write(t, filepath.Join(dir, "v5/ambit.yaml"), "max_chain: 5\n")
	data := filepath.Join(dir, "..data")
	check(t, os.Symlink("v4", data), os.Remove(path), os.Symlink(filepath.Join("..data", "ambit.yaml"), path))
	c = reloaded(t, c, 4, nil)
	check(t, os.Symlink("v5", data+".new"), os.Rename(data+".new", data))
	reloaded(t, c, 5, nil)
}

func TestSameSizeAndTime(t *testing.T) {
	for age, wait := range map[time.Duration]time.Duration{0: 0, time.Hour: rereadAfter + time.Millisecond} {
		path, when := project(t, "max_chain: 1\n"), time.Now().Add(-age)
		check(t, os.Chtimes(path, when, when))
		c := mustLoad(t, path)
		check(t, os.Chtimes(write(t, path, "max_chain: 2\n"), when, when))
		time.Sleep(wait)
		next, err := Reload(c)
		check(t, err)
		equal(t, []any{c.Stale(), next.MaxChain}, []any{true, 2})
	}
}

func TestHalfWrittenFileWaits(t *testing.T) {
	const start, end = "roles:\n  r:\n    allow: {file: [WRITE]}\n", "    except: {file: [delete]}\n"
	path := project(t, start+end)
	c := mustLoad(t, path)
	write(t, path, "")
	c = reloaded(t, c, 2, func(pause int) {
		switch {
		case pause == pollsIfCutShort:
			write(t, path, start)
		case pause == 2*pollsIfCutShort+4:
			write(t, path, start+end+"max_chain: 2\n")
		case pause >= 2*pollsIfCutShort && pause < 2*pollsIfCutShort+4:
			write(t, path, start+strings.Repeat("# more\n", pause))
		}
	})

	write(t, path, "")
	if reloaded(t, c, 2, func(int) { write(t, path, start+end+"max_chain: 2\n") }) != c {
		t.Error("a file that came back as it was was loaded again")
	}
	write(t, path, start+end)
	c = reloaded(t, c, 8, nil)
	write(t, path, "")
	refused(t, c, "the file is empty")
}

func TestFileThatNeverSettles(t *testing.T) {
	path := project(t, "max_chain: 1")
	c, text := mustLoad(t, path), "max_chain: 2 "
	grow := func() { text += "#"; write(t, path, text) }
	grow()
	_, err := reload(c, grow)
	equal(t, []bool{strings.Contains(fmt.Sprint(err), "keeps changing"), c.Stale()}, []bool{true, true})
}

func TestBadEditIsReportedOnceAndCanBeMended(t *testing.T) {
	path := project(t, "max_chain: 1")
	scope := filepath.Join(filepath.Dir(path), "s.yaml")
	c := mustLoad(t, path)
	write(t, path, "max_chian: 2")
	refused(t, c, "ambit.yaml:1")
	write(t, path, "max_chain: 2\nroles: {r: {scope: s.yaml}}")
	refused(t, c, "s.yaml")
	write(t, scope, "allow: [READ]")
	c = reloaded(t, c, 2, nil)
	write(t, scope, "alow: [READ]")
	refused(t, c, "s.yaml:1")
}

func BenchmarkStale(b *testing.B) {
	path, when := project(b, "max_chain: 1"), time.Now().Add(-time.Hour)
	check(b, os.Chtimes(path, when, when))
	c := mustLoad(b, path)
	b.ReportAllocs()
	for b.Loop() {
		c.Stale()
	}
}
