package terminal

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		`plain "text", C:\dir, café, 日本語, 🙂, �`: `plain "text", C:\dir, café, 日本語, 🙂, �`,
		"a\nb\r\tc\x7f":        `a\nb\r\tc\x7f`,
		"\x1b[2J\u009b2J":      `\x1b[2J\u009b2J`,
		"gpj.\u202eexe\u2066":  `gpj.\u202eexe\u2066`,
		"a\u200b\ufeff\u00a0b": `a\u200b\ufeff\u00a0b`,
		"\u3164\u2800\ufe0f":   `\u3164\u2800\ufe0f`,
		"\U000e0041\u2028":     `\U000e0041\u2028`,
		"cut \xe6\x97":         `cut \xe6\x97`,
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestSafeJSON(t *testing.T) {
	got := SafeJSON([]byte("{\n\t\"é\u202e\": \"\u009b\U000e0041\\n\"}"))
	if want := "{\n\t" + `"é\u202e": "\u009b\udb40\udc41\n"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzSafe(f *testing.F) {
	f.Add("a\x1b]0;title\a\u202e\xff")
	f.Fuzz(func(t *testing.T, text string) {
		got := Safe(text)
		unsafe := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unsafe) || Safe(got) != got {
			t.Errorf("Safe(%q) = %q", text, got)
		}
	})
}
