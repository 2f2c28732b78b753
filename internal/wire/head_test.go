package wire

import (
	"bufio"
	"net/http"
	"reflect"
	"strings"
	"testing"
)

// parsedHead leaves out the field that goes stale, and is nil unless the head ends just there.
func parsedHead(head string) *http.Request {
	rest := strings.NewReader(head)
	reader := bufio.NewReader(rest)
	r, err := http.ReadRequest(reader)
	if err != nil || reader.Buffered()+rest.Len() > 0 || r.ContentLength < 0 {
		return nil
	}
	delete(r.Header, "Content-Length")
	r.Body = nil
	return r
}

func TestLastHeadKnowsOnlyItsLike(t *testing.T) {
	const kept = "POST /mcp HTTP/1.1\r\nHost: h\r\nA: 1\r\ncontent-length: 12\r\nB: x\r\nb: y\r\nConnection: z\r\n\r\n"
	match := func(next string) (size int, length int64, header http.Header) {
		var last LastHead
		first := parsedHead(kept).Header
		last.Keep(kept, first)
		if size, length, header = last.Match([]byte(next)); first.Get("A") != "1" {
			t.Errorf("%q changed the header of the request before it", next)
		}
		return size, length, header
	}
	for digits, want := range map[string]int64{"12": 12, "7": 7, "102400": 102400, "": -1, "+1": -1, "1 1": -1, "1,1": -1, "99999999999999999999": -1} {
		next := strings.Replace(kept, "12", digits, 1)
		if size, length, _ := match(next + "{}"); want < 0 && size != 0 || want >= 0 && (size != len(next) || length != want) {
			t.Errorf("with the length %q: a head of %d bytes, and a body of %d", digits, size, length)
		}
	}
	if _, _, header := match(strings.Replace(kept, "A: 1", "A:  Bearer 2\t", 1)); header.Get("A") != "Bearer 2" {
		t.Errorf("with a new value, the header is %v", header)
	}
	for _, change := range [][2]string{
		{"/mcp", "/v1"}, {": h", ": i"}, {"A:", "C:"}, {"A: 1", "A: \x00"}, {"A: 1", "A: 1\r"}, {"A: 1", "A: 1\r\n 2"}, {"A: 1\r\n", ""},
		{": x", ": w"}, {": z", ": close"}, {"\r\n\r\n", "\r\nC: 1\r\n\r\n"},
	} {
		if size, _, _ := match(strings.Replace(kept, change[0], change[1], 1)); size > 0 {
			t.Errorf("a head with %q for %q was known", change[1], change[0])
		}
	}
	for i := range kept {
		if size, _, _ := match(kept[:i]); size > 0 {
			t.Errorf("a head that was cut at byte %d was known", i)
		}
	}
}

func TestLastHeadKeepsNoEarlierHead(t *testing.T) {
	var last LastHead
	for lines := 2 * maxKnownLines; lines > 0; lines-- {
		head := "POST / HTTP/1.1\nContent-Length: 1\n" + strings.Repeat("a:\n", lines) + "\n"
		last.Keep(head, parsedHead(head).Header)
		for _, line := range last.lines[len(last.lines):cap(last.lines)] {
			if line.text != "" || len(last.lines) > maxKnownLines {
				t.Fatalf("after a head of %d fields, it keeps %d lines and %q", lines, len(last.lines), line.text)
			}
		}
	}
}

// Whenever a head is known again, net/http reads it just so.
func FuzzLastHead(f *testing.F) {
	for _, fields := range []string{
		"Content-Length: $", "Content-Length: $\r\nContent-Length: 1", "A: b\r\n Content-Length: $", "Content-Length:\r\n $",
		"Content-Length: $\r\n ", "Content-Length:\t1\nA: $", "Content-Length : $", "Content-Length: 1\r\nTransfer-Encoding: $",
		"Content-Length: 1\r\nPragma: no-cache\r\nCache-Control: $", "Content-Length: 1\r\nPragma: $", "Content-Length: 1\r\na b: $\r\nA b: $",
		"Content-Length: 1\r\nConnection: $\r\nHost: $",
	} {
		f.Add("POST /1 HTTP/1.1\r\n"+fields+"\r\n\r\n", "1", "025", "no-cache")
	}
	f.Fuzz(func(t *testing.T, form, first, second, third string) {
		head := strings.ReplaceAll(form, "$", first)
		kept := parsedHead(head)
		if kept == nil {
			return
		}
		if end := EndOfHead([]byte(head), 0); end != len(head) {
			t.Fatalf("%q ends at %d", head, end)
		}
		var last LastHead
		last.Keep(head, kept.Header)
		for _, value := range []string{second, third, first, second} {
			next := strings.ReplaceAll(form, "$", value)
			if size, length, header := last.Match([]byte(next)); size > 0 {
				if kept.ContentLength, kept.Header = length, header; !reflect.DeepEqual(kept, parsedHead(next[:size])) {
					t.Fatalf("after %q, %q was taken for %+v", head, next[:size], kept)
				}
			}
		}
	})
}
