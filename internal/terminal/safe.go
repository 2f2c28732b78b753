// Package terminal makes text from users, agents and servers safe to print.
package terminal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Safe returns s with every control, invisible and direction-changing character,
// and every byte that is not UTF-8, written as an escape such as \n or \u202e.
// The result is one line that cannot move the cursor or hide its own text.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, hidden) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if hidden(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(s[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// SafeJSON is [Safe] for valid JSON, and leaves its meaning as it is: the
// characters that JSON lets a string hold unescaped become \u escapes.
func SafeJSON(data []byte) []byte {
	needsEscape := func(r rune) bool { return r > '~' && hidden(r) }
	if !slices.ContainsFunc(data, func(c byte) bool { return c > '~' }) {
		return data
	}
	out := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if !needsEscape(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

const brailleBlank = '\u2800'

// hidden goes beyond unicode.IsPrint, which passes fillers and variation
// selectors although they draw nothing.
func hidden(r rune) bool {
	return !unicode.IsPrint(r) || r >= utf8.RuneSelf &&
		(r == brailleBlank || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector))
}
