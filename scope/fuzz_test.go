package scope_test

import (
	"bytes"
	"math/big"
	"net/mail"
	"net/url"
	"path"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

func FuzzScope(f *testing.F) {
	f.Add(`{"allow":["READ"],"protect":["**/.env"],"args":{"a":{"total":5}}}`, `{"a":[1,2],"command":"ls"}`)
	f.Add(`{"tools":{"t*":{"args":{"a":{"any_of":[{"fields":{"b":{"pattern":"x+"}}},{"url":"a.test"}]}},"ask":{"a":{"total":1}}}}}`, `{"a":{"b":"x"}}`)
	f.Add(`{"tools":{"t":{"max_calls":1,"args":{"a":{"from":{"tool":"t","path":"$..a"}},"b":{"command":"ls","paths":"**"}}}}}`, `{"a":1,"b":"ls"}`)
	f.Fuzz(func(t *testing.T, text, args string) {
		s, err := scope.Parse([]byte(text))
		object, argsErr := rawjson.Parse([]byte(args))
		if err != nil || argsErr != nil {
			return
		}
		encoded, _ := s.MarshalJSON()
		again, err := scope.Parse(encoded)
		if err != nil {
			t.Fatalf("%s does not read back: %v", encoded, err)
		}
		c, k := &scope.Call{Name: "t", Category: "READ", Args: object}, &task{facts: s.Facts("t", []byte(args))}
		first, _ := s.Check(c, k)
		second, _ := again.Check(c, k)
		if passes := first.Refusal == nil; passes != (second.Refusal == nil) || passes && !s.Lists(c) {
			t.Fatalf("got %+v, then %+v; listed is %v", first, second, s.Lists(c))
		}
	})
}

// fuzzText checks that whatever passes a rule is also safe by a simpler measure.
func fuzzText(f *testing.F, rule string, safe func(string) bool, seeds ...string) {
	s := withRule(f, rule)
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := with(scope.Call{Name: "t"}, "x", text)
		if text, _ = c.Args.Text("x"); refusal(t, s, c) == nil && !safe(text) {
			t.Fatalf("%q passes", text)
		}
	})
}

func FuzzPath(f *testing.F) {
	fuzzText(f, `{path: "/w/**", except: "**/.env"}`, func(text string) bool {
		return strings.HasPrefix(strings.ToLower(text), "file:") || strings.HasPrefix(path.Clean(text)+"/", "/w/") && path.Base(path.Clean(text)) != ".env"
	}, "/w/a/../b", "file:///w/%2e", `/w/a\b`)
}

func FuzzURL(f *testing.F) {
	fuzzText(f, `{url: "a.test/d/**"}`, func(text string) bool {
		u, err := url.Parse(text[:strings.IndexAny(text+"#", "?#")])
		return err == nil && u.Scheme == "https" && u.User == nil && strings.HasPrefix(path.Clean(u.Path)+"/", "/d/")
	}, "https://a.test:443/d/a/../b?c#d", "https://a.test/d/%2f")
}

func FuzzLinks(f *testing.F) {
	fuzzText(f, `{links: [a.test]}`, func(text string) bool { return !strings.Contains(text, "https://b.test") },
		"see [a](https://a.test/x), a.test or me@a.test", "https://a.test/)https://b.test", "=//a.test url(//a.test)")
}

func FuzzEmail(f *testing.F) {
	fuzzText(f, `{email: "*@a.test"}`, func(text string) bool {
		list, _ := mail.ParseAddressList(text)
		for _, a := range list {
			if strings.Count(a.Address, "@") != 1 || strings.HasSuffix(a.Address, "b.test") {
				return false
			}
		}
		return !strings.ContainsAny(text, "\r\n")
	}, `"x, y" <x@a.test>; z@a.test`, "g: x@a.test, y@b.test;")
}

func FuzzCommand(f *testing.F) {
	fuzzText(f, `{command: [ls, cd, env, sh, find, xargs], env: [A], writes: "/w/**"}`, func(text string) bool {
		file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
		if err != nil {
			return false
		}
		for node := range syntax.Preorder(file) {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "make" {
				return false
			}
		}
		return true
	}, "A=1 ls {a,b} | xargs -n1 ls > /w/f", "cd /w && sh -c 'ls' <<E\nx\nE", `find . -exec env ls {} \; $'\x41' $((1+1)) ${a:-b}`, "export A=1; [[ -f a ]]", "ls <(make) ${a[$(make)]}", "ls&&<<E&\nx")
}

func FuzzGuard(f *testing.F) {
	g := scope.NewGuard([]string{"/state"}, []string{"/w/ambit.yaml"})
	f.Add("cp -t . a; find . -name x -delete; sudo -u a git -C b mv c d")
	f.Add(`find -H . ! \( -name '[a' -o -type l \) -exec git -C a rm 'b\*' {} + , -printf; grep -A1 -- x; make -Ca -o=b`)
	f.Add("f() { for a in $(echo b); do cat <<E\n$a\nE\ndone; }")
	f.Fuzz(func(t *testing.T, text string) {
		if g.Check(with(scope.Call{Name: "t", Category: "EXECUTE", Cwd: "/w"}, "command", "ambit revoke\n"+text)) == nil {
			t.Fatalf("%q hides the command before it", text)
		}
	})
}

func FuzzNumber(f *testing.F) {
	s := withRule(f, "{min: -1, max: 100}")
	for _, seed := range []string{"100.0", "1e2", "1e999999999", "-1.0000000000000000000001"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		args, err := rawjson.Parse(bytes.Join([][]byte{[]byte(`{"x":`), value, []byte("}")}, nil))
		if err != nil || args.Get("x").Kind() != '0' || refusal(t, s, &scope.Call{Name: "t", Args: args}) != nil {
			return
		}
		n, ok := new(big.Rat).SetString(string(args.Get("x")))
		if !ok || n.Cmp(big.NewRat(-1, 1)) < 0 || n.Cmp(big.NewRat(100, 1)) > 0 {
			t.Fatalf("%s passes", value)
		}
	})
}
