package console

import (
	"html/template"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/rawjson"
)

// visible returns text as HTML in which nothing hides: each control, invisible
// or direction-changing character is an escape, marked to tell it from text
// that only looks like one.
func visible(text string) template.HTML {
	if terminal.Safe(text) == text {
		return template.HTML(template.HTMLEscapeString(text))
	}
	var out strings.Builder
	marking := false
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		shown := terminal.Safe(text[:size])
		if hidden := shown != text[:size]; hidden && !marking {
			out.WriteString("<mark>")
			marking = true
		} else if !hidden && marking {
			out.WriteString("</mark>")
			marking = false
		}
		out.WriteString(template.HTMLEscapeString(shown))
		if text[0] == '\n' {
			out.WriteByte('\n')
		}
		text = text[size:]
	}
	if marking {
		out.WriteString("</mark>")
	}
	return template.HTML(out.String())
}

// An argument is one of a call's, ready to be read by a person.
type argument struct {
	Name string
	// Lines is a string's own text, or else indented JSON.
	Lines    []string
	IsString bool
}

// maxIndented keeps a long, deeply nested value from growing a hundredfold.
const maxIndented = 16 << 10

// argumentsOf leaves nothing out. Numbers keep their digits.
func argumentsOf(arguments jsontext.Value) []argument {
	members, err := rawjson.Parse(arguments)
	if err != nil && len(arguments) > 0 {
		return []argument{{Lines: []string{string(arguments)}}}
	}
	list := make([]argument, len(members))
	for i, m := range members {
		if text, ok := rawjson.Text(m.Value); ok {
			list[i] = argument{m.Name, []string{text}, true}
			continue
		}
		indented := m.Value.Clone()
		if len(indented) <= maxIndented {
			_ = indented.Indent(jsontext.WithIndent("  ")) // if it fails, the value stays as it came
		}
		list[i] = argument{m.Name, strings.Split(string(indented), "\n"), false}
	}
	return list
}

// outline writes a scope as YAML, which is how people write one: a line for each rule.
func outline(rules jsontext.Value) (lines []string) {
	const width = 48
	members, _ := rawjson.Parse(rules)
	for _, m := range members {
		value := m.Value.Clone()
		_ = value.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true), jsontext.PreserveRawStrings(true)) // it was just parsed
		if len(m.Name)+len(value) < width || len(m.Object()) == 0 {
			lines = append(lines, source.Scalar(m.Name)+": "+string(value))
			continue
		}
		lines = append(lines, source.Scalar(m.Name)+":")
		for _, line := range outline(m.Value) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// preview is the start of a call's arguments, on one line.
func preview(arguments jsontext.Value) string {
	const length = 120
	members, _ := rawjson.Parse(arguments)
	var parts []string
	for _, m := range members[:min(len(members), length/10)] {
		parts = append(parts, phrase.Clip(length, m.Name)+": "+phrase.Clip(length, string(m.Value)))
	}
	return phrase.Clip(length, strings.Join(parts, ", "))
}

// Times are in UTC, as in the audit log.
func stamp(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") }

// clock leaves the date out if it is today's.
func clock(t time.Time) string {
	if day := 24 * time.Hour; t.Truncate(day).Equal(time.Now().Truncate(day)) {
		return t.UTC().Format(time.TimeOnly)
	}
	return t.UTC().Format("2 Jan 15:04")
}

func period(d time.Duration) string { return phrase.Duration(d.Round(time.Microsecond)) }
