package wire

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// ErrHeaderMismatch reports a header that does not mirror the body. The answer to it is [CodeHeaderMismatch].
var ErrHeaderMismatch = errors.New("header mismatch")

const base64Prefix, base64Suffix = "=?base64?", "?="

// SetHeaders sets the headers that mirror m in the given revision. The legacy era has only the version.
func SetHeaders(h http.Header, m *Message, version string, p ParamHeaders) {
	if version != "" {
		h[HeaderVersion] = []string{version}
	}
	if !Modern(version) || m.IsResponse() {
		return
	}
	h[HeaderMethod] = []string{m.Method}
	if name, ok := mirroredName(m); ok {
		h[HeaderName] = []string{encodeHeader(name)}
	}
	for _, param := range p {
		if text, ok := param.text(m); ok {
			h[param.header] = []string{encodeHeader(text)}
		} else {
			delete(h, param.header)
		}
	}
}

// CheckHeaders refuses a modern message whose version, method or name header is
// missing or differs from the body. The answer to that is [CodeHeaderMismatch].
// A body with no version is left for the caller to refuse as invalid params.
func CheckHeaders(h http.Header, m *Message) error {
	if m.IsResponse() || m.IsNotification() && h[HeaderMethod] == nil {
		return nil
	}
	if version, ok := m.Meta().Text(MetaProtocolVersion); ok && m.IsRequest() {
		if err := checkHeader(h, HeaderVersion, version, identical); err != nil {
			return err
		}
	}
	if err := checkHeader(h, HeaderMethod, m.Method, identical); err != nil {
		return err
	}
	if name, ok := mirroredName(m); ok {
		return checkHeader(h, HeaderName, name, decodesTo)
	}
	return nil
}

func mirroredName(m *Message) (string, bool) {
	switch {
	case m.Method == "tools/call", m.Method == "prompts/get":
		return m.Params.Text("name")
	case m.Method == "resources/read":
		return m.Params.Text("uri")
	case strings.HasPrefix(m.Method, "tasks/"):
		return m.Params.Text("taskId")
	}
	return "", false
}

// checkHeader quotes no value in its errors: an argument may be a secret.
func checkHeader(h http.Header, name, want string, matches func(header, want string) bool) error {
	switch values := h[name]; {
	case len(values) == 0:
		return fmt.Errorf("%w: the %s header is missing", ErrHeaderMismatch, name)
	case len(values) > 1:
		return fmt.Errorf("%w: the %s header is repeated", ErrHeaderMismatch, name)
	case !matches(strings.Trim(values[0], " \t"), want):
		return fmt.Errorf("%w: the %s header differs from the body", ErrHeaderMismatch, name)
	}
	return nil
}

func identical(header, want string) bool { return header == want }

func decodesTo(header, want string) bool {
	text, ok := decodeHeader(header)
	return ok && text == want
}

func encodeHeader(text string) string {
	_, lookalike := unwrap(text)
	if lookalike || strings.Trim(text, " ") != text || strings.ContainsFunc(text, unprintable) {
		return base64Prefix + base64.StdEncoding.EncodeToString([]byte(text)) + base64Suffix
	}
	return text
}

func decodeHeader(header string) (string, bool) {
	if encoded, ok := unwrap(header); ok {
		text, err := base64.StdEncoding.DecodeString(encoded)
		return string(text), err == nil
	}
	return header, !strings.ContainsFunc(header, func(r rune) bool { return r != '\t' && unprintable(r) })
}

func unwrap(header string) (string, bool) {
	rest, ok := strings.CutPrefix(header, base64Prefix)
	if !ok {
		return "", false
	}
	return strings.CutSuffix(rest, base64Suffix)
}

func unprintable(r rune) bool { return r < ' ' || r > '~' }
