package exact_test

import (
	"testing"

	"github.com/ambit-gate/ambit/internal/exact"
)

// Stored facts depend on this form.
func TestKeysOfContainers(t *testing.T) {
	for value, want := range map[string]string{
		`[ ]`: `[]`, `[{},[[]],2,1]`: `[{},[[]],2e+0,1e+0]`, `[1e401]`: "", `{"a":{"b":1e401}}`: "",
		`{"b":[{"d":null,"c":"\u0041"}],"ab":{"y":true,"x":0},"a":10}`: `{"a":1e+1,"ab":{"x":0,"y":true},"b":[{"c":"A","d":null}]}`,
	} {
		if got, ok := exact.Key([]byte(value)); ok != (want != "") || ok && got != want {
			t.Errorf("%s: got %s, %v; want %s", value, got, ok, want)
		}
	}
}
