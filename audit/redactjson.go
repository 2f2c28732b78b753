package audit

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	maxDepth = 32
	// An object or array that does not fit is searched for parts to keep only
	// up to this size and depth, as each level reads it again.
	maxWalked      = 1 << 20
	maxWalkedDepth = 5
	maxKey         = 256
	maxOpening     = 256
	// A secret shorter than minQuotedSecret would match ordinary words of a reason.
	minQuotedSecret  = 4
	maxQuotedSecrets = 32
)

// value returns v as valid JSON on one line, without secrets. What does not fit
// in room, or is not JSON at all, becomes a digest.
func (x *redaction) value(v jsontext.Value, room, depth int) jsontext.Value {
	v = bytes.Trim(v, " \t\r\n")
	var out jsontext.Value
	switch kind := v.Kind(); {
	case kind == '{' || kind == '[':
		before := *x
		if len(v) <= room && depth < maxDepth || len(v) <= maxWalked && depth < maxWalkedDepth {
			out = x.container(v, room, depth+1)
		}
		if depth == 0 && x.openings > before.openings && (out == nil || len(out) > room) {
			// Without first words there may be room for the short values, such as paths.
			x.terse, x.secrets = true, before.secrets
			out = x.container(v, room, depth+1)
			x.terse = false
		}
	case kind == '"':
		if len(v)-len(`""`) <= min(x.maxString, room) && (isPlainString(v) || v.IsValid()) {
			out = x.text(v)
		}
	case len(v) <= room && (isPlainInteger(v) || v.IsValid()):
		out = v
	}
	if out != nil && len(out) <= room {
		return out
	}
	x.changed = true
	if len(v) < len(`""`) || v[0] != '"' {
		return rawjson.Quote(x.digest(v))
	}
	return rawjson.Quote(x.opening(v) + x.digest(v[1:len(v)-1]))
}

// opening returns a long string's first words, so that a reader can tell what it was.
// It ends at a space: half a secret might not be known for one.
func (x *redaction) opening(v jsontext.Value) string {
	words := append(slices.Clip(v[:bytes.LastIndexByte(v[:min(len(v), maxOpening)], ' ')+1]), '"')
	if x.terse || !words.IsValid() {
		return ""
	}
	x.openings++
	text, _ := rawjson.Text(x.text(words))
	return text
}

// isPlainString recognizes most valid strings at less cost than a decoder's start.
func isPlainString(v []byte) bool {
	if len(v) < len(`""`) || v[len(v)-1] != '"' {
		return false
	}
	return !slices.ContainsFunc(v[1:len(v)-1], func(c byte) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' })
}

func isPlainInteger(v []byte) bool {
	return len(v) > 0 && v[0] != '0' && !slices.ContainsFunc(v, func(c byte) bool { return c < '0' || c > '9' })
}

func (x *redaction) text(v jsontext.Value) jsontext.Value {
	text, _ := rawjson.Text(v)
	found := secret.Find(text)
	if len(found) == 0 {
		return v
	}
	x.changed = true
	for _, s := range found {
		x.remember(text[s.Start:s.End])
	}
	return rawjson.Quote(secret.Blank(text, found))
}

// container returns nil if v is not valid, and gives up once past room.
func (x *redaction) container(v jsontext.Value, room, depth int) jsontext.Value {
	if v.Kind() == '[' {
		return x.array(v, room, depth)
	}
	members, err := rawjson.Parse(v)
	if err != nil {
		return nil
	}
	size, labelled := 0, labelsSecret(members)
	for i, m := range members {
		members[i] = rawjson.Member{Name: x.key(m.Name, false), Value: x.member(m, labelled, room, depth)}
		if size += len(members[i].Name) + len(members[i].Value); size > room {
			return nil
		}
	}
	return members.JSON()
}

func (x *redaction) array(v jsontext.Value, room, depth int) jsontext.Value {
	elements, err := rawjson.Elements(v)
	if err != nil {
		return nil
	}
	size, afterFlag := 0, false
	for i, element := range elements {
		isOption := bytes.HasPrefix(element, []byte(`"-`))
		if afterFlag && !isOption {
			elements[i] = x.secret(element)
		} else {
			elements[i] = x.value(element, room, depth)
		}
		if size += len(elements[i]); size > room {
			return nil
		}
		if afterFlag = false; isOption { // a command as a list of words
			option, _ := rawjson.Text(element)
			afterFlag = secret.IsFlag(option)
		}
	}
	return rawjson.Array(elements...)
}

func (x *redaction) member(m rawjson.Member, labelled bool, room, depth int) jsontext.Value {
	if secret.IsName(m.Name) || labelled && (strings.EqualFold(m.Name, "value") || m.Name == "text") {
		return x.secret(m.Value)
	}
	return x.value(m.Value, room, depth)
}

// labelsSecret recognizes {"name": "API_KEY", "value": ...}, and a form's password field.
func labelsSecret(o rawjson.Object) bool {
	for _, m := range o {
		switch m.Name {
		case "name", "Name", "key", "Key", "label", "field", "element", "selector":
			if len(m.Value) > maxKey {
				continue
			}
			if label, _ := rawjson.Text(m.Value); secret.IsName(label) || strings.Contains(strings.ToLower(label), "password") {
				return true
			}
		}
	}
	return false
}

func (x *redaction) secret(v jsontext.Value) jsontext.Value {
	switch string(v) {
	case "true", "false", "null", `""`:
		return v
	}
	x.changed = true
	if len(v) <= maxText {
		text, isText := rawjson.Text(v)
		if !isText {
			text = string(v)
		}
		x.remember(text)
	}
	return jsontext.Value(`"` + secret.Mark + `"`)
}

func (x *redaction) remember(text string) {
	if len(text) >= minQuotedSecret && len(x.secrets) < maxQuotedSecrets {
		x.secrets = append(x.secrets, text)
	}
}

// key redacts a member's name. A changed name gets a random ending: if a caller
// could make two names collide, the line would be unreadable.
func (x *redaction) key(name string, repeated bool) string {
	var clean string
	if len(name) > maxKey || !utf8.ValidString(name) {
		clean = x.digest([]byte(name))
	} else if clean = secret.ScrubName(name); clean == name && !repeated {
		return name
	}
	x.changed = true
	return clean + "#" + NewID()
}
