package wire

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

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
	var held mirrorable
	for header, values := range h {
		if !strings.HasPrefix(header, HeaderParamPrefix) {
			continue
		}
		if held == nil {
			held = mirrorable{}
			held.add(m.Params.Object("arguments"), maxMirrorDepth)
		}
		if len(values) != 1 || !held.has(header, strings.Trim(values[0], " \t")) {
			return fmt.Errorf("%w: the %s header mirrors no argument", ErrHeaderMismatch, header)
		}
	}
	return nil
}

// mirrorable is the set of what headers may say of some arguments. A request can have thousands of each.
type mirrorable map[mirror]bool

// A mirror with no kind says only that an argument has the name, and one with no header that some argument has the value.
type mirror struct {
	header, text string
	kind         jsontext.Kind // a number, or else a string
}

func (held mirrorable) add(arguments rawjson.Object, depth int) {
	for _, argument := range arguments {
		header, kind := strings.ToLower(HeaderParamPrefix+argument.Name), argument.Value.Kind()
		if held[mirror{header: header}] = true; kind != '0' {
			kind = '"'
		}
		if text, ok := mirrorText(argument.Value); ok {
			held[mirror{header, text, kind}], held[mirror{"", text, kind}] = true, true
		} else if depth > 1 {
			held.add(argument.Object(), depth-1)
		}
	}
}

func (held mirrorable) has(header, value string) bool {
	if header = strings.ToLower(header); !held[mirror{header: header}] {
		header = ""
	}
	text, isText := decodeHeader(value)
	integer, _ := safeInteger(text)
	return isText && held[mirror{header, text, '"'}] || held[mirror{header, integer, '0'}] && sameInteger(value, integer)
}
