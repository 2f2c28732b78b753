package audit

import (
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func benchmarkCall(b *testing.B, arguments string) {
	log, r := openLog(b, b.TempDir(), Options{}), call(b, "send_money", arguments)
	b.ReportAllocs()
	for b.Loop() {
		r.ID, r.Time = NewID(), time.Now()
		testkit.NoError(b, log.Record(r))
		testkit.NoError(b, log.Finish(r.ID, Outcome{Status: StatusOK, Duration: time.Millisecond}))
	}
}

const smallArguments = `{"recipient":"GB29NWBK60161331926819","amount":98.70,"currency":"EUR","subject":"Refund for the dinner on Friday, as we agreed","date":"2026-03-07","reference":"https://pay.example.test/r/8841?lang=en"}`

func BenchmarkSmallCall(b *testing.B) { benchmarkCall(b, smallArguments) }

func BenchmarkLargeCall(b *testing.B) {
	benchmarkCall(b, `{"path":"notes.txt","content":"`+strings.Repeat("0123456789", 10_000)+`"}`)
}

// BenchmarkHook is what one short-lived process does, sync included.
func BenchmarkHook(b *testing.B) {
	dir, _ := filledLog(b, 100_000, Options{SegmentSize: 4 << 20})
	for b.Loop() {
		log, err := Open(dir, testKey, Options{})
		testkit.NoError(b, err)
		testkit.NoError(b, log.Record(call(b, "send_money", smallArguments)))
		testkit.NoError(b, log.Close())
	}
}

func BenchmarkRead(b *testing.B) {
	const attempts = 100_000
	dir := b.TempDir()
	log, r := openLog(b, dir, Options{}), call(b, "send_money", smallArguments)
	for range attempts {
		r.ID = NewID()
		testkit.NoError(b, log.Record(r))
		testkit.NoError(b, log.Finish(r.ID, Outcome{Status: StatusOK}))
	}
	testkit.NoError(b, log.Close())
	for name, read := range map[string]func(){
		"entries": func() {
			for _, err := range Entries(dir, Position{}) {
				testkit.NoError(b, err)
			}
		},
		"verify": func() { wantFindings(b, dir, "", "") },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*attempts), "ns/attempt")
		})
	}
}
