package rawjson

import (
	"fmt"
	"testing"
)

func TestTexts(t *testing.T) {
	for value, want := range map[string]string{
		`["a","\u0062"]`: `["a" "b"] true`, `[]`: `[] true`, `"a"`: `["a"] false`,
		`["a",1,null,["b"]]`: `["a"] false`, `["a"`: `[] false`, `null`: `[] false`, ``: `[] false`,
	} {
		texts, onlyStrings := Texts([]byte(value))
		if got := fmt.Sprintf("%q %v", texts, onlyStrings); got != want {
			t.Errorf("Texts(%s) = %s, want %s", value, got, want)
		}
	}
}
