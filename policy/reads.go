package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/ambit-gate/ambit/rawjson"
)

// reads is what some Rego may read of its input, found from its text. It errs
// on the side of too much.
//
// It keeps unread input out of evaluations and memo keys, and it knows the
// argument keys that a caller might respell: a rule on "amount" never sees
// "Amount", which many servers would take for it.
type reads struct {
	everything   bool            // input is used whole, or with a computed key
	fields       map[string]bool // as in input.NAME
	allArguments bool            // input.arguments is used whole, or with a computed key
	arguments    spellings       // as in input.arguments.NAME
	keys         spellings       // every other string that could serve as a key
	callsRules   bool            // some reference leads into data
}

func newReads() *reads {
	return &reads{fields: map[string]bool{}, arguments: spellings{}, keys: spellings{}}
}

func (r *reads) field(name string) bool { return r.everything || r.fields[name] }

func (r *reads) scanModule(module *ast.Module) {
	for _, rule := range module.Rules {
		r.scan(rule)
	}
}

func (r *reads) scan(node any) {
	ast.NewGenericVisitor(func(node any) (done bool) {
		switch node := node.(type) {
		case *ast.Expr:
			return r.scanComparison(node)
		case ast.Ref:
			r.scanRef(node)
			return true
		case ast.Var:
			if ast.InputRootDocument.Value.Compare(node) == 0 {
				r.scanRef(ast.InputRootRef)
			}
		case ast.String:
			r.keys.add(string(node))
		}
		return false
	}).Walk(node)
}

// scanComparison passes over the constants in input.x == "a" and
// input.x in {"a", "b"}, which are values and cannot be keys.
func (r *reads) scanComparison(expr *ast.Expr) (done bool) {
	if !expr.IsCall() || len(expr.Operands()) != 2 || len(expr.With) > 0 ||
		!slices.Contains([]string{ast.Equality.Name, ast.Equal.Name, ast.NotEqual.Name, ast.Member.Name}, expr.Operator().String()) {
		return false
	}
	for i, operand := range expr.Operands() {
		ref, ok := operand.Value.(ast.Ref)
		if ok && ref.HasPrefix(ast.InputRootRef) && isPlainConstant(expr.Operand(1-i)) {
			r.scanRef(ref)
			return true
		}
	}
	return false
}

// isPlainConstant reports a constant with no object in it.
func isPlainConstant(term *ast.Term) bool {
	plain := ast.IsConstant(term.Value)
	ast.WalkTerms(term, func(t *ast.Term) bool {
		_, isObject := t.Value.(ast.Object)
		plain = plain && !isObject
		return !plain
	})
	return plain
}

func (r *reads) scanRef(ref ast.Ref) {
	rest := ref
	switch {
	case ref.HasPrefix(ast.InputRootRef):
		rest = r.scanInputPath(ref[1:])
	case ref.HasPrefix(ast.DefaultRootRef):
		r.callsRules = r.callsRules || !ref.HasPrefix(supportRoot)
	case ast.BuiltinMap[ref.String()] != nil:
		return
	}
	for _, term := range rest {
		r.scan(term)
	}
}

// scanInputPath notes the start of a path into input, and returns what is left to scan.
func (r *reads) scanInputPath(path ast.Ref) ast.Ref {
	name, ok := firstKey(path)
	if !ok {
		r.everything, r.allArguments = true, true
		return path
	}
	r.fields[name] = true
	if name != "arguments" {
		return slices.DeleteFunc(slices.Clone(path), func(term *ast.Term) bool { return ast.IsScalar(term.Value) })
	}
	if name, ok = firstKey(path[1:]); !ok {
		r.allArguments = true
		return path[1:]
	}
	r.arguments.add(name)
	return path[2:]
}

func firstKey(path ast.Ref) (string, bool) {
	if len(path) == 0 {
		return "", false
	}
	return textOf(path[0])
}

// pick returns the arguments that may be read, however they are spelled.
func (r *reads) pick(args rawjson.Object) rawjson.Object {
	if r.allArguments {
		return args
	}
	var picked rawjson.Object
	for _, arg := range args {
		if r.arguments.of(arg.Name) != nil {
			picked = append(picked, arg)
		}
	}
	return picked
}

// A caseTest is given a key and the spellings of it that are read, and objects to some.
type caseTest func(key string, read []string) error

// notRead objects to a key that is read only under other spellings.
func notRead(key string, read []string) error {
	if len(read) == 0 || slices.Contains(read, key) {
		return nil
	}
	return fmt.Errorf("key %q differs from %q only by letter case", key, read[0])
}

// readOtherwise also objects to a key that is read under several spellings.
func readOtherwise(key string, read []string) error {
	if len(read) > 1 {
		return fmt.Errorf("key %q is read under several spellings", key)
	}
	return notRead(key, read)
}

// convert turns arguments into a Rego value, unless the test objects to a key at any depth.
func (r *reads) convert(args rawjson.Object, test caseTest) (ast.Object, error) {
	object, err := argumentsObject(args)
	if err != nil {
		return nil, err
	}
	return object, r.checkCase(object, test)
}

func (r *reads) checkCase(args ast.Object, test caseTest) error {
	return args.Iter(func(key, value *ast.Term) error {
		name, _ := textOf(key)
		read := r.arguments.of(name)
		if read == nil && r.allArguments {
			read = r.keys.of(name)
		}
		if err := test(name, read); err != nil {
			return err
		}
		return r.checkNestedCase(value, test)
	})
}

func (r *reads) checkNestedCase(term *ast.Term, test caseTest) error {
	switch value := term.Value.(type) {
	case *ast.Array:
		return value.Iter(func(element *ast.Term) error { return r.checkNestedCase(element, test) })
	case ast.Object:
		return value.Iter(func(key, value *ast.Term) error {
			name, _ := textOf(key)
			if err := test(name, r.keys.of(name)); err != nil {
				return err
			}
			return r.checkNestedCase(value, test)
		})
	}
	return nil
}

// spellings groups words that differ only by letter case.
type spellings map[string][]string

func (s spellings) add(word string) {
	if key := foldCase(word); !slices.Contains(s[key], word) {
		s[key] = append(s[key], word)
	}
}

func (s spellings) of(word string) []string { return s[foldCase(word)] }

// foldCase goes through upper case so that ſ and the Kelvin sign meet s and k, as they do in Go's JSON decoder.
func foldCase(word string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, word)
}
