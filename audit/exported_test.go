package audit

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestAnExportReadsBack(t *testing.T) {
	want := Entry{Record: *call(t, "pay", `{"order":1234567890123456789}`), Outcome: Outcome{Status: StatusRefused, Layer: "target-gate", Code: "access-denied"}}
	want.Time, want.Defaulted = time.Unix(1, 0).UTC(), []string{"order"}
	line, err := want.MarshalJSON()
	testkit.NoError(t, err)
	var read, skipped int
	for e, err := range Exported("f", strings.NewReader("\uFEFF"+string(line)+"\r\n\r\n{\"a\":1}\nnoise\n"+string(line))) {
		if IsLineError(err) {
			skipped++
			continue
		}
		testkit.NoError(t, err)
		got, _ := e.MarshalJSON()
		if read++; !bytes.Equal(got, line) || e.Code != "" || !e.Denied() {
			t.Errorf("got %s, want %s", got, line)
		}
	}
	if read != 2 || skipped != 2 {
		t.Errorf("read %d and skipped %d, want 2 of each", read, skipped)
	}
}

func FuzzExported(f *testing.F) {
	f.Add(`{"id":"a","time":"2026-01-01T00:00:00Z","decision":"allow","arguments":{"a":[1]},"outcome":"ok","result":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for e, err := range Exported("f", strings.NewReader(text)) {
			if (e == nil) == (err == nil) {
				t.Fatalf("got %v and %v", e, err)
			}
		}
	})
}
