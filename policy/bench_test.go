package policy

import "testing"

func TestSmoke(t *testing.T) {
	v, _ := NewVocabulary(nil)
	e, err := NewEmbedded(v, map[string]string{"x.rego": "package x\n\ndeny contains \"no\" if input.tool.name == \"read_b\"\n\ndeny contains \"big\" if input.arguments.n > 5"})
	if err != nil {
		t.Fatal(err)
	}
	f := &Facts{Roles: []NamedRole{{"r", Role{Allow: map[string][]string{"*": {"READ"}}}}}, Chain: []Hop{{"a", true, &Capability{Tools: []string{"read_*"}, MaxRisk: "low"}}}}
	d := Declaration{"view", "file", "low"}
	t.Log(e.Preview(t.Context(), f, []Item{{Name: "read_a", Declaration: d}, {Name: "read_b", Declaration: d}, {Name: "x", Declaration: d}, {Name: "read_x", Declaration: Declaration{"delete", "file", "high"}}}))
	t.Log(e.Judge(t.Context(), f, Item{Name: "read_a", Declaration: d}, nil))
}
