package audit

import (
	"strings"
	"testing"
	"time"
)

func benchmarkCall(b *testing.B, arguments string) {
	log, r := openLog(b, b.TempDir(), Options{}), call(b, "send_money", arguments)
	b.ReportAllocs()
	for b.Loop() {
		r.ID, r.Time = NewID(), time.Now()
		must(b, log.Record(r))
		must(b, log.Finish(r.ID, Outcome{Status: StatusOK, Duration: time.Millisecond}))
	}
}

const smallArguments = `{"recipient":"GB29NWBK60161331926819","amount":98.70,"currency":"EUR","subject":"Refund for the dinner on Friday, as we agreed","date":"2026-03-07","reference":"https://pay.example.test/r/8841?lang=en"}`

func BenchmarkSmallCall(b *testing.B) { benchmarkCall(b, smallArguments) }

func BenchmarkLargeCall(b *testing.B) {
	benchmarkCall(b, `{"path":"notes.txt","content":"`+strings.Repeat("0123456789", 10_000)+`"}`)
}
