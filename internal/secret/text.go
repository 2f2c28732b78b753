// Package secret finds passwords, keys and tokens in text and under names, so that they stay out of records and messages.
package secret

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
)

// Mark stands in for a secret, and CutMark opens what stands in for a long value.
const (
	Mark    = "[redacted]"
	CutMark = "[cut: "
)

// Masked reports whether text holds what stands in for a secret or a long value.
func Masked(text string) bool {
	return strings.Contains(text, Mark) || strings.Contains(text, CutMark)
}

// Scrub replaces each secret in text: those known by shape, and those that the
// words before them announce, such as `--password x` and `SECRET=x`.
func Scrub(text string) string {
	return Blank(text, Find(text))
}

// Find returns where the secrets are that [Scrub] replaces.
func Find(text string) []Span {
	found := findShapes(nil, text)
	if isOneWord(text) {
		return found
	}
	return findAnnounced(found, text)
}

// isOneWord is true of most names and many values, and spares them the search for announced secrets.
func isOneWord(s string) bool {
	return skip(s, 0, func(c byte) bool { return isWord(c) || c == '.' || c == '/' }) == len(s)
}

// ScrubName is Scrub for identifiers, where auth:alice is not an assignment.
func ScrubName(name string) string {
	if len(name) <= minKeyLength && isOneWord(name) {
		return name
	}
	if skip(name, 0, func(c byte) bool { return c != ' ' && c != '=' }) < len(name) {
		return Scrub(name)
	}
	return Blank(name, findShapes(nil, name))
}

