package audit

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/rawjson"
)

var testKey = []byte("0123456789abcdef0123456789abcdef")

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func openLog(t testing.TB, dir string, options Options) *Log {
	t.Helper()
	log, err := Open(dir, testKey, options)
	must(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return log
}

func call(t failer, tool, arguments string) *Record {
	args, err := rawjson.Parse([]byte(arguments))
	must(t, err)
	return &Record{
		ID: NewID(), Time: time.Now(), Door: "gateway", Method: "tools/call", Principal: "alice", Chain: []string{"billing", "verifier"},
		Roles: []string{"editor"}, Tool: tool, Upstream: "bank", Arguments: args, Decision: Allow, Rule: "roles.editor",
	}
}

// record writes n finished calls, and returns their ids.
func record(t failer, log *Log, n int) (ids []string) {
	for i := range n {
		r := call(t, "echo", fmt.Sprintf(`{"n":%d}`, i))
		must(t, log.Record(r))
		must(t, log.Finish(r.ID, Outcome{Status: StatusOK}))
		ids = append(ids, r.ID)
	}
	return ids
}

// filledLog returns a closed log of n finished calls, two lines each.
func filledLog(t testing.TB, n int, options Options) (dir string, ids []string) {
	dir = t.TempDir()
	log := openLog(t, dir, options)
	ids = record(t, log, n)
	must(t, log.Close())
	return dir, ids
}

func readAll(t failer, dir string, from Position) (entries []*Entry) {
	for e, err := range Entries(dir, from) {
		must(t, err)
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

func verify(t failer, dir string, checkpoints ...[]byte) *Report {
	report, err := Verify(dir, testKey, checkpoints...)
	must(t, err)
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
func wantFindings(t failer, dir, problems, notes string) *Report {
	t.Helper()
	report := verify(t, dir)
	if kinds(report.Problems) != problems || kinds(report.Notes) != notes || report.Intact() != (problems == "") {
		t.Fatal(fmt.Sprintf("want problems [%s] and notes [%s], got %+v", problems, notes, report))
	}
	return report
}

func wantIDs(t failer, entries []*Entry, ids []string) {
	t.Helper()
	if got := idsOf(entries); !slices.Equal(got, ids) {
		t.Fatal("read", got, "want", ids)
	}
}

func readFile(t failer, path string) string {
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func writeFile(t failer, path, content string) { must(t, os.WriteFile(path, []byte(content), 0o600)) }

func editLines(t failer, path string, edit func([]string) []string) {
	writeFile(t, path, strings.Join(edit(slices.Collect(strings.Lines(readFile(t, path)))), ""))
}
