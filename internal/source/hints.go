package source

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const commentHint = "a comment starts with #, not //"

// explainSyntax rewords the parser's error. It never quotes the line, which may
// hold a secret.
func explainSyntax(err error, data []byte) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	}
	if load.Mark.Line == 0 { // a forbidden character, known by its offset alone
		return errorAt(1+bytes.Count(data[:min(load.Mark.Index, len(data))], []byte("\n")), "%s", load.Message)
	}
	lines := bytes.Split(data, []byte("\n"))
	at := min(load.Mark.Line, len(lines))
	message := load.Message
	if start := load.ContextMark.Line; start != 0 && start != at {
		message += fmt.Sprintf(" (%s that starts on line %d)", load.ContextMsg, start)
	}
	line := bytes.TrimLeft(lines[at-1], " ")
	for number := max(at-1, 1); number <= at; number++ { // the parser notices one a line late
		if bytes.Contains(lines[number-1], []byte("\u00a0")) {
			message += fmt.Sprintf("; line %d has a no-break space, which YAML does not take for a space", number)
		}
	}
	switch {
	case bytes.HasPrefix(line, []byte("```")):
		message += "; remove the Markdown fence"
	case bytes.HasPrefix(line, []byte("//")):
		message += "; " + commentHint
	case strings.Contains(load.ContextMsg, "alias") || strings.Contains(message, "unknown anchor"):
		message = `an unquoted * starts an alias, and no anchor has this name; quote a pattern, as in "*"`
	case bytes.Contains(line, []byte("${")) && strings.Contains(load.ContextMsg, "flow"):
		message += `; inside [ ] or { }, quote a value that holds a variable, as in "${NAME}"`
	case bytes.HasPrefix(line, []byte("\t")):
		message += "; indent with spaces, not tabs"
	case strings.Contains(message, "escape") || strings.Contains(message, "hexadecimal"):
		message += "; put text that holds a backslash in single quotes"
	case strings.Contains(message, "no-break space"):
	case strings.Contains(load.ContextMsg, "simple key"):
		return errorAt(load.ContextMark.Line, `a key needs a colon and a space after it, as in "key: value"`)
	case strings.Contains(load.ContextMsg, "block"):
		message += "; check how this line is indented"
	case strings.Contains(message, "mapping values"):
		message += `; check how this line is indented, and quote a value that holds ": "`
	}
	return errorAt(at, "%s", message)
}

// checkUnquoted refuses the marks of text pasted from a web page or from JSON
// with comments. YAML would make them part of a name, which then matches nothing.
func checkUnquoted(y *yaml.Node) error {
	if y.Style != 0 || y.Value == "" {
		return nil
	}
	first, _ := utf8.DecodeRuneInString(y.Value)
	last, _ := utf8.DecodeLastRuneInString(y.Value)
	for _, r := range []rune{first, last} {
		if unicode.In(r, unicode.Zs, unicode.Cf) {
			return errorAt(y.Line, "a name or value has the invisible character %U at one end; remove it, or quote the text", r)
		}
	}
	switch {
	case strings.Contains(y.Value, ":\u00a0"):
		return errorAt(y.Line, "a no-break space follows a colon; type an ordinary space")
	case strings.ContainsRune("“‘„", first) && strings.ContainsRune("”’“", last):
		return errorAt(y.Line, `curly quotes do not quote; type straight ones (")`)
	case strings.HasPrefix(y.Value, "// "):
		return errorAt(y.Line, commentHint)
	}
	return nil
}
