package scope_test

import (
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/scope"
)

func BenchmarkParseAndCheck(b *testing.B) {
	text := []byte(`{"allow":["READ"],"tools":{"pay":{"args":{"to":{"one_of":["a","b"]},"amount":{"max":100},"currency":"EUR"}}}}`)
	c := call(b, "pay", `{"to":"a","amount":42.5,"currency":"EUR"}`)
	for b.Loop() {
		s, _ := scope.Parse(text)
		if v, _ := s.Check(c, nil); v.Refusal != nil {
			b.Fatal(v.Refusal)
		}
	}
}

func BenchmarkRules(b *testing.B) {
	c := project(b)
	c.Name = "t"
	for _, bench := range []struct{ name, rule, value string }{
		{"path", `{path: "**", except: "**/.env*"}`, "src/a.go"},
		{"url", `{url: "a.test/docs/**"}`, "https://a.test/docs/a"},
		{"command", `{command: [cd, go test, tail], paths: "**"}`, "cd src && go test ./... 2>&1 | tail -5"},
		{"links-100KB", `{links: [a.test]}`, strings.Repeat(strings.Repeat("Plain words, and more. ", 40)+"See https://a.test/a or notes.txt. ", 105)},
	} {
		b.Run(bench.name, func(b *testing.B) {
			s, c := withRule(b, bench.rule), with(c, "x", bench.value)
			for b.Loop() {
				if v, _ := s.Check(c, nil); v.Refusal != nil {
					b.Fatal(v.Refusal)
				}
			}
		})
	}
}

func BenchmarkGuard(b *testing.B) {
	g, c := guarded(b)
	code := strings.Repeat("import { a } from \"./a\"; // 100% of b\n", 2700)
	for _, bench := range []struct{ name, key, value string }{
		{"path", "path", "src/a.go"},
		{"command", "command", "go test ./... | tail -5"},
		{"content-100KB", "content", code},
		{"other-100KB", "data", code},
	} {
		b.Run(bench.name, func(b *testing.B) {
			c := with(c, bench.key, bench.value)
			for b.Loop() {
				if r := g.Check(c); r != nil {
					b.Fatal(r)
				}
			}
		})
	}
}
