package pattern

import (
	"errors"
	"path"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func FuzzMatch(f *testing.F) {
	for _, seed := range [][2]string{
		{"read_*", "read_file"}, {"*", ""}, {"", "a"}, {"a*a", "a"}, {"*a*b", "xaab"}, {"a**", "a/\n"}, {"a?[b]", "axb"}, {"A*", "a"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		re, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		if err != nil || !utf8.ValidString(name) {
			t.Skip()
		}
		if got := Match(pattern, name); got != re.MatchString(name) {
			t.Errorf("Match(%q, %q) = %v", pattern, name, got)
		}
	})
}

func TestOverlapMeansSomeNameFitsBoth(t *testing.T) {
	names := []string{""}
	for i := 0; len(names[i]) < 8; i++ {
		names = append(names, names[i]+"a", names[i]+"b")
	}
	patterns := rapid.StringMatching(`[ab*]{0,4}`)
	testkit.Check(t, func(t *rapid.T) {
		a, b := patterns.Draw(t, "a"), patterns.Draw(t, "b")
		want := false
		for _, name := range names {
			want = want || Match(a, name) && Match(b, name)
		}
		if Overlap(a, b) != want {
			t.Fatalf("Overlap(%q, %q) should be %v", a, b, want)
		}
	})
}

func TestTable(t *testing.T) {
	table, err := NewTable(map[string]int{"*": 1, "read_*": 2, "list_*": 3, "read_*_file": 4, "read_a_file": 5, "a/../b": 6})
	testkit.NoError(t, err)
	for name, want := range map[string]int{"x": 1, "read_x": 2, "list_x": 3, "read_b_file": 4, "read_a_file": 5, "read_/../x": 2} {
		if got, _ := table.Lookup(name); got != want {
			t.Errorf("Lookup(%q) = %d, want %d", name, got, want)
		}
	}
	for uri, want := range map[string]int{"read_/x": 2, "read_/../x": 0, "a/../b": 6} {
		if got, _ := table.LookupURI(uri); got != want {
			t.Errorf("LookupURI(%q) = %d, want %d", uri, got, want)
		}
	}
	if _, ok := (*Table[int])(nil).LookupURI(".."); ok {
		t.Error("a nil table found something")
	}
	_, err = NewTable(map[string]int{"read_*": 1, "*_file": 2})
	if _, ok := errors.AsType[*TieError](err); !ok {
		t.Errorf("a tie gave %v", err)
	}
}

func TestHasDotSegment(t *testing.T) {
	for want, tails := range map[bool][]string{
		true:  {"../a", "./a", "a/..", "%2e%2E/a", ".%2e%2fa", "%252e%252e/a", `a\..\b`, "..;x/a", ".\t./a", "%2\ne./a", ".. /a", "..?q", "%zz/%2e%2e", "..%00"},
		false: {"42", "a..b", ".env", "a.b/c.txt", "...", "100%", "a?range=1..5", "{id}"},
	} {
		for _, tail := range tails {
			if uri := "crm://customers/" + tail; HasDotSegment(uri) != want {
				t.Errorf("HasDotSegment(%q) should be %v", uri, want)
			}
		}
	}
}

func FuzzHasDotSegment(f *testing.F) {
	f.Add("a/%2e%2e/../b")
	f.Add("a/..b")
	f.Fuzz(func(t *testing.T, tail string) {
		if uri := "/in/" + tail; !HasDotSegment(uri) && !strings.HasPrefix(path.Clean(uri)+"/", "/in/") {
			t.Errorf("%q leaves /in", uri)
		}
	})
}
