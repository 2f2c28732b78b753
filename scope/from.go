package scope

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json" // for its Number, which is what the JSONPath library compares
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"

	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/internal/grammar"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	// maxFacts is how many values are remembered of one field of one result.
	maxFacts = 10_000
	// maxDescents limits "..", as each one multiplies the work on a deep result.
	maxDescents = 2
)

// An origin is a field of a tool's results, where a value must have come from.
type origin struct {
	at         jsontext.Pointer
	tool, path string
	query      *jsonpath.Path
}

func (p *parser) origin(n node) *origin {
	o := &origin{at: n.at()}
	for _, m := range p.known(p.object(n), o.at, grammar.Origin) {
		switch n := (node{m, o.at}); m.Name {
		case "tool":
			o.tool = p.text(n)
		case "path":
			o.path = p.text(n)
		}
	}
	var err error
	if o.tool == "" || o.path == "" {
		p.fail(o.at, "expected a tool and a path")
	} else if len(o.path) > maxPatternLength || strings.Count(o.path, "..") > maxDescents {
		p.fail(o.at+"/path", "a path may have at most %d bytes and %d descents (..)", maxPatternLength, maxDescents)
	} else if o.query, err = jsonpath.Parse(o.path); err != nil {
		p.fail(o.at+"/path", "expected a JSONPath such as $[*].iban: %w", err)
	}
	p.scope.origins = append(p.scope.origins, o)
	return o
}

// fact is a digest, so that the state holds none of a result's data.
func (o *origin) fact(v jsontext.Value) (string, bool) {
	key, ok := exact.Key(v)
	sum := sha256.Sum256([]byte(o.tool + "\x00" + o.path + "\x00" + key))
	return base64.RawURLEncoding.EncodeToString(sum[:18]), ok
}

func (j *judge) saw(o *origin, v jsontext.Value) bool {
	fact, ok := o.fact(v)
	if !ok {
		return false
	}
	seen, err := j.history.Saw(fact)
	return !j.failed(err) && seen
}

// Watches reports whether a from rule needs the results of a tool.
func (s *Scope) Watches(tool string) bool {
	return slices.ContainsFunc(s.origins, func(o *origin) bool { return pattern.Match(o.tool, tool) })
}

// Facts returns what a [History] must remember of a successful call. result is
// the call's structured content, or else the JSON in its one text block.
func (s *Scope) Facts(tool string, result jsontext.Value) []string {
	if !s.Watches(tool) || !result.IsValid(jsontext.AllowInvalidUTF8(true)) || rawjson.TooDeep(result) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(result))
	decoder.UseNumber()
	var document any
	if decoder.Decode(&document) != nil {
		return nil
	}
	var facts []string
	for _, o := range s.origins {
		if pattern.Match(o.tool, tool) {
			facts = append(facts, o.facts(nil, o.query.Select(document))...)
		}
	}
	slices.Sort(facts)
	return slices.Compact(facts)
}

// facts appends the fact for each value. A list stands for its elements, and a null for nothing.
func (o *origin) facts(facts []string, values []any) []string {
	for _, value := range values {
		if len(facts) >= maxFacts {
			break
		}
		if list, ok := value.([]any); ok {
			facts = o.facts(facts, list)
		} else if encoded, err := json.Marshal(value); err == nil && value != nil {
			if fact, ok := o.fact(encoded); ok {
				facts = append(facts, fact)
			}
		}
	}
	return facts
}
