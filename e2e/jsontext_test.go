package e2e

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/rawjson"
)

// A jsonText is JSON exactly as it travelled. The empty one is an absent value.
type jsonText string

// at follows member names and array indexes.
func (j jsonText) at(path ...any) jsonText {
	for _, step := range path {
		if index, ok := step.(int); ok {
			elements := j.elements()
			if index >= len(elements) {
				return ""
			}
			j = elements[index]
		} else {
			members, _ := rawjson.ParseLoose([]byte(j))
			j = jsonText(members.Get(step.(string)))
		}
	}
	return j
}

// str returns the string at path, or "".
func (j jsonText) str(path ...any) string {
	text, _ := rawjson.Text(jsontext.Value(j.at(path...)))
	return text
}

func (j jsonText) elements() (elements []jsonText) {
	values, _ := rawjson.Elements([]byte(j))
	for _, value := range values {
		elements = append(elements, jsonText(value))
	}
	return elements
}

// with sets a member of an object, which may be absent.
func (j jsonText) with(name string, value jsonText) jsonText {
	members, _ := rawjson.ParseLoose([]byte(j))
	return jsonText(members.With(name, jsontext.Value(value)).JSON())
}

func jsonOf(v any) jsonText {
	data, err := json.Marshal(v, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return jsonText(data)
}

func jsonf(format string, args ...any) jsonText { return jsonText(fmt.Sprintf(format, args...)) }

// text is the first text block of a tool's result.
func (j jsonText) text() string { return j.str("result", "content", 0, "text") }

// denial is the denial in a reply, whether that is a result or an error.
func (j jsonText) denial() jsonText {
	if j.at("error", "data", "layer") != "" {
		return j.at("error", "data")
	}
	return j.at("result", "_meta", "dev.ambit/denial")
}

// verdict sums a reply up: "ok", a denial's "layer/code", "isError", or "error CODE".
func (j jsonText) verdict() string {
	switch d := j.denial(); {
	case d != "":
		return d.str("layer") + "/" + d.str("code")
	case j.at("result", "isError") == "true":
		return "isError"
	case j.at("result") != "":
		return "ok"
	}
	return "error " + string(j.at("error", "code"))
}
