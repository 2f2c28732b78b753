package learn

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ambit-gate/ambit/internal/phrase"
)

// A sense is what an argument or a field holds, as far as its name tells.
type sense int

const (
	other sense = iota
	identifier
	prose
	code
	place
	address
	file
	// A sum is spent, and a bound only limits one call.
	sum
	bound
	// An author marks a record that someone wrote, sent or shared.
	author
)

// senseOf reads a name's last word: message is prose, and message_id is not.
func senseOf(name string) sense {
	words := wordsOf(name)
	if len(words) == 0 {
		return other
	}
	// sql_text and connection_string are no wording.
	if n := len(words); n > 1 && isCarrier(words[n-1]) && (senseOf(words[n-2]) == code || words[n-2] == "connection") {
		return code
	}
	switch words[len(words)-1] {
	case "id", "uuid", "number":
		return identifier
	case "body", "caption", "comment", "content", "description", "explanation", "markdown", "memo", "message",
		"note", "prompt", "reason", "string", "subject", "summary", "text", "title":
		return prose
	case "arg", "argv", "cmd", "code", "command", "expression", "filter", "query", "script", "sql", "statement":
		return code
	case "city", "location", "place", "town", "venue":
		return place
	case "href", "link", "uri", "url", "website":
		return address
	case "dir", "directory", "filepath", "folder", "path":
		return file
	case "amount", "cent", "cost", "price", "qty", "quantity", "total":
		return sum
	case "count", "depth", "duration", "limit", "timeout":
		return bound
	case "attendee", "author", "by", "creator", "from", "organizer", "owner", "participant", "reporter", "sender":
		return author
	}
	return other
}

// isCarrier reports whether a word says only that a value is text, and not what kind.
func isCarrier(word string) bool {
	return word == "body" || word == "content" || word == "string" || word == "text"
}

// wordsOf is [phrase.Words] without plurals.
func wordsOf(name string) []string {
	words := phrase.Words(name)
	for i, word := range words {
		words[i] = strings.TrimSuffix(word, "s")
	}
	return words
}

func shareAWord(a, b string) bool {
	words := wordsOf(a)
	return slices.ContainsFunc(wordsOf(b), func(word string) bool { return slices.Contains(words, word) })
}

// readsAsProse reports whether text is a sentence or more, whatever it is called.
func readsAsProse(text string) bool {
	const minWords = 8
	all, plain := 0, 0
	for word := range strings.FieldsSeq(text) {
		all++
		if !strings.ContainsFunc(strings.Trim(word, `.,:;!?"()`), func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' }) {
			plain++
		}
	}
	return plain >= minWords && plain*5 >= all*4
}

// names reports whether text holds value as a whole word or phrase, in any letter case.
func names(text, value string) bool {
	text, value = strings.ToLower(text), strings.ToLower(value)
	joined := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for at := 0; value != ""; at++ {
		i := strings.Index(text[at:], value)
		if i < 0 {
			break
		}
		at += i
		before, after := text[:at], text[at+len(value):]
		if strings.TrimRightFunc(before, joined) == before && strings.TrimLeftFunc(after, joined) == after {
			return true
		}
	}
	return false
}
