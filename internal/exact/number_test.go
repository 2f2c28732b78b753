package exact

import (
	"math/big"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// Facts in a database are found by these very keys.
func TestKeysOfNumbers(t *testing.T) {
	for written, want := range map[string]string{
		"0": "0", "-0.00e7": "0", "5": "5e+0", "5.0": "5e+0", "-125": "-1.25e+2", "100": "1e+2", "0.0120": "1.2e-2", "10.01E+3": "1.001e+4",
		"1e400": "1e+400", "0.1e-399": "1e-400", "1e401": "", "0.1e-400": "", "1e99999999999999999999": "", strings.Repeat("9", 201): "",
	} {
		if got, ok := Key(jsontext.Value(written)); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-0.50", "1200e-3", "9007199254740993", "1E+400"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v := jsontext.Value(strings.TrimSpace(text))
		if !v.IsValid() || v.Kind() != '0' {
			return
		}
		n, err := Number(v)
		key, ok := Key(v)
		if ok != (err == nil) {
			t.Fatalf("%s has the key %q, and reading it gives %v", v, key, err)
		}
		if same, _ := new(big.Rat).SetString(key); ok && same.Cmp(n) != 0 {
			t.Fatalf("%s has the key %s", v, key)
		}
	})
}
