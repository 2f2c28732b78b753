package pattern

import (
	"encoding/hex"
	"slices"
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

// MayMean reports whether a server might take the URI for one that matches the
// pattern, though it is spelled in another way. It is for rules that refuse.
func MayMean(pattern, uri string) bool {
	pattern = looseURI(pattern)
	return slices.ContainsFunc(looseReadings(uri), func(reading string) bool { return Match(pattern, reading) })
}

// looseReadings returns the URI as it is, and less the parts that servers often drop.
func looseReadings(uri string) []string {
	whole := looseURI(uri)
	bare := whole[:strings.IndexAny(whole+"?", "?#")]
	return slices.Compact([]string{whole, bare, strings.TrimRight(bare, "/ ")})
}

// looseURI is the same for URIs that differ only in escapes, letter case, padding or slashes.
func looseURI(uri string) string {
	uri = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(strings.Map(dropControl, unescape(uri)))), `\`, "/")
	if rest, ok := strings.CutPrefix(uri, "file://localhost/"); ok {
		uri = "file:/" + rest
	}
	return string(slices.CompactFunc([]byte(uri), func(a, b byte) bool { return a == '/' && b == '/' }))
}

func isSeparator(r rune) bool { return strings.ContainsRune("/\\:?#\x00", r) }

func dropBlank(r rune) rune {
	if r <= ' ' {
		return -1
	}
	return r
}

func dropControl(r rune) rune {
	if r < ' ' {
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
