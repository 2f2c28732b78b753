package replay

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/recordtest"
	"github.com/ambit-gate/ambit/internal/testkit"
)

var benchRecords = flag.Int("records", 100_000, "how many calls BenchmarkReplay's log holds")

// BenchmarkReplay reads a log from disk, in tasks of 20 calls, half of which meet argument rules and budgets.
func BenchmarkReplay(b *testing.B) {
	cfg := recordtest.Config(b, b.TempDir(), configWith(anyTool))
	g := recordtest.New(b, cfg)
	caller := g.Task("mode: audit")
	g.Use(caller, "find", `{"query":"Dana","limit":20}`, "")
	g.Use(caller, "pay", `{"to":"GB29NWBK60161331926819","amount":98.70,"currency":"EUR","subject":"Refund for the dinner on Friday, as we agreed"}`, "")

	dir := filepath.Join(b.TempDir(), "audit")
	testkit.NoError(b, os.Mkdir(dir, 0o700))
	log, err := audit.Open(dir, make([]byte, 32), audit.Options{})
	testkit.NoError(b, err)
	write := func(e *audit.Entry, i int) {
		e.ID, e.Task, e.Time = audit.NewID(), fmt.Sprint("task", i/20), g.Now.Add(time.Duration(i)*time.Second)
		testkit.NoError(b, log.Record(&e.Record))
		testkit.NoError(b, log.Finish(e.ID, e.Outcome))
	}
	for i := range *benchRecords {
		if i%20 == 0 {
			write(g.Entries[0], i)
		}
		write(g.Entries[1+i%2], i)
	}
	testkit.NoError(b, log.Close())

	rules := recordtest.Scope(b, `{allow: [READ], tools: {pay: {max_calls: 9, args: {
  to: GB29NWBK60161331926819, amount: {max: 100, total: 1000}, currency: EUR, subject: {links: []}}}}}`)
	for b.Loop() {
		report, err := Run(b.Context(), audit.Entries(dir, audit.Position{}), Options{Config: cfg, Scope: rules})
		if err != nil || report.NewlyDenied.Count != *benchRecords/20 {
			b.Fatal(report, err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N**benchRecords), "ns/record")
}
