package console

import (
	"html"
	"net/url"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/terminal"
)

func FuzzVisible(f *testing.F) {
	for _, seed := range []string{"plain", "<script>&amp;\"'", "a\u202e\u200bb\n\t", "\xff<mark>", `\u202e`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		bare := strings.NewReplacer("<mark>", "", "</mark>", "", "\n", "").Replace(string(visible(text)))
		if strings.ContainsAny(bare, `<>"'`) || html.UnescapeString(bare) != terminal.Safe(text) {
			t.Errorf("%q shows as %q", text, visible(text))
		}
	})
}

func TestAnEscapeThatWasTypedIsNotMarked(t *testing.T) {
	if got := visible("\\u202e \u202e\u200b."); got != `\u202e <mark>\u202e\u200b</mark>.` {
		t.Errorf("got %s", got)
	}
}

func FuzzOwnPage(f *testing.F) {
	for _, seed := range []string{"/console/tasks?a=b", "//other.example/console/x", "/console/../mcp", "https://other.example/console/tasks", `/console/\other`, "/console/%2e%2e/x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		got := ownPage(address)
		if u, err := url.Parse(got); err != nil || u.Host != "" || !strings.HasPrefix(got, Path+"/") || strings.Contains(u.Path, "/../") {
			t.Errorf("%q leads to %q", address, got)
		}
	})
}

func TestArgumentsAreWholeAndExact(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	got := argumentsOf([]byte(`{"n":12345678901234567890.10,"text":"` + long + `","list":[1.0,"1"]}`))
	if len(got) != 3 || got[0].Lines[0] != "12345678901234567890.10" || got[1].Lines[0] != long || strings.Join(got[2].Lines, "") != `[  1.0,  "1"]` {
		t.Errorf("got %.200v", got)
	}
}
