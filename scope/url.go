package scope

import (
	"errors"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/net/idna"

	"github.com/ambit-gate/ambit/internal/pattern"
)

const maxHostLength = 1024 // before it is normalized

// A hostPattern is a normalized host, "*." and one, or "*".
type hostPattern string

func parseHostPattern(text string) (hostPattern, error) {
	if text == "*" {
		return "*", nil
	}
	name, subdomains := strings.CutPrefix(text, "*.")
	host, ok := normalHost(name)
	if !ok {
		return "", errors.New(`expected a host, or "*." before one`)
	}
	if subdomains {
		host = "*." + host
	}
	return hostPattern(host), nil
}

func (p hostPattern) matches(host string) bool {
	if suffix, wild := strings.CutPrefix(string(p), "*"); wild {
		_, err := netip.ParseAddr(host)
		return suffix == "" || strings.HasSuffix(host, suffix) && err != nil
	}
	return host == string(p)
}

// normalHost returns a name in lower-case ASCII with no final dot, or an IP address in its usual form.
func normalHost(host string) (string, bool) {
	if strings.Contains(host, ":") {
		address, err := netip.ParseAddr(host)
		return address.String(), err == nil && address.Zone() == ""
	}
	if len(host) > maxHostLength {
		return "", false
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		var err error
		if host, err = idna.Lookup.ToASCII(host); err != nil {
			return "", false
		}
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return "", false
		}
	}
	return host, true
}

// A urlPattern is [scheme://]host[:port][/path-glob].
type urlPattern struct {
	source, scheme, port string
	host                 hostPattern
	// path is empty if any will do.
	path string
}

func (p urlPattern) String() string { return p.source }

func parseURLPattern(text string) (p urlPattern, err error) {
	p = urlPattern{source: text, scheme: "https"}
	if hasScheme(text) {
		p.scheme, text, _ = strings.Cut(text, "://")
		p.scheme = strings.ToLower(p.scheme)
	}
	if strings.ContainsAny(text, "?#") || strings.Trim(p.scheme, "abcdefghijklmnopqrstuvwxyz0123456789+-.") != "" {
		return p, errors.New("expected [scheme://]host[:port][/path], with no query")
	}
	host, rest, _ := strings.Cut(text, "/")
	if rest != "" {
		if decoded, err := url.PathUnescape(rest); err == nil {
			rest = decoded
		}
		if p.path = path.Clean("/" + rest); checkGlob(p.path) != nil {
			return p, checkGlob(p.path)
		}
	}
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, p.port = host[:colon], host[colon+1:]
	}
	if p.port != "*" {
		var ok bool
		if p.port, ok = normalPort(p.scheme, p.port); !ok {
			return p, errors.New("expected a port number, or *")
		}
	}
	p.host, err = parseHostPattern(strings.Trim(host, "[]"))
	return p, err
}

// normalPort returns "" for the scheme's default port.
func normalPort(scheme, port string) (string, bool) {
	if port == "" {
		return "", true
	}
	n, err := strconv.ParseUint(port, 10, 16)
	if n == 443 && (scheme == "https" || scheme == "wss") || n == 80 && (scheme == "http" || scheme == "ws") {
		return "", true
	}
	return strconv.FormatUint(n, 10), err == nil
}

// An address is a normalized URL.
type address struct {
	scheme, host, port string
	// paths holds each path that a server may read in it, and is nil if servers differ on where it leads.
	paths []string
}

// parseAddress refuses whatever URL parsers disagree on, since the tool's is not this one.
func parseAddress(text string) (a address, why string) {
	const malformed = "is not a well-formed absolute URL"
	beforeQuery := text[:strings.IndexAny(text+"?", "?#")]
	_, afterSpace, _ := strings.Cut(text, " ")
	if strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(beforeQuery, `\`) || strings.Contains(afterSpace, "://") {
		return a, malformed
	}
	u, err := url.Parse(beforeQuery)
	if err != nil || u.Scheme == "" {
		return a, malformed
	}
	if u.User != nil {
		return a, "has a user name before its host"
	}
	host, hostOK := normalHost(u.Hostname())
	port, portOK := normalPort(u.Scheme, u.Port())
	if !hostOK || !portOK || strings.HasPrefix(u.Host, "[") != strings.Contains(host, ":") {
		return a, malformed
	}
	return address{u.Scheme, host, port, urlPaths(u)}, ""
}

func urlPaths(u *url.URL) []string {
	// Where an escaped slash is not a separator, it is part of a segment.
	raw := u.RawPath
	if raw == "" {
		raw = u.EscapedPath()
	}
	kept, _ := url.PathUnescape(strings.ReplaceAll(strings.ReplaceAll(raw, "%2F", "%252F"), "%2f", "%252F"))
	unusual := kept != u.Path || strings.Contains(u.Path, "//") || strings.ContainsAny(u.Path, `%;\ `) ||
		strings.ContainsFunc(u.Path, unicode.IsControl)
	if unusual && pattern.HasDotSegment(raw) {
		return nil
	}
	return []string{path.Clean("/" + u.Path), path.Clean("/" + kept)}
}

func (p urlPattern) matches(a address) bool {
	if p.scheme != a.scheme || p.port != a.port && p.port != "*" || !p.host.matches(a.host) {
		return false
	}
	return p.path == "" || p.path == "/**" || a.paths != nil &&
		!slices.ContainsFunc(a.paths, func(name string) bool { return !doublestar.MatchUnvalidated(p.path, name) })
}

type urlRule []urlPattern

func (r urlRule) possible() bool { return len(r) > 0 }

func (r urlRule) refuse(text string, _ *judge) string {
	a, why := parseAddress(text)
	if why == "" && !slices.ContainsFunc(r, func(p urlPattern) bool { return p.matches(a) }) {
		return "is not among the allowed URLs (" + listed(r) + ")"
	}
	return why
}