// Blank puts [Mark] in place of each span. They may overlap, and it sorts them.
func Blank(text string, secrets []Span) string {
	if len(secrets) == 0 {
		return text
	}
	slices.SortFunc(secrets, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	done := 0
	for _, s := range secrets {
		if s.Start >= done {
			out.WriteString(text[done:s.Start])
			out.WriteString(Mark)
		}
		done = max(done, s.End)
	}
	out.WriteString(text[done:])
	return out.String()
}

// findAnnounced appends the secrets that follow a name, a flag or a scheme.
func findAnnounced(found []Span, text string) []Span {
	shortFlag := false // whether the command so far is one whose -p takes a password
	for start := 0; start < len(text); {
		end := skip(text, start, isWord)
		if end == start {
			shortFlag = shortFlag && strings.IndexByte(";|&", text[start]) < 0
			start++
			continue
		}
		var secret Span
		switch word := text[start:end]; word {
		case "mysql", "mysqldump", "mysqladmin", "mariadb", "sshpass", "login":
			shortFlag = true
		case "Bearer", "bearer", "BEARER", "Basic", "basic":
			secret = afterScheme(text, word, end)
		case "-u", "--user", "--proxy-user":
			secret = passwordOfPair(text, skip(text, end, isFlagSeparator))
		default:
			if shortFlag && strings.HasPrefix(word, "-p") {
				secret, shortFlag = valueAt(text, skip(text, start+len("-p"), isFlagSeparator)), false
			}
		}
		if secret.End <= secret.Start {
			secret = afterName(text, start, end)
		}
		if secret.End > secret.Start {
			found = append(found, secret)
			end = max(end, secret.End)
		}
		start = end
	}
	return found
}

func isBlank(c byte) bool         { return c == ' ' || c == '\t' }
func isQuote(c byte) bool         { return c == '"' || c == '\'' }
func isFlagSeparator(c byte) bool { return isBlank(c) || c == '=' }

// IsFlag reports whether word is an option whose next word is a secret.
func IsFlag(word string) bool {
	return strings.HasPrefix(word, "-") && skip(word, 0, isWord) == len(word) && !strings.HasPrefix(word, "--no-") && IsName(word)
}

// afterName finds the value of `name=value`, `"name": "value"` or `--name value`.
func afterName(text string, start, end int) Span {
	name := text[start:end]
	at := skip(text, skip(text, end, func(c byte) bool { return isQuote(c) || c == '\\' || c == ']' }), isBlank)
	separator := separatorAt(text[at:])
	if separator == "" {
		if at > end && at < len(text) && text[at] != '-' && IsFlag(name) {
			return valueAt(text, skip(text, end, isBlank))
		}
		return Span{}
	}
	inQuery := start > 0 && (text[start-1] == '?' || text[start-1] == '&')
	if !IsName(name) && (!inQuery || !secretParameter(name)) {
		return Span{}
	}
	from := at + len(separator)
	if separator == "=" && at == end { // a shell or a query, where `NAME= next` sets nothing
		return valueAt(text, from)
	}
	from = skip(text, from, isBlank)
	value := valueAt(text, from)
	if value.Start != from { // quoted
		return value
	}
	lower := strings.ToLower(name)
	switch word := text[value.Start:value.End]; {
	case strings.HasSuffix(lower, "cookie"):
		return Span{from, skip(text, from, func(c byte) bool { return c >= ' ' && c != '"' && c != '\'' })}
	case slices.Contains([]string{"bearer", "basic", "token", "bot", "apikey", "dpop", "negotiate"}, strings.ToLower(word)):
		if credential := valueAt(text, skip(text, value.End, isBlank)); !plainWord(text[credential.Start:credential.End]) || lower == "authorization" {
			return credential
		}
		return Span{}
	case plainWord(name) && plainWord(strings.TrimRight(word, ".,:")) && !strings.HasPrefix(lower, "pass"):
		return Span{} // a sentence: "invalid token: expired"
	}
	return value
}

func separatorAt(s string) string {
	if s == "" || s[0] != '=' && s[0] != ':' && s[0] != '%' || strings.HasPrefix(s, "==") || strings.HasPrefix(s, "::") {
		return ""
	}
	for _, separator := range []string{":=", "=>", "=", ":", "%3D", "%3d"} {
		if strings.HasPrefix(s, separator) {
			return separator
		}
	}
	return ""
}

// secretParameter adds the names that mean a secret only in a URL's query.
func secretParameter(name string) bool {
	name = strings.ToLower(name)
	return name == "key" || name == "sig" || name == "code" || strings.HasSuffix(name, "signature")
}

// valueAt returns the inside of the quotes, or else the word, that starts at i.
// A variable or a substitution is no secret, and shows what a command would run.
func valueAt(text string, i int) Span {
	if strings.HasPrefix(text[i:], "$(") {
		return Span{}
	}
	value := Span{i, i}
	if open := skip(text, i, func(c byte) bool { return c == '\\' }); open < len(text) && isQuote(text[open]) {
		value = Span{open + 1, closingQuote(text, open+1, text[i:open+1])}
	} else {
		value.End = skip(text, i, func(c byte) bool { return c > ' ' && strings.IndexByte("&;|\"'`", c) < 0 })
	}
	if isExpansion(text[value.Start:value.End]) {
		return Span{}
	}
	return value
}

func closingQuote(text string, i int, quote string) int {
	for ; i < len(text) && !strings.HasPrefix(text[i:], quote); i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return min(i, len(text))
}

func isExpansion(s string) bool {
	return strings.HasPrefix(s, "$(") || strings.HasPrefix(s, "${") && strings.HasSuffix(s, "}") && skip(s, 2, isWord) == len(s)-1 ||
		len(s) > 1 && s[0] == '$' && skip(s, 1, func(c byte) bool { return isUpper(c) || c == '_' }) == len(s)
}

// plainWord reports whether s could be a word of a sentence.
func plainWord(s string) bool {
	return s != "" && len(s) < minKeyLength && isLetter(s[0]) && skip(s, 1, isLower) == len(s)
}

func afterScheme(text, scheme string, end int) Span {
	start := skip(text, end, isBlank)
	if strings.HasPrefix(text[end:], "%20") {
		start = end + len("%20")
	}
	if start == end {
		return Span{}
	}
	stop := skip(text, start, func(c byte) bool { return isWord(c) || strings.IndexByte(".~+/=", c) >= 0 })
	credential := strings.TrimRight(text[start:stop], ".")
	if plainWord(strings.TrimRight(credential, "=")) {
		return Span{}
	}
	if strings.EqualFold(scheme, "basic") {
		if pair, err := base64.StdEncoding.DecodeString(credential); err != nil || !slices.Contains(pair, ':') {
			return Span{}
		}
	}
	return Span{start, start + len(credential)}
}

// passwordOfPair finds the password of a user:password at i. 1000:1000 is a user and a group.
func passwordOfPair(text string, i int) Span {
	if !strings.Contains(text[i:min(len(text), i+maxUser)], ":") {
		return Span{}
	}
	pair := valueAt(text, i)
	user, password, ok := strings.Cut(text[pair.Start:pair.End], ":")
	if !ok || skip(user, 0, isDigit) == len(user) && skip(password, 0, isDigit) == len(password) || isExpansion(password) {
		return Span{}
	}
	return Span{pair.End - len(password), pair.End}
}
