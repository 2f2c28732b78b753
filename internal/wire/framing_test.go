package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

type reader interface{ Next() ([]byte, error) }

// readAll returns each message, and for one that is too large, its id.
func readAll(r reader) (messages []string) {
	for {
		data, err := r.Next()
		if big, ok := errors.AsType[*TooLargeError](err); ok {
			data = fmt.Appendf(nil, "too large: %s%s", big.Method, string(big.ID))
		} else if err != nil {
			return messages
		}
		messages = append(messages, string(data))
	}
}

// A dribble returns at most size bytes at a time.
type dribble struct {
	io.Reader
	size int
}

func (d dribble) Read(p []byte) (int, error) { return d.Reader.Read(p[:min(len(p), d.size)]) }

func TestEventsSurviveAnyLegalFraming(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		end := rapid.SampledFrom([]string{"\n", "\r", "\r\n"}).Draw(t, "line ending")
		noise := rapid.SampledFrom([]string{"", ": a comment\n", "id: 1\ndata:\n\n", "\n", "event: ping\ndata: no\n\n", "event: message\n", "datum: no\n"})
		stream := rapid.SampledFrom([]string{"", byteOrderMark}).Draw(t, "start")
		var want []string
		for _, lines := range rapid.SliceOf(rapid.SliceOfN(rapid.StringMatching(`[!-~][ -~]{0,20}`), 1, 3)).Draw(t, "events") {
			field := rapid.SampledFrom([]string{"data:", "data: "}).Draw(t, "field")
			stream += noise.Draw(t, "noise") + field + strings.Join(lines, "\n"+field) + "\n\n"
			want = append(want, strings.Join(lines, "\n"))
		}
		in := dribble{strings.NewReader(strings.ReplaceAll(stream, "\n", end)), rapid.IntRange(1, 40).Draw(t, "read size")}
		if got := readAll(NewEventReader(in, 100)); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestCutEventIsNotDeliveredNorCountedAsSeen(t *testing.T) {
	for last, want := range map[string][]string{`{"a":`: {"1"}, `{"a":1}`: {"1", `{"a":1}`}} {
		r := NewEventReader(strings.NewReader("retry: 20\nid: first\ndata: 1\n\nid: second\ndata: "+last), 100)
		if got := readAll(r); !slices.Equal(got, want) || r.LastID != "first" || r.Retry != 20*time.Millisecond {
			t.Errorf("got %q, id %q, retry %s", got, r.LastID, r.Retry)
		}
	}
}

func TestOversizeMessageIsSkippedAndNamed(t *testing.T) {
	const limit = 100_000
	fill := `{"id":99,"text":"` + strings.Repeat("x", limit) + `","more":{"a":1,"id":98}}`
	exact := strings.Repeat("y", limit)
	messages := []string{
		`{"jsonrpc":"2.0","id":7,"result":` + fill + `}`,
		`{"result":` + fill + `,"id":"a\"b","jsonrpc":"2.0"}`,
		`{"method":"m","params":` + fill + `,"jsonrpc":"2.0","id":8}`,
		`{"result":` + fill + `}`,
		exact, exact + "y", "after",
	}
	want := []string{"too large: 7", `too large: "a\"b"`, "too large: m8", "too large: ", exact, "too large: ", "after"}
	for name, r := range map[string]reader{
		"lines":  NewLineReader(strings.NewReader(byteOrderMark+strings.Join(messages, "\r\n \n")), limit),
		"events": NewEventReader(strings.NewReader("data: "+strings.Join(messages, "\n\ndata: ")+"\n\n"), limit),
	} {
		if got := readAll(r); !slices.Equal(got, want) {
			t.Errorf("%s: got %.40q", name, got)
		}
	}
}

// fuzzReader checks that a reader keeps its limit, and that where reads end makes no difference.
func fuzzReader(f *testing.F, open func(io.Reader, int) reader) {
	f.Add([]byte("data: {\"id\":1}\r\n\r\n: c\rdata\ndata:x\n\nid: 1"), uint8(12))
	f.Add([]byte(byteOrderMark+"{\"a\":\"long enough\",\"id\":1}\n\nb"), uint8(9))
	f.Fuzz(func(t *testing.T, data []byte, limit uint8) {
		whole := readAll(open(bytes.NewReader(data), int(limit)))
		if bytewise := readAll(open(iotest.OneByteReader(bytes.NewReader(data)), int(limit))); !slices.Equal(whole, bytewise) {
			t.Fatalf("whole %q, byte by byte %q", whole, bytewise)
		}
		for _, message := range whole {
			if message == "" || len(message) > int(limit) && !strings.HasPrefix(message, "too large") {
				t.Fatalf("got %q under a limit of %d", message, limit)
			}
		}
	})
}

func FuzzLineReader(f *testing.F) {
	fuzzReader(f, func(r io.Reader, limit int) reader { return NewLineReader(r, limit) })
}

func FuzzEventReader(f *testing.F) {
	fuzzReader(f, func(r io.Reader, limit int) reader { return NewEventReader(r, limit) })
}
