package policy

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/ambit-gate/ambit/rawjson"
)

func field(name string, value *ast.Term) [2]*ast.Term { return ast.Item(ast.InternedTerm(name), value) }

func textField(name, value string) [2]*ast.Term { return field(name, ast.StringTerm(value)) }

func arrayOf[T any](list []T, term func(T) *ast.Term) *ast.Term {
	terms := make([]*ast.Term, len(list))
	for i, element := range list {
		terms[i] = term(element)
	}
	return ast.ArrayTerm(terms...)
}

// member returns an object's member, or nil. Like the other readers here, it accepts a nil term.
func member(term *ast.Term, name string) *ast.Term {
	if object, ok := valueOf(term).(ast.Object); ok {
		return object.Get(ast.InternedTerm(name))
	}
	return nil
}

func textOf(term *ast.Term) (string, bool) {
	s, ok := valueOf(term).(ast.String)
	return string(s), ok
}

func listOf[T any](term *ast.Term, read func(*ast.Term) (T, bool)) (list []T, ok bool) {
	array, ok := valueOf(term).(*ast.Array)
	for i := 0; ok && i < array.Len(); i++ {
		var element T
		element, ok = read(array.Elem(i))
		list = append(list, element)
	}
	return list, ok
}

func valueOf(term *ast.Term) ast.Value {
	if term == nil {
		return nil
	}
	return term.Value
}

// maxDigits bounds a number's length and its exponent. Rego computes with every
// digit, so 1e999999999 would take minutes and gigabytes.
const maxDigits = 1000

var errHugeNumber = fmt.Errorf("a number has over %d digits or an exponent beyond ±%[1]d", maxDigits)

// parseJSON turns JSON into a Rego value, keeping the digits of numbers.
func parseJSON(data []byte) (*ast.Term, error) {
	switch kind := jsontext.Value(data).Kind(); {
	case !jsontext.Value(data).IsValid():
		return nil, errMalformed
	case kind == '"':
		text, _ := rawjson.Text(bytes.TrimSpace(data))
		return ast.StringTerm(text), nil
	case kind == '0':
		return numberTerm(bytes.TrimSpace(data))
	}
	return readTerm(jsontext.NewDecoder(bytes.NewBuffer(data)))
}

func readTerm(dec *jsontext.Decoder) (*ast.Term, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return ast.StringTerm(token.String()), nil
	case '0':
		return numberTerm([]byte(token.String()))
	case 't', 'f':
		return ast.InternedTerm(token.Bool()), nil
	case 'n':
		return ast.NullTerm(), nil
	}
	isArray := token.Kind() == '['
	var terms []*ast.Term
	for next := dec.PeekKind(); next != ']' && next != '}'; next = dec.PeekKind() {
		term, err := readTerm(dec)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	if isArray {
		return ast.ArrayTerm(terms...), nil
	}
	members := make([][2]*ast.Term, len(terms)/2)
	for i := range members {
		members[i] = ast.Item(terms[2*i], terms[2*i+1])
	}
	return ast.ObjectTerm(members...), nil
}

func numberTerm(number []byte) (*ast.Term, error) {
	if len(number) > maxDigits {
		return nil, errHugeNumber
	}
	if e := bytes.IndexAny(number, "eE"); e >= 0 {
		if exponent, err := strconv.Atoi(string(number[e+1:])); err != nil || exponent > maxDigits || exponent < -maxDigits {
			return nil, errHugeNumber
		}
	}
	return ast.NewTerm(ast.Number(number)), nil
}
