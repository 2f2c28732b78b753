package draft

import (
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/policy"
)

func TestShippedDeclarationsAreValidAndSingle(t *testing.T) {
	vocabulary, _ := policy.NewVocabulary(nil)
	for _, k := range knownServers() {
		seen := map[string]bool{}
		for _, group := range k.Groups {
			d := group.Declaration
			d.Target = k.Target
			if err := vocabulary.CheckDeclaration(d); err != nil {
				t.Errorf("%s: %v", k.Server, err)
			}
			for _, tool := range group.Tools {
				if seen[tool] {
					t.Errorf("%s declares %s twice", k.Server, tool)
				}
				seen[tool] = true
			}
		}
	}
	if len(knownServers()) != 4 {
		t.Errorf("%d servers are known", len(knownServers()))
	}
}

func TestClientNamesAreSafeAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	testkit.Check(t, func(t *rapid.T) {
		prefix, stem := rapid.StringMatching(`[a-z_]{0,25}`).Draw(t, "prefix"), rapid.StringMatching(`[a-z_]{0,70}`).Draw(t, "stem")
		owners := map[string]string{}
		for _, end := range rapid.SliceOfDistinct(rapid.StringMatching(`[a_. é]{1,3}`), rapid.ID).Draw(t, "ends") {
			name := ClientName(prefix, stem+end)
			if name == "" {
				name = prefix + stem + end
			}
			if !valid.MatchString(name) || owners[name] != "" {
				t.Fatalf("%q is named %q, as is %q", stem+end, name, owners[name])
			}
			owners[name] = stem + end
		}
	})
}
