package source

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

var (
	errDuration = errors.New("expected a duration with its unit, such as 30s, 15m, 12h or 7d")
	errSize     = errors.New("expected a size, such as 4096, 512KiB or 16MiB")
)

// ParseDuration reads a duration as [time.ParseDuration] does, after an optional
// number of days: "7d", "1d12h". It refuses a negative one.
func ParseDuration(s string) (time.Duration, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	if strings.ContainsAny(s, "+-") {
		return 0, errDuration
	}
	var days time.Duration
	if count, rest, ok := strings.Cut(s, "d"); ok {
		hours, err := time.ParseDuration(count + "h")
		if err != nil || strings.Trim(count, "0123456789.") != "" || hours > math.MaxInt64/24 {
			return 0, errDuration
		}
		if days, s = 24*hours, rest; rest == "" {
			return days, nil
		}
	}
	d, err := time.ParseDuration(s)
	if err != nil || d > math.MaxInt64-days {
		return 0, errDuration
	}
	return days + d, nil
}

// A Size is a number of bytes, written as 4096, "512KiB" or "16 MB".
type Size int64

func parseSize(s string) (Size, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	digits := strings.TrimRight(s, "kmgib ")
	unit := map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
	}[strings.TrimSpace(s[len(digits):])]
	count, err := strconv.ParseFloat(digits, 64)
	if err != nil || unit == 0 || !isNumber(digits) || count < 0 || count*unit > 1<<53 {
		return 0, errSize
	}
	return Size(count * unit), nil
}
