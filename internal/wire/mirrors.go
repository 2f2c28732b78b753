package wire

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/rawjson"
)

// maxMirrorDepth is how deep in the arguments an unknown mirror is looked for.
const maxMirrorDepth = 8

// CheckMirrors is [CheckHeaders] and [CheckParamHeaders] for whoever passes a
// request's headers on as they are, in either era, and has no schema. An
// Mcp-Param-* header must mirror the argument of its name or, if there is none, some argument.
func CheckMirrors(h http.Header, m *Message) error {
	version, _ := m.Meta().Text(MetaProtocolVersion)
	if Modern(version) || Modern(h.Get(HeaderVersion)) && Supported(h.Get(HeaderVersion)) || h[HeaderMethod] != nil || h[HeaderName] != nil {
		if err := CheckHeaders(h, m); err != nil {
			return err
		}
	}
	var all []rawjson.Member
	for header := range h {
		name, ok := strings.CutPrefix(header, HeaderParamPrefix)
		if !ok {
			continue
		}
		if all == nil {
			all = appendMembers([]rawjson.Member{}, m.Params.Object("arguments"), maxMirrorDepth)
		}
		named := func(argument rawjson.Member) bool { return strings.EqualFold(argument.Name, name) }
		anyName := !slices.ContainsFunc(all, named)
		mirrors := func(argument rawjson.Member) bool {
			text, ok := mirrorText(argument.Value)
			return ok && (anyName || named(argument)) && checkHeader(h, header, text, matcherFor(argument.Value)) == nil
		}
		if !slices.ContainsFunc(all, mirrors) {
			return fmt.Errorf("%w: the %s header mirrors no argument", ErrHeaderMismatch, header)
		}
	}
	return nil
}

func appendMembers(all []rawjson.Member, o rawjson.Object, depth int) []rawjson.Member {
	for _, member := range o {
		if all = append(all, member); depth > 1 {
			all = appendMembers(all, member.Object(), depth-1)
		}
	}
	return all
}
