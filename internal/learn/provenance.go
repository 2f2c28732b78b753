package learn

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	maxResultDepth = 8
	// maxChoices is the most values that a field may have held in one run, and still bind an argument.
	maxChoices = 100
	// minTelling is the length under which two values may be equal by chance.
	minTelling = 4
)

// A run remembers where in its results each value was.
type run struct {
	seen    map[string][]sighting
	choices map[*field]int
	records map[recordKey]rawjson.Object
	last    *audit.Entry
}

func newRun() *run {
	return &run{seen: map[string][]sighting{}, choices: map[*field]int{}, records: map[recordKey]rawjson.Object{}}
}

// A sighting is the first time that a field held a value.
type sighting struct {
	field *field
	place int
}

type fieldKey struct {
	tool *tool
	path string
}

// A field is one JSONPath in one tool's results.
type field struct {
	fieldKey
	name string
	// loose marks one that others can fill: free text, part of what someone
	// wrote or sent, or an echo of the call's own arguments.
	loose   bool
	choices int
}

type recordKey struct{ upstream, target, id string }

// index notes every value in a result.
func (l *Learner) index(c *call, result jsontext.Value) {
	sent := map[string]bool{}
	rawjson.EachLeaf(c.Arguments.JSON(), func(v jsontext.Value) { sent[keyOf(v)] = true })

	var walk func(v jsontext.Value, path, name string, loose bool, depth int)
	walk = func(v jsontext.Value, path, name string, loose bool, depth int) {
		switch kind := v.Kind(); {
		case depth > maxResultDepth:
		case kind == '[':
			elements, _ := rawjson.Elements(v)
			for _, element := range elements {
				walk(element, path+"[*]", name, loose, depth+1)
			}
		case kind == '{':
			record, _ := rawjson.Parse(v)
			c.run.remember(c.tool, record)
			// What a task makes is its own, whoever is named in it.
			loose = loose || c.tool.Action != "create" && slices.ContainsFunc(record, func(m rawjson.Member) bool { return senseOf(m.Name) == author })
			for _, m := range record {
				walk(m.Value, path+segment(m.Name), m.Name, loose || senseOf(m.Name) == prose || isHidden(m.Name, true), depth+1)
			}
		case kind == '"' || kind == '0':
			text, _ := rawjson.Text(v)
			key := keyOf(v)
			f := l.fieldAt(fieldKey{c.tool, path}, name)
			f.loose = f.loose || loose || depth == 0 || sent[key] && !isLookup(c.tool, name) || readsAsProse(text)
			if !sent[key] {
				c.run.see(key, f, c.place)
			}
		}
	}
	walk(result, "$", "", false, 0)
}

// isLookup reports whether a field that repeats an argument only shows what a search matched.
func isLookup(t *tool, field string) bool { return t.category == read && senseOf(field) != code }

func (l *Learner) fieldAt(key fieldKey, name string) *field {
	if l.fields[key] == nil {
		l.fields[key] = &field{fieldKey: key, name: name}
	}
	return l.fields[key]
}

func (r *run) see(key string, f *field, place int) {
	const maxSightings = 16
	seen := r.seen[key]
	if slices.ContainsFunc(seen, func(s sighting) bool { return s.field == f }) {
		return
	}
	r.choices[f]++
	f.choices = max(f.choices, r.choices[f])
	if len(seen) < maxSightings && !f.loose {
		r.seen[key] = append(seen, sighting{f, place})
	}
}

func (r *run) remember(t *tool, record rawjson.Object) {
	for _, m := range record {
		if t.category == read && slices.Equal(wordsOf(m.Name), []string{"id"}) {
			r.records[recordKey{t.upstream, t.Target, keyOf(m.Value)}] = record
		}
	}
}

// recordUpdatedBy returns the record that an update names by its only id.
func (r *run) recordUpdatedBy(c *call) rawjson.Object {
	ids := slices.DeleteFunc(slices.Clone(c.Arguments), func(m rawjson.Member) bool { return senseOf(m.Name) != identifier })
	if c.tool.Action != "update" || len(ids) != 1 {
		return nil
	}
	return r.records[recordKey{c.tool.upstream, c.tool.Target, keyOf(ids[0].Value)}]
}

// source returns the narrowest field that had held each of the values before it was used, if one is tight.
func (d *draft) source(name string, samples []sample) *field {
	var candidates []*field
	for i, s := range samples {
		var earlier []*field
		for _, seen := range s.call.run.seen[keyOf(s.value)] {
			byChance := (s.value.Kind() == '0' || len(s.text()) < minTelling) && !shareAWord(name, seen.field.name)
			if seen.place < s.call.place && !byChance && (i == 0 || slices.Contains(candidates, seen.field)) {
				earlier = append(earlier, seen.field)
			}
		}
		candidates = earlier
	}
	candidates = slices.DeleteFunc(candidates, func(f *field) bool { return !d.isTight(f, samples[0].call.tool) })
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, func(a, b *field) int { return a.choices - b.choices })
}

// isTight reports whether neither an outsider nor the task itself can choose what a field holds.
func (d *draft) isTight(f *field, user *tool) bool {
	from := f.tool
	switch {
	case f.loose || f.choices > maxChoices:
		return false
	case from.Action == "create":
		// The server chooses the id of a new thing. The rest is the caller's.
		return senseOf(f.name) == identifier
	case from.category != read:
		return false
	case user.isDrastic():
		// Being on a list is not enough.
		return false
	}
	return !slices.ContainsFunc(d.tools, func(t *tool) bool {
		adds := t.Action == "create" || t.Action == "update" && senseOf(f.name) != identifier
		return t.upstream == from.upstream && (t.category == execute || adds && t.Target == from.Target)
	})
}

var plainMember = pattern.Lazy(`^[A-Za-z]\w*$`)

// segment is the JSONPath segment for a member.
func segment(name string) string {
	if plainMember().MatchString(name) {
		return "." + name
	}
	return "[" + string(rawjson.Quote(name)) + "]"
}

// keyOf is the same for equal values. It is empty for one that no rule can hold.
func keyOf(v jsontext.Value) string {
	if key, ok := exact.Key(v); ok {
		return key
	}
	return ""
}
