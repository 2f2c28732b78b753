package rawjson

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// sameWithOutline stretches each ~ in text into a long run, and reports whether that was outlined.
func sameWithOutline(t testkit.T, text []byte) (outlined bool) {
	data := bytes.ReplaceAll(text, []byte("~"), bytes.Repeat([]byte("0a {:"), minOutlined/4))
	for _, loose := range []bool{false, true} {
		how, plain := reading{splitLevels, math.MaxInt, loose}, &scanner{data: data}
		want, wantErr := plain.parse(data, how)
		if got, err := parse(data, how); fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !reflect.DeepEqual(got, want) {
			t.Fatal(fmt.Sprintf("%q was read otherwise with an outline: %v, and without: %v", text, err, wantErr))
		}
		if outlined = plain.outline.draw(data); outlined && wantErr == nil {
			// Or else the second reading would hide that the first is of no use.
			_, err := plain.parse(plain.outline.text, how)
			testkit.NoError(t, err)
		}
	}
	return outlined
}

func TestAnOutlineChangesNothing(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"~", "~", "~", "~", "a", `\n`, `\\`, `\"`, `\u0030`, `\ud83d\ude00`, "é", "\x7f",
		`\ud83d`, `\ude00`, `\u00`, `\`, `"`, "\n", "\xff", strings.Repeat(`\"`, headStart),
	})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 4), func(pieces []string) any { return strings.Join(pieces, "") })
	shapes := rapid.SampledFrom([]string{
		`{"a":"%s","b":{"c":"%s"},"d":"%s"}`, `{"a":{"b":{"c":["%s",{"d":"%s"}]}},"e":1 , "f" : "%s" } `,
		`{"%s":1,"%s" :"%s"}`, `{"a":[{"%s":1,"%s":2}],"b":"%s"}`, `{"a":"%s"}"%s%s"`, `{"a":"%s","a":"%s%s"}`,
	})
	outlined := 0
	testkit.Check(t, func(t *rapid.T) {
		for range 10 {
			if sameWithOutline(t, fmt.Appendf(nil, shapes.Draw(t, "shape"), rapid.SliceOfN(text, 3, 3).Draw(t, "texts")...)) {
				outlined++
			}
		}
	})
	if outlined < 100 {
		t.Errorf("only %d documents were outlined", outlined)
	}
}

func FuzzOutline(f *testing.F) {
	f.Add([]byte(`{"a":{"b":["~\ud83d~\ude00","~\\",{"~":1,"~\u0030":"~\"~"}]},"c":"~"}`))
	f.Add([]byte(`{"a":[{"~0":1,"~\u0030":2}],"b":"~~~~"}`))
	f.Add([]byte(`{"a":"~","b":{"c":"~\n~"} ,"d":[]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if bytes.Count(text, []byte("~")) < 50 {
			sameWithOutline(t, text)
		}
	})
}
