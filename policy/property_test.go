package policy

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/testkit"
)

func oneOf(words ...string) *rapid.Generator[string] { return rapid.SampledFrom(words) }

func listOrNil(element *rapid.Generator[string]) *rapid.Generator[[]string] {
	return rapid.OneOf(rapid.Just[[]string](nil), rapid.SliceOfN(element, 0, 3))
}

var (
	anyAction = oneOf("view", "view", "list", "delete", "refund", "unknown")
	anyRisk   = oneOf("low", "high", "medium", "low", "high", "")
	anyGrants = rapid.MapOfN(oneOf("*", "file", "mail"), rapid.SliceOfN(oneOf("READ", "WRITE", "PAY", "view", "delete"), 0, 3), 0, 2)
	anyNames  = listOrNil(oneOf("*", "a*", "*b", "ab", "a/*", "a/../b"))

	anyItem = rapid.Custom(func(t *rapid.T) Item {
		return Item{
			Kind:        Kind(oneOf("", "tool", "resource", "prompt", "skill").Draw(t, "kind")),
			Name:        oneOf("a", "ab", "b", "a/b", "a/../b").Draw(t, "name"),
			Declaration: Declaration{anyAction.Draw(t, "action"), oneOf("file", "mail").Draw(t, "target"), anyRisk.Draw(t, "risk")},
		}
	})
	anyHop = rapid.Custom(func(t *rapid.T) Hop {
		hop := Hop{Agent: oneOf("x", "y", "z").Draw(t, "agent"), Verified: rapid.Bool().Draw(t, "verified")}
		if rapid.IntRange(0, 9).Draw(t, "profile") < 9 {
			hop.Capability = &Capability{
				anyNames.Draw(t, "tools"), anyNames.Draw(t, "resources"), anyNames.Draw(t, "prompts"),
				listOrNil(oneOf("READ", "WRITE")).Draw(t, "categories"), listOrNil(anyAction).Draw(t, "actions"), anyRisk.Draw(t, "max_risk"),
			}
		}
		return hop
	})
	anyRole = rapid.Custom(func(t *rapid.T) NamedRole {
		return NamedRole{oneOf("r", "s").Draw(t, "role"), Role{anyGrants.Draw(t, "allow"), anyGrants.Draw(t, "except")}}
	})
	anyFacts = rapid.Custom(func(t *rapid.T) *Facts {
		return &Facts{Roles: rapid.SliceOfN(anyRole, 0, 4).Draw(t, "roles"), Chain: rapid.SliceOfN(anyHop, 0, 3).Draw(t, "chain")}
	})
)

// oracle is the tool gate written again, in Go.
func oracle(facts *Facts, item Item) (verdict Verdict) {
	category, rank := vocabulary.Category(item.Action), slices.Index(risks, item.Risk)
	covers := func(table map[string][]string) bool {
		words, own := table[item.Target]
		if !own {
			words = table["*"]
		}
		return slices.Contains(words, item.Action) || slices.Contains(words, category)
	}
	for _, role := range facts.Roles {
		if category != "" && rank >= 0 && item.Kind != "skill" && covers(role.Allow) && !covers(role.Except) {
			verdict.Ceiling, verdict.GrantedBy = true, append(verdict.GrantedBy, role.Name)
		}
	}
	for _, hop := range facts.Chain {
		if rule := oracleCut(hop.Capability, item, category, rank); rule != "" {
			verdict.Lacking = append(verdict.Lacking, Lack{hop.Agent, rule})
		}
	}
	return verdict
}

func oracleCut(c *Capability, item Item, category string, rank int) string {
	if c == nil {
		return "profile"
	}
	key, patterns := "tools", c.Tools
	switch item.Kind {
	case Resource:
		key, patterns = "resources", c.Resources
	case Prompt:
		key, patterns = "prompts", c.Prompts
	case "skill":
		patterns = nil
	}
	climbs := item.Kind == Resource && strings.Contains(item.Name, "/../")
	switch {
	case !slices.ContainsFunc(patterns, func(p string) bool { return p == item.Name || !climbs && pattern.Match(p, item.Name) }):
		return key
	case c.Categories != nil && !slices.Contains(c.Categories, category):
		return "categories"
	case c.Actions != nil && !slices.Contains(c.Actions, item.Action):
		return "actions"
	case rank < 0 || rank > slices.Index(risks, c.MaxRisk):
		return "max_risk"
	}
	return ""
}

// checkAgainstOracle asks twice, so that the second answer comes from any memo.
func checkAgainstOracle(t *rapid.T, engine Engine, facts *Facts, items []Item) {
	for range 2 {
		listed := testkit.Must(engine.Preview(t.Context(), facts, items))
		for i, item := range items {
			want, called := oracle(facts, item), testkit.Must(engine.Judge(t.Context(), facts, item, nil))
			if !reflect.DeepEqual(called, want) || !reflect.DeepEqual(listed[i], want) {
				t.Fatalf("%+v: Judge %+v, Preview %+v, want %+v", item, called, listed[i], want)
			}
		}
	}
}

