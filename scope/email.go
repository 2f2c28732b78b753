package scope

import (
	"errors"
	"io"
	"mime"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"github.com/ambit-gate/ambit/internal/pattern"
)

// maxAddressList leaves room for thousands of recipients.
const maxAddressList = 256 << 10

// A mailbox is name@domain, where the name is a pattern.
type mailbox struct {
	source, name string
	domain       hostPattern
}

func (m mailbox) String() string { return m.source }

func parseMailbox(text string) (m mailbox, err error) {
	name, domain, ok := strings.Cut(text, "@")
	if !ok || name == "" || strings.ContainsAny(name, " <>,") {
		return m, errors.New("expected name@domain or *@domain")
	}
	m = mailbox{source: text, name: lowerASCII(name)}
	m.domain, err = parseHostPattern(domain)
	return m, err
}

func (m mailbox) matches(name, domain string) bool {
	// A mail server may read these as a route to another domain, or decode them into one.
	routed := strings.ContainsAny(name, `@%!,;:<>()"\ `) || strings.Contains(name, "=?")
	return m.domain.matches(domain) && (m.name == name || !routed && pattern.Match(m.name, name))
}

type emailRule []mailbox

func (r emailRule) possible() bool { return len(r) > 0 }

func (r emailRule) refuse(text string, _ *judge) string {
	addresses := parseAddresses(text)
	if len(addresses) == 0 {
		return "is not a list of email addresses"
	}
	for _, a := range addresses {
		at := strings.LastIndexByte(a.Address, '@')
		name := lowerASCII(a.Address[:max(at, 0)])
		domain, ok := normalHost(a.Address[at+1:])
		if !ok || !slices.ContainsFunc(r, func(m mailbox) bool { return m.matches(name, domain) }) {
			return "holds an address that is not among those allowed (" + listed(r) + ")"
		}
	}
	return ""
}

// parseAddresses returns nil for text that is not plainly a list of addresses.
func parseAddresses(text string) []*mail.Address {
	// A line break would start another header.
	breaks := func(r rune) bool { return unicode.IsControl(r) && r != '\t' || unicode.In(r, unicode.Zl, unicode.Zp) }
	if len(text) > maxAddressList || strings.ContainsFunc(text, breaks) {
		return nil
	}
	// Outside a group, people part addresses with semicolons too.
	if !strings.Contains(text, ":") {
		text = strings.ReplaceAll(text, ";", ",")
	}
	// Display names are never read, so their character set does not matter.
	asIs := func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	parser := mail.AddressParser{WordDecoder: &mime.WordDecoder{CharsetReader: asIs}}
	addresses, err := parser.ParseList(text)
	if err != nil {
		return nil
	}
	return addresses
}

// lowerASCII leaves other letters alone, as some of them would fold to ASCII ones.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, text)
}
