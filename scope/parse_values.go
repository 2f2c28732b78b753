package scope

import (
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

func (p *parser) object(n node) rawjson.Object {
	if n.Value.Kind() != '{' {
		p.fail(n.at(), "expected a mapping")
	}
	return n.Object()
}

func (p *parser) list(n node) []jsontext.Value {
	values, err := rawjson.Elements(n.Value)
	if err != nil {
		p.fail(n.at(), "expected a list")
	}
	return values
}

func (p *parser) text(n node) string {
	text, ok := rawjson.Text(n.Value)
	if !ok {
		p.fail(n.at(), "expected text")
	}
	return text
}

// texts reads a list of strings, or one string. It never returns nil.
func (p *parser) texts(n node) []string {
	values := []jsontext.Value{n.Value}
	if n.Value.Kind() != '"' {
		values = p.list(n)
	}
	texts := make([]string, len(values))
	for i, v := range values {
		if texts[i], _ = rawjson.Text(v); strings.TrimSpace(texts[i]) == "" {
			p.fail(source.Element(n.at(), i), "expected text that is not empty")
		}
	}
	return texts
}

// each reads a list of strings with parse. It never returns nil.
func each[T any](p *parser, n node, parse func(string) (T, error)) []T {
	texts := p.texts(n)
	parsed := make([]T, len(texts))
	for i, text := range texts {
		var err error
		if parsed[i], err = parse(text); err != nil {
			p.fail(source.Element(n.at(), i), "%q: %w", clip(text), err)
		}
	}
	return parsed
}

func (p *parser) choice(n node, choices ...string) string {
	text := strings.ToLower(p.text(n))
	if !slices.Contains(choices, text) {
		p.fail(n.at(), "expected one of %s%s", strings.Join(choices, ", "), source.Suggest(text, slices.Clone(choices)))
	}
	return text
}

func (p *parser) flag(n node) bool {
	kind := unquoted(n.Value).Kind()
	if kind != 't' && kind != 'f' {
		p.fail(n.at(), "expected true or false")
	}
	return kind == 't'
}

// unquoted returns the value that a string spells, as a quoted number or a ${VARIABLE} gives one.
func unquoted(v jsontext.Value) jsontext.Value {
	if text, ok := rawjson.Text(v); ok && jsontext.Value(text).IsValid() {
		return jsontext.Value(strings.TrimSpace(text))
	}
	return v
}

func (p *parser) duration(n node) time.Duration {
	text, _ := rawjson.Text(n.Value)
	d, err := source.ParseDuration(text)
	if err != nil || d <= 0 {
		p.fail(n.at(), "expected a length of time, such as 30m, 24h or 7d")
	}
	return d
}

func (p *parser) number(n node) *big.Rat {
	d, err := exact.Number(unquoted(n.Value))
	if err != nil {
		p.fail(n.at(), "the value %w", err)
		return new(big.Rat)
	}
	return d
}

func (p *parser) count(n node) int64 {
	count := p.number(n)
	if !count.IsInt() || !count.Num().IsInt64() || count.Sign() < 0 {
		p.fail(n.at(), "expected a whole number, 0 or more")
	}
	return count.Num().Int64()
}

func isEmptyList(v jsontext.Value) bool {
	return v.Kind() == '[' && v[1:].Kind() == ']'
}

// clip shortens text that came from outside, for a message.
func clip(text string) string { return phrase.Clip(80, text) }

// listed writes a rule's patterns for a message.
func listed[T interface{ String() string }](patterns []T) string {
	const most = 12
	if len(patterns) == 0 {
		return "none"
	}
	var texts []string
	for _, p := range patterns[:min(len(patterns), most)] {
		texts = append(texts, clip(p.String()))
	}
	if len(patterns) > most {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}
