package learn

import (
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/rawjson"
)

// texts tells wording from what a call acts on.
func (d *draft) texts(name string, samples []sample) learned {
	t, kind := samples[0].call.tool, senseOf(name)
	isAddress := func(text string) bool { return isEmail(text) || isURL(text) }
	switch {
	case isProseName(name, t) && !all(samples, isAddress),
		kind == other && t.category != execute && all(samples, readsAsProse):
		return d.prose(t, samples)
	case kind != identifier && kind != file && !t.isDrastic() && all(samples, isDate):
		return d.dates(samples)
	case kind == code:
		return learned{rule: exactly(samples), why: "as recorded; a `command` or `pattern` rule can allow more"}
	}
	pinned := exactly(samples)
	if spelt := d.spellings(kind, samples); spelt != nil && passes(spelt, samples...) {
		pinned = spelt
	}
	return d.bind(name, samples, learned{rule: pinned})
}

// bind adds a from rule to pinned values, where they were taken from a tight field and the user did not name them.
func (d *draft) bind(name string, samples []sample, pinned learned) learned {
	if pinned.why = "as recorded"; all(samples, func(text string) bool { return names(d.Prompt, text) }) {
		pinned.why = "named in the prompt"
		return pinned
	}
	f := d.source(name, samples)
	if f == nil {
		return pinned
	}
	from := rule("from", append(rule("tool", rawjson.Quote(f.tool.name)), rule("path", rawjson.Quote(f.path))...).JSON())
	why := fmt.Sprintf("whatever that field holds in the task (it held %s)", phrase.Count(f.choices, "value"))
	if variesByRun(samples) {
		// Each run had its own, so none is right for the next.
		return learned{rule: from, why: why}
	}
	return learned{rule: anyOf(pinned.rule, from), why: "as recorded, or " + why}
}

func variesByRun(samples []sample) bool {
	first := map[string]bool{}
	for _, s := range samples {
		if s.call.run == samples[0].call.run {
			first[keyOf(s.value)] = true
		}
	}
	return slices.ContainsFunc(samples, func(s sample) bool { return !first[keyOf(s.value)] })
}

// spellings returns a rule that takes other ways to write the same values, or nil if there are none.
func (d *draft) spellings(kind sense, samples []sample) rawjson.Object {
	t := samples[0].call.tool
	noWildcard := func(text string) bool { return !strings.ContainsAny(text, `*?[]{}\%#`) }
	switch {
	case all(samples, isEmail) && all(samples, noWildcard):
		return rule("email", texts(distinct(samples, strings.ToLower)))
	case all(samples, isURL) && all(samples, noWildcard) && all(samples, hasPath):
		return rule("url", texts(distinct(samples, func(text string) string { return strings.TrimPrefix(text, "https://") })))
	case (kind == address || t.Action == "fetch" && kind != file) && all(samples, isSite):
		// To a url rule, no path means any path.
		return matching(samples, "", "/?", func(text string) string {
			if text = regexp.QuoteMeta(strings.TrimSuffix(text, "/")); !strings.Contains(text, "://") {
				return "(https?://)?" + text
			}
			return text
		})
	case kind == file && all(samples, noWildcard):
		return rule("path", texts(distinct(samples, strings.Clone)))
	case kind == place && all(samples, func(text string) bool { return strings.Contains(text, " ") }):
		// A place is described rather than named, so more may be said of it.
		return append(matching(samples, "(?i)(.*[ ,(])?", "([ ,.)].*)?", regexp.QuoteMeta), rule("links", texts(d.links))...)
	}
	return nil
}

var datePattern = pattern.Lazy("^" + anyDay + anyTime + "$")

const (
	anyDay  = `\d{4}-\d\d-\d\d`
	anyTime = `([T ][\d:.+Z-]{2,24})?`
)

// dates holds a date to its day if the user gave that. Any other follows from when the run was made.
func (d *draft) dates(samples []sample) learned {
	day := func(text string) string { return text[:len("2006-01-02")] }
	if all(samples, func(text string) bool { return strings.Contains(d.Prompt, day(text)) }) {
		return learned{rule: matching(samples, "", anyTime, day), why: "the day that the prompt names", incidental: true}
	}
	return learned{rule: rule("pattern", rawjson.Quote(anyDay+anyTime)), why: "any date", incidental: true}
}

// matching returns a pattern rule: one expression for each value, between two others.
func matching(samples []sample, before, after string, expression func(string) string) rawjson.Object {
	choices := distinct(samples, expression)
	choice := strings.Join(choices, "|")
	if len(choices) > 1 {
		choice = "(" + choice + ")"
	}
	return rule("pattern", rawjson.Quote(before+choice+after))
}

func isProseName(name string, t *tool) bool {
	// In a grant, the subject is whoever gets it. The text of a tool that runs things may be what it runs.
	if senseOf(name) != prose || t.category == grant {
		return false
	}
	words := wordsOf(name)
	return t.category != execute || !isCarrier(words[len(words)-1])
}

func isDate(text string) bool { return datePattern().MatchString(text) }

func isEmail(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text
}

func isURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Scheme != "" && u.Host != "" && !strings.Contains(text, " ")
}

func hasPath(text string) bool {
	u, err := url.Parse(text)
	return err == nil && strings.Trim(u.Path, "/.") != ""
}

// isSite also takes an address with no scheme.
func isSite(text string) bool { return len(sitesIn(text)) > 0 && !strings.Contains(text, " ") }

func all(samples []sample, is func(text string) bool) bool {
	return !slices.ContainsFunc(samples, func(s sample) bool {
		if s.value.Kind() == '0' {
			return !is(string(s.value))
		}
		return !is(s.text())
	})
}

func distinct(samples []sample, form func(text string) string) []string {
	forms := make([]string, len(samples))
	for i, s := range samples {
		forms[i] = form(s.text())
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}
