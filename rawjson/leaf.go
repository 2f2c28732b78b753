package rawjson

import "github.com/go-json-experiment/json/jsontext"

// EachLeaf visits the strings and numbers in a valid value, at any depth.
func EachLeaf(v jsontext.Value, visit func(jsontext.Value)) {
	switch v.Kind() {
	case '[':
		elements, _ := Elements(v)
		for _, element := range elements {
			EachLeaf(element, visit)
		}
	case '{':
		object, _ := Parse(v)
		for _, m := range object {
			EachLeaf(m.Value, visit)
		}
	case '"', '0':
		visit(v)
	}
}
