package learn

import (
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/rawjson"
)

// maxFieldDepth keeps the rules for objects within objects inside a scope's limit on nesting.
const maxFieldDepth = 4

// A sample is one value that an argument had.
type sample struct {
	value jsontext.Value
	call  *call
	// inList marks an element of a list.
	inList bool
	// redacted says that the log changed some part of the argument.
	redacted bool
}

func (s sample) text() string {
	text, _ := rawjson.Text(s.value)
	return text
}

// learned is a rule, and the comment that explains it.
type learned struct {
	rule rawjson.Object
	why  string
	// incidental marks a value that does not say what the call acts on, and so may be left out.
	incidental bool
	// asks marks a rule that some recorded values may not pass, as they are not known.
	asks bool
}

// values learns the rule for all that one name held. A list's elements are learned one by one, so their order is free.
func (d *draft) values(name string, samples []sample, depth int) learned {
	switch {
	case len(samples) == 0:
		return learned{rule: rule("one_of", rawjson.Array()), why: "it may only be empty"}
	case slices.ContainsFunc(samples, func(s sample) bool { return isSecret(name, s.value) }):
		return learned{rule: anything(), why: "a secret, which is never pinned: any value passes"}
	}
	var texts, numbers, objects, literals []sample
	hidden := false
	for _, s := range elements(samples) {
		kind := s.value.Kind()
		switch {
		case kind == '{' && depth < maxFieldDepth && hasPlainMembers(s):
			objects = append(objects, s)
		case isHiddenValue(name, s.value, s.redacted):
			hidden = true
		case kind == '"':
			texts = append(texts, s)
		case kind == '0':
			numbers = append(numbers, s)
		default:
			literals = append(literals, s)
		}
	}

	t := samples[0].call.tool
	if hidden && isProseName(name, t) && t.category != send && t.category != execute {
		return learned{rule: anything(), why: "free text, which the log did not keep whole"}
	}
	var parts []learned
	if len(texts) > 0 {
		parts = append(parts, d.texts(name, texts))
	}
	if len(numbers) > 0 {
		parts = append(parts, d.numbers(name, numbers))
	}
	if len(objects) > 0 {
		parts = append(parts, d.objects(objects, depth))
	}
	if len(literals) > 0 {
		parts = append(parts, learned{rule: exactly(literals), why: "as recorded"})
	}
	if hidden {
		parts = append(parts, learned{why: "a value was redacted or cut, and is not guessed", asks: true})
	}
	return union(parts)
}

// elements replaces each list by what it holds, but for a list of lists.
func elements(samples []sample) (flat []sample) {
	for _, s := range samples {
		list, err := rawjson.Elements(s.value)
		if err != nil || slices.ContainsFunc(list, func(v jsontext.Value) bool { return v.Kind() == '[' }) {
			flat = append(flat, s)
			continue
		}
		for _, element := range list {
			flat = append(flat, sample{value: element, call: s.call, inList: true, redacted: s.redacted})
		}
	}
	return flat
}

func union(parts []learned) learned {
	all := learned{incidental: true}
	var rules []rawjson.Object
	var whys []string
	for _, part := range parts {
		if part.rule.Get("any") != nil {
			return part
		}
		if part.rule != nil {
			rules = append(rules, part.rule)
		}
		whys = append(whys, part.why)
		all.incidental, all.asks = all.incidental && part.incidental, all.asks || part.asks
	}
	all.rule, all.why = anyOf(rules...), strings.Join(slices.Compact(whys), "; ")
	return all
}

func (d *draft) objects(samples []sample, depth int) learned {
	l, fields := learned{why: "only these fields"}, rawjson.Object{}
	for _, a := range d.members(samples, depth+1) {
		fields, l.asks = append(fields, rawjson.Member{Name: a.name, Value: shortest(a.rule)}), l.asks || a.asks
	}
	l.rule = rule("fields", fields.JSON())
	return l
}

func hasPlainMembers(s sample) bool {
	object, _ := rawjson.Parse(s.value)
	return !slices.ContainsFunc(object, func(m rawjson.Member) bool { return isHidden(m.Name, s.redacted) })
}

// numbers bounds a quantity, and pins any other number, since it may name something.
func (d *draft) numbers(name string, samples []sample) learned {
	kind := senseOf(name)
	if kind != sum && kind != bound {
		return d.bind(name, samples, learned{rule: exactly(samples)})
	}
	highest, total, asWritten := new(big.Rat), new(big.Rat), jsontext.Value("0")
	perRun := map[*run]*big.Rat{}
	for _, s := range samples {
		if perRun[s.call.run] == nil {
			perRun[s.call.run] = new(big.Rat)
		}
		n, err := exact.Number(s.value)
		spent := perRun[s.call.run]
		// Only a sum within a scope's limits has a key.
		if err != nil || n.Sign() < 0 || keyOf(jsontext.Value(phrase.Decimal(spent.Add(spent, n)))) == "" {
			return learned{rule: exactly(samples), why: "as recorded"}
		}
		if n.Cmp(highest) > 0 {
			highest, asWritten = n, s.value
		}
		if spent.Cmp(total) > 0 {
			total.Set(spent)
		}
	}
	most := rule("max", asWritten)
	if kind == bound {
		return learned{rule: append(rule("min", jsontext.Value("0")), most...), why: "up to the highest recorded"}
	}
	return learned{rule: most.With("total", jsontext.Value(phrase.Decimal(total))), why: "the most in one call, and in one run"}
}

// isSecret reports whether a value's name alone keeps it out of a scope.
func isSecret(name string, v jsontext.Value) bool {
	return secret.IsName(name) && !isEmpty(v) && v.Kind() != 't' && v.Kind() != 'f'
}

// isHidden reports whether text is not as it was sent, or holds a secret after all: an export may have been edited.
func isHidden(text string, redacted bool) bool {
	return redacted && secret.Masked(text) || secret.Scrub(text) != text
}

// isHiddenValue reports whether any part of a value may not, or cannot, be written in a scope.
func isHiddenValue(name string, v jsontext.Value, redacted bool) bool {
	list, _ := rawjson.Elements(v)
	object, _ := rawjson.Parse(v)
	text, _ := rawjson.Text(v)
	return isSecret(name, v) || isHidden(text, redacted) || v.Kind() == '0' && keyOf(v) == "" ||
		slices.ContainsFunc(list, func(v jsontext.Value) bool { return isHiddenValue(name, v, redacted) }) ||
		slices.ContainsFunc(object, func(m rawjson.Member) bool {
			return isHidden(m.Name, redacted) || isHiddenValue(m.Name, m.Value, redacted)
		})
}