func TestJudgeAndPreviewAgreeWithTheOracle(t *testing.T) {
	engine := testkit.Must(NewEmbedded(vocabulary, nil))
	testkit.Check(t, func(t *rapid.T) {
		checkAgainstOracle(t, engine, anyFacts.Draw(t, "facts"), rapid.SliceOfN(anyItem, 0, 12).Draw(t, "items"))
	})
}

// A field that the memo's key left out would bring back the answer from before the change.
func TestMemoNeverChangesAnAnswer(t *testing.T) {
	engine := testkit.Must(NewEmbedded(vocabulary, nil))
	testkit.Check(t, func(t *rapid.T) {
		facts, items := alice(), rapid.SliceOfN(anyItem, 3, 3).Draw(t, "items")
		c := &Capability{Tools: []string{"*"}, Resources: []string{"*"}, Prompts: []string{"*"}, MaxRisk: "high"}
		facts.Chain = []Hop{{Agent: "x", Capability: c}}
		pairs := [][2]any{{c, &Capability{nil, nil, nil, []string{}, []string{}, "low"}}, {&facts.Roles[0], new(anyRole.Draw(t, "role"))},
			{&items[0].Declaration, new(anyItem.Draw(t, "declaration").Declaration)}, {&items[1], new(anyItem.Draw(t, "item"))}}
		for range 4 {
			testkit.Must(engine.Preview(t.Context(), facts, items))
			pair := rapid.SampledFrom(pairs).Draw(t, "part")
			to, from := reflect.ValueOf(pair[0]).Elem(), reflect.ValueOf(pair[1]).Elem()
			field := rapid.IntRange(0, to.NumField()-1).Draw(t, "field")
			to.Field(field).Set(from.Field(field))
			checkAgainstOracle(t, engine, facts, items)
		}
	})
}

// Calls share a verdict whatever their names, so long as the same hops name them.
func TestMemoTellsNamesApart(t *testing.T) {
	engine := testkit.Must(NewEmbedded(vocabulary, nil))
	testkit.Check(t, func(t *rapid.T) {
		facts, items := alice(), rapid.SliceOfN(anyItem, 6, 6).Draw(t, "items")
		for i := range facts.Chain {
			facts.Chain[i].Capability = &Capability{
				Tools: anyNames.Draw(t, "tools"), Resources: anyNames.Draw(t, "resources"), Prompts: anyNames.Draw(t, "prompts"), MaxRisk: "low",
			}
		}
		for i := range items {
			items[i].Declaration = Declaration{"view", "file", "low"}
		}
		checkAgainstOracle(t, engine, facts, items)
	})
}

func TestANewNameAndPrincipalFindTheVerdict(t *testing.T) {
	engine, facts := testkit.Must(NewEmbedded(vocabulary, nil)), alice()
	first := testkit.Must(engine.Judge(t.Context(), facts, tool("read_a"), nil))
	facts.Principal = "bob"
	if second := testkit.Must(engine.Judge(t.Context(), facts, tool("read_b"), nil)); !second.Allowed() || &first.GrantedBy[0] != &second.GrantedBy[0] {
		t.Errorf("%+v was not taken from %+v", second, first)
	}
	if _, err := engine.Judge(t.Context(), facts, tool("read_\xff"), nil); err == nil {
		t.Error("a name that is not UTF-8 found a verdict")
	}
}

func TestAChainOnlyNarrows(t *testing.T) {
	engine := testkit.Must(NewEmbedded(vocabulary, nil))
	testkit.Check(t, func(t *rapid.T) {
		facts, items := anyFacts.Draw(t, "facts"), rapid.SliceOfN(anyItem, 10, 10).Draw(t, "items")
		chain := facts.Chain
		facts.Chain = nil
		wider := testkit.Must(engine.Preview(t.Context(), facts, items)) // the ceiling
		for _, hop := range chain {
			facts.Chain = slices.Insert(facts.Chain, rapid.IntRange(0, len(facts.Chain)).Draw(t, "place"), hop)
			narrower := testkit.Must(engine.Preview(t.Context(), facts, items))
			for i := range items {
				if narrower[i].Allowed() && !wider[i].Allowed() {
					t.Fatalf("%+v widened %+v", hop, items[i])
				}
			}
			wider = narrower
		}
	})
}

func TestPatternsMeanTheSameInRego(t *testing.T) {
	engine := testkit.Must(NewEmbedded(vocabulary, nil))
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a**/.[]{}?\n\\+()|^$,-Eé\x00")), 0, 5, -1)
	testkit.Check(t, func(t *rapid.T) {
		facts, patterns := alice(), rapid.SliceOfN(text, 1, 3).Draw(t, "patterns")
		facts.Chain = []Hop{{Agent: "x", Capability: &Capability{Tools: patterns, MaxRisk: "low"}}}
		items := []Item{tool(text.Draw(t, "name"))}
		for _, p := range patterns {
			fit := strings.ReplaceAll(p, "*", text.Draw(t, "run"))
			items = append(items, tool(fit), tool(fit+"\n"), tool(strings.NewReplacer(".", "a", "?", "a").Replace(fit)))
		}
		checkAgainstOracle(t, engine, facts, items)
	})
}
