package policy

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
)

var builtinCategories = map[string][]string{
	"READ":    {"view", "list"},
	"WRITE":   {"create", "update", "delete"},
	"EXECUTE": {"run"},
	"SEND":    {"send", "fetch"},
	"TAG":     {"define-tags", "assign-tags"},
	"GRANT":   {"assign-roles"},
}

// risks run from least to most.
var risks = []string{"low", "medium", "high"}

// A Vocabulary is the tables that the policy reads: each action's category,
// and the order of risks. Its errors point at the faulty member of the value
// that was checked.
type Vocabulary struct {
	categoryOf map[string]string
	words      []string
}

// NewVocabulary returns the built-in vocabulary with extra actions, by
// category. A category may be new or built in; an action has only one.
func NewVocabulary(extra map[string][]string) (*Vocabulary, error) {
	v := &Vocabulary{categoryOf: map[string]string{}}
	for category, actions := range builtinCategories {
		for _, action := range actions {
			v.categoryOf[action] = category
		}
	}
	for _, category := range slices.Sorted(maps.Keys(extra)) {
		at := jsontext.Pointer("").AppendToken(category)
		if !isWord(category) || len(extra[category]) == 0 {
			return nil, source.Errorf(at, "category %q needs a name without * and at least one action", category)
		}
		if v.Category(category) != "" {
			return nil, source.Errorf(at, "%q is already an action, so it cannot be a category", category)
		}
		for i, action := range extra[category] {
			at := at.AppendToken(strconv.Itoa(i))
			switch current := v.Category(action); {
			case !isWord(action):
				return nil, source.Errorf(at, "action %q needs a name without *", action)
			case extra[action] != nil || builtinCategories[action] != nil:
				return nil, source.Errorf(at, "%q is already a category, so it cannot be an action", action)
			case current != "" && current != category:
				return nil, source.Errorf(at, "action %q is already in category %s", action, current)
			}
			v.categoryOf[action] = category
		}
	}
	v.words = append(v.Categories(), v.Actions()...)
	return v, nil
}

// Category returns the action's category, or "" for an unknown action.
func (v *Vocabulary) Category(action string) string { return v.categoryOf[action] }

// Actions returns every action, sorted.
func (v *Vocabulary) Actions() []string { return slices.Sorted(maps.Keys(v.categoryOf)) }

// Risks returns the risks, from least to most.
func (*Vocabulary) Risks() []string { return slices.Clone(risks) }

// Categories returns every category, sorted.
func (v *Vocabulary) Categories() []string {
	return slices.Compact(slices.Sorted(maps.Values(v.categoryOf)))
}

// Words lists the categories, and then the actions.
func (v *Vocabulary) Words() []string { return slices.Clone(v.words) }

// CheckDeclaration reports a declaration that is incomplete or uses an unknown word.
func (v *Vocabulary) CheckDeclaration(d Declaration) error {
	if v.Category(d.Action) == "" {
		return checkWord("/action", "action", d.Action, v.Actions())
	}
	if !isWord(d.Target) {
		return source.Errorf("/target", `target is required: the type of thing acted on, such as "file", without *`)
	}
	return checkWord("/risk", "risk", d.Risk, risks)
}

// CheckRole reports a role that uses an unknown word.
func (v *Vocabulary) CheckRole(r Role) error {
	known := v.words
	if err := checkGrants("/allow", r.Allow, known); err != nil {
		return err
	}
	return checkGrants("/except", r.Except, known)
}

// CheckCapability reports a capability that is incomplete or uses an unknown word.
func (v *Vocabulary) CheckCapability(c Capability) error {
	if c.Tools == nil {
		return source.Errorf("/tools", `tools is required: names or patterns, ["*"] for all, or [] for none`)
	}
	if err := checkWords("/categories", "category", c.Categories, v.Categories()); err != nil {
		return err
	}
	if err := checkWords("/actions", "action", c.Actions, v.Actions()); err != nil {
		return err
	}
	return checkWord("/max_risk", "max_risk", c.MaxRisk, risks)
}

func checkGrants(at jsontext.Pointer, grants map[string][]string, known []string) error {
	for _, target := range slices.Sorted(maps.Keys(grants)) {
		at := at.AppendToken(target)
		if target != "*" && !isWord(target) {
			return source.Errorf(at, `%q is not a target type: name one type, or write "*" for all others`, target)
		}
		if err := checkWords(at, "category or action", grants[target], known); err != nil {
			return err
		}
	}
	return nil
}

func checkWords(at jsontext.Pointer, what string, words, known []string) error {
	for i, word := range words {
		if err := checkWord(at.AppendToken(strconv.Itoa(i)), what, word, known); err != nil {
			return err
		}
	}
	return nil
}

func checkWord(at jsontext.Pointer, what, word string, known []string) error {
	switch {
	case slices.Contains(known, word):
		return nil
	case word == "":
		return source.Errorf(at, "%s is required: one of %s", what, strings.Join(known, ", "))
	}
	return source.Errorf(at, "unknown %s %q%s", what, word, hint(word, known))
}

// hint names the known word that was probably meant, or else all of them.
func hint(word string, known []string) string {
	if suggestion := source.Suggest(word, known); suggestion != "" {
		return suggestion
	}
	return " (known: " + strings.Join(known, ", ") + ")"
}

func isWord(s string) bool { return s != "" && pattern.IsLiteral(s) }
