package wire

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

func TestCheckMirrors(t *testing.T) {
	m := callWith(t, "a", `{"to":"dana","cc":"eve","note":"é","page":{"size":42,"all":true,"of":[1]}}`)
	for header, fits := range map[[2]string]bool{
		{"To", "dana"}: true, {"To", " dana"}: true, {"To", "eve"}: false, {"To", ""}: false,
		{"Other", "eve"}: true, {"Other", "42"}: true, {"Other", "mallory"}: false, {"Other", ""}: false,
		{"Note", "=?base64?w6k=?="}: true, {"Note", "é"}: false, {"All", "true"}: true, {"All", "TRUE"}: false,
		{"Size", "42.0"}: true, {"Size", "43"}: false, {"Size", "0x15p1"}: false, {"Of", "42"}: false, {"Page", "42"}: false,
	} {
		h := http.Header{HeaderParamPrefix + header[0]: {header[1]}}
		SetHeaders(h, m, Latest, nil)
		if err := CheckMirrors(h, m); (err == nil) != fits {
			t.Errorf("%q: %v", header, err)
		}
		if h.Add(HeaderParamPrefix+header[0], header[1]); CheckMirrors(h, m) == nil {
			t.Errorf("%q passes when it is repeated", header)
		}
	}
}

func TestMirrorsCostNoMoreThanTheirSize(t *testing.T) {
	const n = 300
	h, arguments := http.Header{}, rawjson.Object{}
	for i := range n {
		h.Set(fmt.Sprint(HeaderParamPrefix, i), fmt.Sprint("value", i))
		arguments = append(arguments, rawjson.Member{Name: fmt.Sprint("a", i), Value: rawjson.Quote(fmt.Sprint("value", i))})
	}
	m := callWith(t, "a", string(arguments.JSON()))
	SetHeaders(h, m, Latest, nil)
	if allocations := testing.AllocsPerRun(1, func() { testkit.NoError(t, CheckMirrors(h, m)) }); allocations > 20*n {
		t.Errorf("%v allocations for %d headers and as many arguments", allocations, n)
	}
}
