package scope

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
)

// Names lists each tool, pattern, category and action that the scope mentions.
func (s *Scope) Names() []string {
	names := slices.Concat(s.allow, s.deny)
	for _, e := range s.entries {
		names = append(append(append(names, e.name), e.after...), e.neverAfter...)
	}
	for _, o := range s.origins {
		names = append(names, o.tool)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckNames refuses a word under allow or deny that looks like a mistyped
// category, such as RAED or read: as a tool's name it would match nothing.
// known lists the names to suggest, and those to accept as they are.
func (s *Scope) CheckNames(isCategoryOrAction func(string) bool, known []string) error {
	var errs []error
	check := func(at jsontext.Pointer, words []string) {
		for i, word := range words {
			if isCategoryOrAction(word) || slices.Contains(known, word) || !pattern.IsLiteral(word) {
				continue
			}
			upper := strings.ToUpper(word)
			hint := source.Suggest(word, known)
			if word == strings.ToLower(word) && isCategoryOrAction(upper) {
				hint = ` (did you mean "` + upper + `"?)`
			} else if word != upper || len(word) < len("TAG") || hint == "" {
				continue
			}
			errs = append(errs, source.Errorf(source.Element(at, i), "%q is not a category, an action or a known tool%s", word, hint))
		}
	}
	check("/allow", s.allow)
	check("/deny", s.deny)
	return errors.Join(errs...)
}
