package app

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/policy"
)

// A shelved answer must never outlive a change to anything that it was computed from.
func TestShelfAnswersOnlyTheSameInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "verdicts")
	allowed := func(category, grant, maxRisk string) bool {
		t.Helper()
		vocabulary, err := policy.NewVocabulary(map[string][]string{category: {"ship"}})
		testkit.NoError(t, err)
		engine, err := policy.NewShelved(vocabulary, nil, shelf(path))
		testkit.NoError(t, err)
		verdict, err := engine.Judge(t.Context(), &policy.Facts{
			Roles: []policy.NamedRole{{Name: "r", Role: policy.Role{Allow: map[string][]string{"*": {grant}}}}},
			Chain: []policy.Hop{{Agent: "a", Capability: &policy.Capability{Tools: []string{"*"}, MaxRisk: maxRisk}}},
		}, policy.Item{Name: "deploy", Declaration: policy.Declaration{Action: "ship", Target: "service", Risk: "high"}}, nil)
		testkit.NoError(t, err)
		return verdict.Allowed()
	}
	for range 2 {
		if !allowed("SEND", "SEND", "high") || allowed("WRITE", "SEND", "high") || allowed("SEND", "READ", "high") || allowed("SEND", "SEND", "low") {
			t.Fatal("a verdict is wrong")
		}
	}
	data, err := os.ReadFile(path)
	if err != nil || bytes.Count(data, []byte(`"Ceiling":false`)) != 2 {
		t.Fatalf("the two refusals by the ceiling were not shelved: %v", err)
	}
	testkit.NoError(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte(`"Ceiling":false`), []byte(`"Ceiling":true `)), 0o600))
	if allowed("SEND", "READ", "high") {
		t.Error("a damaged slot was believed")
	}
}
