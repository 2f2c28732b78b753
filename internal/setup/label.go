package setup

import (
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/unicode/norm"
)

// filler is what the names of programs, packages and hosts hold that tells no server from another.
const filler = " mcp server servers index main app cli src dist build bin lib cmd out run stdio api www node modules py js mjs cjs ts exe jar" +
	" npx bunx pnpm dlx yarn npm exec uvx uv pipx python python3 deno bun go java dotnet docker podman sh bash env c "

// label makes a name from the server's address, leaving out whatever may be secret.
func (s *Server) label() string {
	var candidates []string
	if u, err := url.Parse(s.URL); err == nil && u.Host != "" {
		if _, err := netip.ParseAddr(u.Hostname()); err != nil {
			labels := strings.Split(u.Hostname(), ".")
			candidates = labels[:max(1, len(labels)-1)]
		}
	}
	before := ""
	for _, word := range s.Command {
		if !strings.HasPrefix(word, "-") && before != "-e" && before != "-v" && maskWord(before, word) == word && !strings.ContainsAny(word, " =${") {
			word = filepath.ToSlash(word)
			base, _, _ := strings.Cut(strings.TrimPrefix(path.Base(word), "@"), "@")
			base, _, _ = strings.Cut(base, ":")
			candidates = append(candidates, base, path.Base(path.Dir(word)), path.Base(path.Dir(path.Dir(word))))
			if !strings.ContainsAny(base, ".-_") && strings.Contains(filler, " "+base+" ") && base != "mcp" {
				candidates = candidates[:len(candidates)-3] // A launcher's folder says nothing either.
			}
		}
		before = word
	}
	for _, candidate := range candidates {
		words := strings.FieldsFunc(slug(candidate), func(r rune) bool { return r == '-' || r == '_' })
		if words = slices.DeleteFunc(words, func(word string) bool { return strings.Contains(filler, " "+strings.ToLower(word)+" ") }); len(words) > 0 {
			return strings.ToLower(strings.Join(words, "-"))
		}
	}
	return "server"
}

// slug keeps ASCII letters, digits, _ and -, with one - for each run of anything else. Letters lose their accents.
func slug(text string) string {
	text = runes.Remove(runes.In(unicode.Mn)).String(norm.NFD.String(text))
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}), "-")
}

// unique returns base, or base with the lowest number after it that is not taken.
func unique(base string, taken func(string) bool) string {
	name := base
	for n := 2; taken(name); n++ {
		name = fmt.Sprint(base, n)
	}
	return name
}
