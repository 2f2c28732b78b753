package audit

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

var testKey = []byte("0123456789abcdef0123456789abcdef")

func openLog(t testing.TB, dir string, options Options) *Log {
	t.Helper()
	log, err := Open(dir, testKey, options)
	testkit.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return log
}

func call(t testkit.T, tool, arguments string) *Record {
	args, err := rawjson.Parse([]byte(arguments))
	testkit.NoError(t, err)
	return &Record{
		ID: NewID(), Time: time.Now(), Door: "gateway", Method: "tools/call", Principal: "alice", Chain: []string{"billing", "verifier"},
		Roles: []string{"editor"}, Tool: tool, Upstream: "bank", Arguments: args, Decision: Allow, Rule: "roles.editor",
	}
}

// record writes n finished calls, and returns their ids.
func record(t testkit.T, log *Log, n int) (ids []string) {
	for i := range n {
		r := call(t, "echo", fmt.Sprintf(`{"n":%d}`, i))
		testkit.NoError(t, log.Record(r))
		testkit.NoError(t, log.Finish(r.ID, Outcome{Status: StatusOK}))
		ids = append(ids, r.ID)
	}
	return ids
}

// filledLog returns a closed log of n finished calls, two lines each.
func filledLog(t testing.TB, n int, options Options) (dir string, ids []string) {
	dir = t.TempDir()
	log := openLog(t, dir, options)
	ids = record(t, log, n)
	testkit.NoError(t, log.Close())
	return dir, ids
}

func readAll(t testkit.T, dir string, from Position) (entries []*Entry) {
	for e, err := range Entries(dir, from) {
		testkit.NoError(t, err)
		entries = append(entries, e)
	}
	return entries
}

func idsOf(entries []*Entry) (ids []string) {
	for _, e := range entries {
		ids = append(ids, e.ID)
	}
	return ids
}

func verify(t testkit.T, dir string, checkpoints ...[]byte) *Report {
	report, err := Verify(dir, testKey, checkpoints...)
	testkit.NoError(t, err)
	return report
}

func kinds(findings []Finding) string {
	var list []string
	for _, f := range findings {
		list = append(list, f.Kind)
	}
	return strings.Join(list, " ")
}

// wantFindings checks the kinds of the problems and of the notes.
func wantFindings(t testkit.T, dir, problems, notes string) *Report {
	t.Helper()
	report := verify(t, dir)
	if kinds(report.Problems) != problems || kinds(report.Notes) != notes || report.Intact() != (problems == "") {
		t.Fatal(fmt.Sprintf("want problems [%s] and notes [%s], got %+v", problems, notes, report))
	}
	return report
}

func wantIDs(t testkit.T, entries []*Entry, ids []string) {
	t.Helper()
	if got := idsOf(entries); !slices.Equal(got, ids) {
		t.Fatal("read", got, "want", ids)
	}
}

func readFile(t testkit.T, path string) string {
	data, err := os.ReadFile(path)
	testkit.NoError(t, err)
	return string(data)
}

func writeFile(t testkit.T, path, content string) {
	testkit.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func editLines(t testkit.T, path string, edit func([]string) []string) {
	writeFile(t, path, strings.Join(edit(slices.Collect(strings.Lines(readFile(t, path)))), ""))
}
