package scope_test

import (
	"testing"

	"github.com/ambit-gate/ambit/scope"
)

func TestURLHosts(t *testing.T) {
	table{
		pass: []string{
			"https://site.test", "HTTPS://SITE.test.:443/a?b=c d#e", "https://site.test:/", "https://site.test?x=@other.test", "https://site.test/a b", "https://site.test/a/../b",
			"https://a.b.cdn.test/", "https://my_app.cdn.test", "https://xn--bcher-kva.test/", "https://BÜCHER.test", "https://site。test/", "http://dev.test:8080/", "http://[0::1]:9/",
			"http://10.0.0.1:80", "https://site.test/?q=100%",
		},
		fail: []string{
			"", "site.test", "//site.test", "https:site.test", "https:///site.test", "http://site.test", "https://site.test:8443", "https://site.test:99999", "https://www.site.test", "https://xsite.test",
			"https://site.test.other.test", "https://site.test..", "https://me@site.test", "https://@site.test", "https://site.test:443@other.test", `https://site.test\@other.test`,
			`https://other.test\.cdn.test`, "https://other.test#@site.test", "https://other.test?.cdn.test", "https://other.test%2f.cdn.test", "https://other.test／.cdn.test", "https://cdn.test",
			"https://.cdn.test", "https://xcdn.test", "https://sіte.test", " https://site.test", "https://site.test/\r\nHost: x", "https://site.test/a https://other.test", "http://dev.test", "http://[::2]:9",
			"http://0x0a.0.0.1", "http://010.0.0.1", "https://[site.test]", "javascript://site.test/%0aalert(1)", "file:///etc",
		},
	}.under(t, `{url: [Site.test, "*.cdn.test", bücher.test, "http://dev.test:8080", "http://[::1]:*", "http://10.0.0.1"]}`, scope.Call{})
}

func TestURLPaths(t *testing.T) {
	table{
		pass: []string{"https://s.test/docs", "https://s.test/docs/", "https://s.test/docs/a/../b", "https://s.test/d%6Fcs/a", "https://s.test/docs/a%2Fb", "https://s.test/docs/a?x=/../..", "https://s.test/one/"},
		fail: []string{
			"https://s.test/", "https://s.test/docs2", "https://s.test/DOCS/a", "https://s.test/docs/%2e%2E/x", "https://s.test/docs/..%2fx", "https://s.test/docs/%252e%252e/x", "https://s.test/docs/..;/x",
			"https://s.test/docs/..%5cx", "https://s.test/x//../docs/a", "https://s.test/docs%2fa", "https://s.test/x%2f../docs/a", "https://s.test/x?/docs/a", "https://s.test/one/two", "https://s.test/docs/.. ",
		},
	}.under(t, `{url: ["s.test/docs/**", s.test/one]}`, scope.Call{})
}

func TestLinks(t *testing.T) {
	table{
		pass: []string{
			"", "No links, e.g. this. Pay 10.50 by 9:30, and/or v1.2.3... Data: none.", "See https://docs.example.com.", "(https://docs.example.com/a_(b))", "[a](https://docs.example.com/a), then",
			"<https://docs.example.com>", "**https://docs.example.com**", "DOCS.EXAMPLE.COM/a, docs.example.com!", `<a href="https://docs.example.com/?a=1&amp;b=2">x</a>`, "Write to sam@corp.com.",
			"[docs.example.com](https://docs.example.com)", "[https://docs.example.com/a](https://docs.example.com/a)", "https://docs.example.com/other.com", "see report.pdf", "a // comment", "“https://docs.example.com”",
			"https://example.org/docs/a", "awww. that is nice",
		},
		fail: []string{
			"https://other.com", "other.com", "OTHER.COM", "HTTP://OTHER.COM", "see:other.com/a", "www.other.zzz", "other.test", "http://docs.example.com", "http://intranet/a", "http://2130706433", "10.0.0.1/a", "http://[::1]/",
			"ftp://docs.example.com", "![x](https://other.com/?d=1)", "[https://docs.example.com](https://other.com)", "[a](https://docs.example.com/a)[b](other.com)", "[a](//intranet/a)", "[a]( //intranet)", `<img src="//intranet/a">`,
			"https://docs.example.com,https://other.com", "https://docs.example.com/a,https://other.com", "https://docs.example.com.other.com", "docs.example.com.other.zzz", "docs.example.com-x.zzz", "https://docs.example.com@other.com",
			"https://docs.example.com)x@intranet", `https://docs.example.com\@other.com`, "docs.example.com@other.com", "a@other.com/x", "https:other.com", `https:\\intranet`, "other[.]com", "other (dot) com", "hxxps://other[.]com",
			"other。com", "ｏｔｈｅｒ．ｃｏｍ", "other.\u200bcom", "other&#46;com", `other\.com`, "пример.рф", "mailto:a@other.com", "[a](javascript:alert(1))", "data:text/html,x", "_other.com_", "`other.com`", "https://example.org/docs/../x",
			"https://example.org/docs/..", "https://example.org/docs/a)/../../x", "https://docs.example.com/a\nother.com",
		},
	}.under(t, `{links: [docs.example.com, "example.org/docs/**"]}`, scope.Call{})
}

func TestEmail(t *testing.T) {
	table{
		pass: []string{
			"a@corp.test", "A.b+c@Corp.TEST", " <a@corp.test> ", "Zoë <a@corp.test>, Boss@Other.test", "a@corp.test; b@corp.test", "team: a@corp.test, b@corp.test;", "o'neil@corp.test",
			"a@corp.test (Ann)", "=?koi8-r?b?4Q==?= <a@corp.test>", "a@x.branch.test", "a@xn--bcher-kva.test", "a@corp.test,",
		},
		fail: []string{
			"", "a", "corp.test", "@corp.test", "a@other.test", "a@sub.corp.test", "a@corp.test.other.test", "a@xcorp.test", "a@branch.test", "a@corp.test b@other.test", "a@corp.test; b@other.test",
			"team: a@corp.test, b@other.test;", "team:;", "a@corp.test\r\nBcc: b@other.test", "a@corp.test\n", "\"x\nBcc: b@other.test\" <a@corp.test>", "a@corp.test <b@other.test>", "b@other.test <a@corp.test>",
			`"b@other.test"@corp.test`, "b%other.test@corp.test", "other.test!b@corp.test", "b@other.test@corp.test", "<@other.test:a@corp.test>", "a@[10.0.0.1]", "a@cоrp.test", "=?utf-8?q?b=40other.test?=@corp.test",
			"b@other.test (a@corp.test)", "boss+x@other.test", "boſſ@other.test",
		},
	}.under(t, `{email: ["*@corp.test", boss@other.test, "*@*.branch.test", "*@bücher.test"]}`, scope.Call{})
}
