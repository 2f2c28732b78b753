package secret

import (
	"math/bits"
	"strings"
	"sync"
)

// A Span is where a secret lies in a text. The zero one is none.
type Span struct{ Start, End int }

// A shape is a kind of secret that is known by how it starts.
type shape struct {
	prefix string
	// find is given the whole text, and where the prefix starts and ends in it. If
	// it reads far and finds nothing, it returns the empty span where it stopped, and
	// is not asked again before there. That keeps the search linear on any text.
	find func(text string, start, end int) Span
}

type shapeIndex struct {
	shapes []shape
	// first and second have bit i set for the first two bytes of shapes[i].
	first, second [256]uint64
}

var knownShapes = sync.OnceValue(func() *shapeIndex {
	index := &shapeIndex{shapes: []shape{
		{"eyJ", findJWT}, {"-----BEGIN ", findPEM}, {"://", findUserinfo},
		{"hooks.slack.com/services/", findWebhookPath}, {"discord.com/api/webhooks/", findWebhookPath},
	}}
	for _, prefix := range strings.Fields(`ambit_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- xoxb- xoxp- xoxa- xoxr-
		xoxs- xoxe- xapp- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ sk-ant- sk-proj- AIza ya29. GOCSPX- dop_v1_ shpat_
		lin_api_ dckr_pat_ pypi-AgE AGE-SECRET-KEY-`) {
		index.shapes = append(index.shapes, shape{prefix, findKey})
	}
	// These also occur inside words, as in "task-" and "EURASIA".
	for _, prefix := range strings.Fields(`sk- AKIA ASIA hf_ npm_ gsk_ xai- ntn_ SG. hvs. tskey-`) {
		index.shapes = append(index.shapes, shape{prefix, findKeyAtWordStart})
	}
	for i, s := range index.shapes {
		index.first[s.prefix[0]] |= 1 << i
		index.second[s.prefix[1]] |= 1 << i
	}
	return index
})

// findShapes appends the secrets in text that show what they are.
func findShapes(found []Span, text string) []Span {
	index := knownShapes()
	var clearUntil [64]int32
	for i := 0; i+1 < len(text); i++ {
		for set := index.first[text[i]] & index.second[text[i+1]]; set != 0; set &= set - 1 {
			n := bits.TrailingZeros64(set)
			s := &index.shapes[n]
			if i < int(clearUntil[n]) || !strings.HasPrefix(text[i:], s.prefix) {
				continue
			}
			secret := s.find(text, i, i+len(s.prefix))
			if clearUntil[n] = int32(secret.End); secret.End > secret.Start {
				found = append(found, secret)
			}
		}
	}
	return found
}

// skip returns the first index from i on whose byte is not in the class.
func skip(text string, i int, class func(byte) bool) int {
	for i < len(text) && class(text[i]) {
		i++
	}
	return i
}

// endOfDotted skips words joined by dots, each with any base64 padding.
func endOfDotted(text string, i int) int {
	for {
		i = skip(text, skip(text, i, isWord), func(c byte) bool { return c == '=' })
		next := skip(text, i, func(c byte) bool { return c == '.' })
		if next == i || next == len(text) || !isWord(text[next]) {
			return i
		}
		i = next
	}
}

const (
	minKeyLength = 16
	// maxUser is how far ahead the end of a user name is looked for.
	maxUser = 128
)

func findKey(text string, start, end int) Span {
	stop := endOfDotted(text, end)
	if stop-end < minKeyLength || readsAsWords(text[end:stop]) {
		return Span{stop, stop}
	}
	return Span{start, stop}
}

func findKeyAtWordStart(text string, start, end int) Span {
	escaped := start > 1 && text[start-2] == '\\' || start > 2 && text[start-3] == '%'
	if start > 0 && isLetter(text[start-1]) && !escaped {
		return Span{}
	}
	return findKey(text, start, end)
}

// readsAsWords tells a name such as npm_config_cache_folder from a key.
func readsAsWords(s string) bool {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune("_-.=", r) }) {
		if len(word) >= minKeyLength || skip(word, 0, isLower) < len(word) {
			return false
		}
	}
	return true
}

func findJWT(text string, start, end int) Span {
	stop := endOfDotted(text, end)
	if stop-end < minKeyLength || !strings.Contains(text[end:stop], ".") {
		return Span{stop, stop}
	}
	return Span{start, stop}
}

// findPEM takes only what can be a key's body, so that a stray header cannot
// hide the rest of a command from the log.
func findPEM(text string, _, end int) Span {
	label, _, ok := strings.Cut(text[end:], "-----")
	if !ok || len(label) > 64 || strings.Contains(label, "PUBLIC") || strings.Contains(label, "CERTIFICATE") {
		return Span{}
	}
	start := end + len(label) + len("-----")
	stop := skip(text, start, func(c byte) bool { return isWord(c) || strings.IndexByte("+/=:,.\\ \t\r\n", c) >= 0 })
	body, _, _ := strings.Cut(text[start:stop], "-----END")
	return Span{start, start + len(body)}
}

func findUserinfo(text string, _, start int) Span {
	inURL := func(c byte) bool { return c > ' ' && c != '"' }
	url := text[start:]
	authority := url[:skip(url, 0, func(c byte) bool { return inURL(c) && c != '/' && c != '?' && c != '#' })]
	colon, at := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if at < 0 && colon >= 0 && authority[0] != '[' && skip(authority, colon+1, isDigit) < len(authority) {
		// Not a port, so perhaps a password with an unescaped slash.
		at = strings.IndexByte(url[:skip(url[:min(len(url), maxUser)], 0, inURL)], '@')
	}
	user := at
	if 0 <= colon && colon < at {
		user = colon
	}
	switch {
	case at < 0:
		return Span{}
	case user >= minKeyLength && !strings.ContainsAny(url[:user], ".@"):
		return Span{start, start + at} // a token in place of the user
	case user < at:
		return Span{start + user + 1, start + at}
	}
	return Span{} // git@host, or a look-alike host that an auditor needs to see
}

func findWebhookPath(text string, _, end int) Span {
	return Span{end, skip(text, end, func(c byte) bool { return isWord(c) || c == '/' })}
}
