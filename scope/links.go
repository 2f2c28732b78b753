package scope

import (
	"html"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"mvdan.cc/xurls/v2"

	"github.com/ambit-gate/ambit/internal/pattern"
)

type linksRule []urlPattern

var (
	// linkStart finds where a browser would begin a URL: at a scheme, or at two slashes in markup.
	linkStart = pattern.Lazy(`(?i)[a-z][a-z0-9+]*:/[/\\]|(?:https?|ftp|wss?):[^\s*]|\b(?:javascript|vbscript):[^\s*]|\bdata:[a-z]*[/,;]` +
		`|(?:\]\(<?|\]:|=["']?|url\(["']?)[/\\]{2}[^\s/\\]`)
	// markupGap finds the spaces that markup allows before a link's address.
	markupGap = pattern.Lazy(`(?i)(\]\(|\]:|href=|src=)\s+`)
	defanged  = pattern.Lazy(`(?i) ?[\[({] ?(?:\.|dot) ?[\])}] ?`)
	// emphasis finds the underscores around a word, which would hide where a domain ends.
	emphasis = pattern.Lazy(`\b_+|_+\b`)
	// webName finds what renderers link whatever its top-level domain.
	webName  = pattern.Lazy(`(?i)\bwww\.[\pL\d]`)
	bareLink = sync.OnceValue(xurls.Relaxed)
	refang   = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("[:]", ":", "[://]", "://", "[/]", "/", "hxxp", "http", "hXXp", "http", `\.`, ".", `\:`, ":", "。", ".", "%2e", ".", "%2E", ".")
	})
)

func (linksRule) possible() bool { return true }

// refuse reads the text as it stands, and as it would be once rendered or put back together by a reader.
func (r linksRule) refuse(text string, _ *judge) string {
	for _, reading := range slices.Compact([]string{text, undisguised(text)}) {
		if strings.Contains(reading, "//") || strings.Contains(reading, `\`) {
			reading = markupGap().ReplaceAllString(reading, "$1")
		}
		for word := range strings.FieldsSeq(reading) {
			// Most words cannot hold a link, and the expressions are slow.
			if mayLink(word) && !r.allowsWord(word) {
				return "holds a link that is not among those allowed (" + listed(r) + ")"
			}
		}
	}
	return ""
}

func mayLink(word string) bool {
	return strings.ContainsAny(strings.TrimRight(word, ".,:;!?"), `.:\`) || strings.Contains(word, "//")
}

func undisguised(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, norm.NFKC.String(html.UnescapeString(text)))
	if lower := strings.ToLower(text); strings.ContainsAny(text, "[({") && (strings.Contains(text, ".") || strings.Contains(lower, "dot")) {
		text = defanged().ReplaceAllString(text, ".")
	}
	return refang().Replace(text)
}

// allowsWord judges the links in a run of text with no spaces.
func (r linksRule) allowsWord(word string) bool {
	starts := linkStart().FindAllStringIndex(word, -1)
	if len(starts) == 0 {
		return r.allowsBare(word, true)
	}
	if !r.allowsBare(word[:starts[0][0]], false) {
		return false
	}
	for i, start := range starts {
		piece := word[start[0]:]
		if i+1 < len(starts) {
			piece = word[start[0]:starts[i+1][0]]
		}
		if slashes := strings.IndexAny(piece, `/\`); !unicode.IsLetter(rune(piece[0])) || strings.HasPrefix(strings.ToLower(piece), "url(") {
			piece = "https:" + piece[slashes:]
		}
		link, rest := cutLink(piece)
		// To some renderers, all before an @ is a user name, whatever it holds.
		if authority, _, _ := strings.Cut(rest, "/"); strings.Count(link, "/") == 2 && strings.Contains(authority, "@") {
			return false
		}
		if urlRule(r).refuse(link, nil) != "" || !r.allowsBare(rest, false) {
			return false
		}
	}
	return true
}

// cutLink ends a URL where markup or a sentence would.
func cutLink(text string) (link, rest string) {
	end, open := len(text), 0
	for i, c := range text {
		switch c {
		case '(', '[':
			open++
		case ')', ']':
			open--
		}
		if open < 0 || strings.ContainsRune("<>\"`|，。、；）」", c) {
			end = i
			break
		}
	}
	// What follows may still be part of the path to a renderer, and lead back out of it.
	if hasParent(unescaped(slashed(text[end:]))) {
		end = len(text)
	}
	link = strings.TrimRightFunc(text[:end], func(c rune) bool {
		return strings.ContainsRune(".,:;!?'*_~([}", c) || c > unicode.MaxASCII && unicode.IsPunct(c)
	})
	if strings.HasSuffix(link, "/") && strings.HasPrefix(text[len(link):], "..") && !strings.HasPrefix(text[len(link):], "...") {
		link += ".."
	}
	return link, text[end:]
}

// allowsBare judges the links that have no scheme. An email address is not one, where mail is set.
func (r linksRule) allowsBare(text string, mail bool) bool {
	if !strings.ContainsAny(text, ".:") {
		return true
	}
	if strings.Contains(text, "_") {
		text = emphasis().ReplaceAllString(text, " ")
	}
	unread := 0
	for _, span := range bareLink().FindAllStringIndex(text, -1) {
		link, after := text[span[0]:span[1]], text[span[1]:]
		if webName().MatchString(text[unread:span[0]]) {
			return false
		}
		unread = span[1]
		if name, _, ok := strings.Cut(link, "@"); ok && !strings.ContainsAny(name, "/:") {
			posing := strings.HasPrefix(name, "www.") || r.allowsDomain(name)
			if mail && !posing && strings.IndexAny(strings.TrimRight(after, ":?"), "/:?") != 0 {
				continue
			}
			return false
		}
		// The expression stops at a known top-level domain. A longer name is another host.
		if rest := strings.TrimLeft(after, ".-_@"); rest != after && rest != "" && unicode.IsLetter(rune(rest[0])) && !strings.Contains(link, "/") {
			return false
		}
		if !r.allowsDomain(link) {
			return false
		}
	}
	return !webName().MatchString(text[unread:])
}

func (r linksRule) allowsDomain(link string) bool {
	return urlRule(r).refuse("https://"+link, nil) == "" || urlRule(r).refuse("http://"+link, nil) == ""
}
