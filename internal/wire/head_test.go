package wire

import (
	"bufio"
	"bytes"
	"net/http"
	"reflect"
	"testing"
)

// parsedHead leaves out the one field that may differ, and is nil unless the head ends just there.
func parsedHead(head []byte) (r *http.Request, length int64) {
	rest := bytes.NewReader(head)
	reader := bufio.NewReader(rest)
	r, err := http.ReadRequest(reader)
	if err != nil || reader.Buffered()+rest.Len() > 0 || r.ContentLength < 0 {
		return nil, 0
	}
	delete(r.Header, "Content-Length")
	length, r.ContentLength, r.Body = r.ContentLength, 0, nil
	return r, length
}

func TestLastHeadKnowsOnlyItsLike(t *testing.T) {
	const kept = "POST /mcp HTTP/1.1\r\nA: 1\r\ncontent-length: 12\r\nB: 2\r\n\r\n"
	var last LastHead
	last.Keep([]byte(kept))
	for digits, want := range map[string]int64{"12": 12, "7": 7, "102400": 102400, "": -1, "+1": -1, "1 ": -1, "1,1": -1, "99999999999999999999": -1} {
		next := bytes.Replace([]byte(kept), []byte("12"), []byte(digits), 1)
		if size, length := last.Match(append(next, "{}"...)); want < 0 && size != 0 || want >= 0 && (size != len(next) || length != want) {
			t.Errorf("with the length %q: a head of %d bytes, and a body of %d", digits, size, length)
		}
	}
	for i := range kept {
		changed := []byte(kept)
		changed[i] = '~'
		whole, _ := last.Match(changed)
		if cut, _ := last.Match([]byte(kept[:i])); whole+cut > 0 {
			t.Errorf("a head that was changed or cut at byte %d was known", i)
		}
	}
}

// Whenever a head is known again, net/http reads it as it read the first, but for the length.
func FuzzLastHead(f *testing.F) {
	for _, fields := range []string{
		"Content-Length: 1", "Content-Length: 1\r\nContent-Length: 1", "A: b\r\n Content-Length: 1", "Content-Length:\r\n 1",
		"Content-Length: 1\r\n ", "Content-Length:\t1\nA: 1", "Content-Length : 1", "Content-Length: 1\r\nTransfer-Encoding: chunked",
	} {
		f.Add([]byte("POST /1 HTTP/1.1\r\n"+fields+"\r\n\r\n"), "025")
	}
	f.Fuzz(func(t *testing.T, first []byte, digits string) {
		want, _ := parsedHead(first)
		if want == nil {
			return
		}
		if end := EndOfHead(first, 0); end != len(first) {
			t.Fatalf("%q ends at %d", first, end)
		}
		var last LastHead
		last.Keep(first)
		next := append(append(bytes.Clone(last.text[:last.cut]), digits...), last.text[last.cut:]...)
		if size, length := last.Match(next); size > 0 {
			if got, gotLength := parsedHead(next[:size]); !reflect.DeepEqual(got, want) || gotLength != length {
				t.Fatalf("%q was taken for %q with a length of %d", next[:size], first, length)
			}
		}
	})
}
