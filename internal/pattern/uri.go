package pattern

import (
	"encoding/hex"
	"strings"
)

// HasDotSegment reports whether a server might find a "." or ".." segment in
// the URI. Such a URI can leave the place that its text begins with, as
// crm://customers/../admin does, so no wildcard may stand for part of it.
//
// It reads the URI as loosely as servers do: percent-encoding is undone however
// often it was applied, a backslash separates segments, and spaces, control
// characters and ";parameters" are dropped.
func HasDotSegment(uri string) bool {
	for segment := range strings.FieldsFuncSeq(unescape(uri), isSeparator) {
		segment, _, _ = strings.Cut(segment, ";")
		if segment = strings.Map(dropBlank, segment); segment == "." || segment == ".." {
			return true
		}
	}
	return false
}

func isSeparator(r rune) bool { return strings.ContainsRune("/\\:?#\x00", r) }

func dropBlank(r rune) rune {
	if r <= ' ' {
		return -1
	}
	return r
}

// unescape undoes every layer of percent-encoding in one pass. Unlike
// url.PathUnescape it carries on past a stray percent sign.
func unescape(uri string) string {
	if !strings.Contains(uri, "%") {
		return uri
	}
	out := make([]byte, 0, len(uri))
	for _, c := range []byte(uri) {
		if c == '\t' || c == '\n' || c == '\r' {
			continue // URL parsers drop these first, even from inside an escape
		}
		out = append(out, c)
		for n := len(out); n >= 3 && out[n-3] == '%'; n = len(out) {
			var decoded [1]byte
			if _, err := hex.Decode(decoded[:], out[n-2:]); err != nil {
				break
			}
			out = append(out[:n-3], decoded[0])
		}
	}
	return string(out)
}
