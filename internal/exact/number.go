package exact

import (
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// These limits keep exact arithmetic cheap, and leave room for every float64 and 256-bit integer.
const (
	maxNumberLength = 200
	maxExponent     = 400
)

var errNotNumber = errors.New("must be a number")

// ErrHuge reports a number past the limits. Like each error here, it is worded to follow a value's name.
var ErrHuge = errors.New("must be a number of at most 200 digits, with an exponent within ±400")

// digitsOf splits a JSON number that is within the limits into its digits and their power of ten, without the sign.
func digitsOf(v jsontext.Value) (digits string, exponent int, err error) {
	if v.Kind() != '0' {
		return "", 0, errNotNumber
	}
	if len(v) > maxNumberLength {
		return "", 0, ErrHuge
	}
	digits = strings.TrimPrefix(string(v), "-")
	var written int64
	if i := strings.IndexAny(digits, "eE"); i >= 0 {
		written, err = strconv.ParseInt(digits[i+1:], 10, 16)
		digits = digits[:i]
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	if exponent = int(written) - len(fraction); err != nil || exponent > maxExponent || exponent < -maxExponent {
		return "", 0, ErrHuge
	}
	return whole + fraction, exponent, nil
}

// Number reads a JSON number exactly.
func Number(v jsontext.Value) (*big.Rat, error) {
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil && v.Kind() == '0' {
		return new(big.Rat).SetInt64(n), nil
	}
	if _, _, err := digitsOf(v); err != nil {
		return nil, err
	}
	n, ok := new(big.Rat).SetString(string(v))
	if !ok {
		return nil, errNotNumber
	}
	return n, nil
}

// Compare is a.Cmp(b), which allocates even for whole numbers.
func Compare(a, b *big.Rat) int {
	if a.IsInt() && b.IsInt() {
		return a.Num().Cmp(b.Num())
	}
	return a.Cmp(b)
}

// appendNumber writes every spelling of a number alike, as in -1.25e+2. Stored facts depend on this form.
func appendNumber(key []byte, v jsontext.Value) ([]byte, bool) {
	digits, exponent, err := digitsOf(v)
	if err != nil {
		return key, false
	}
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return append(key, '0'), true
	}
	if v[0] == '-' {
		key = append(key, '-')
	}
	key = append(key, digits[0])
	if rest := strings.TrimRight(digits[1:], "0"); rest != "" {
		key = append(append(key, '.'), rest...)
	}
	key = append(key, 'e')
	if exponent += len(digits) - 1; exponent >= 0 {
		key = append(key, '+')
	}
	return strconv.AppendInt(key, int64(exponent), 10), true
}
