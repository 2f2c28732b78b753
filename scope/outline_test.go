package scope_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// What an outline says of a rule must never contradict the decision.
func TestOutlineAgreesWithCheck(t *testing.T) {
	values := []string{`1`, `5`, `-1`, `"a"`, `"abc"`, `true`, `[1]`, `["a"]`, `{"x":1}`, `{"x":"a"}`, `{}`}
	parts := rawjson.Object{
		{Name: "min", Value: []byte(`2`)}, {Name: "max", Value: []byte(`4`)}, {Name: "max_length", Value: []byte(`1`)},
		{Name: "pattern", Value: []byte(`"a.*"`)}, {Name: "one_of", Value: []byte(`[]`)}, {Name: "one_of", Value: []byte(`[5,"abc"]`)},
		{Name: "equals", Value: []byte(`"a"`)}, {Name: "equals", Value: []byte(`[1]`)}, {Name: "fields", Value: []byte(`{"x":1}`)},
		{Name: "any_of", Value: []byte(`[{"one_of":[]},{"max":1}]`)}, {Name: "any_of", Value: []byte(`[]`)},
	}
	testkit.Check(t, func(t *rapid.T) {
		written := rawjson.Object(rapid.SliceOfNDistinct(rapid.SampledFrom(parts), 1, 3, func(m rawjson.Member) string { return m.Name }).Draw(t, "rule")).JSON()
		s, err := scope.Parse([]byte(`{"tools":{"t":{"args":{"a":` + string(written) + `}}}}`))
		testkit.NoError(t, err)
		rule := s.Outline().Entries[0].Args[0]
		for _, value := range values {
			verdict, err := s.Check(&scope.Call{Name: "t", Args: rawjson.Object{{Name: "a", Value: []byte(value)}}}, nil)
			if passes := verdict.Refusal == nil; err != nil || passes != rule.MayPass([]byte(value)) || passes && rule.Never() != "" {
				t.Fatalf("%s on %s: passes is %v (%v), and Never says %q", written, value, passes, err, rule.Never())
			}
		}
	})
}
