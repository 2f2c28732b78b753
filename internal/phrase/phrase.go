// Package phrase writes numbers, durations and long text for people, and reads the words in a name.
package phrase

import (
	"fmt"
	"math/big"
	"strings"
	"time"
)

// Count writes "1 call" or "2 calls".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Decimal writes all the digits of a decimal number, with no exponent.
func Decimal(n *big.Rat) string {
	if n.IsInt() {
		return n.Num().String()
	}
	digits, _ := n.FloatPrec()
	return n.FloatString(digits)
}

// Duration writes 24h rather than 24h0m0s.
func Duration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Time writes a time to the second, in the local zone.
func Time(t time.Time) string { return t.Local().Format(time.RFC3339) }

// Clip cuts text after limit characters, and marks the cut.
func Clip(limit int, text string) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
