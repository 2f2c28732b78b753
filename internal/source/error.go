package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json/jsontext"
)

// An Error is a fault in one value of a document.
type Error struct {
	Pointer jsontext.Pointer
	Err     error
}

// Error names the value as a dotted path, then the fault.
func (e Error) Error() string {
	if e.Pointer == "" {
		return e.Err.Error()
	}
	var path []string
	for token := range e.Pointer.Tokens() {
		if quoted := strconv.Quote(token); token == "" || quoted[1:len(quoted)-1] != token {
			token = quoted
		}
		path = append(path, token)
	}
	return strings.Join(path, ".") + ": " + e.Err.Error()
}

// Unwrap returns the fault without its place.
func (e Error) Unwrap() error { return e.Err }

// Errorf returns an [Error] for the value at p.
func Errorf(p jsontext.Pointer, format string, args ...any) error {
	return &Error{p, fmt.Errorf(format, args...)}
}

// Element points to a list's element.
func Element(list jsontext.Pointer, i int) jsontext.Pointer { return list.AppendToken(strconv.Itoa(i)) }

// At places err, or each error joined in it, under p. A validator can then
// point within its own value, wherever that value stands. At(p, nil) is nil.
func At(p jsontext.Pointer, err error) error {
	var errs []error
	for _, each := range flatten(nil, p, err) {
		errs = append(errs, &each)
	}
	return errors.Join(errs...)
}

// flatten appends the single faults in err, each with its whole pointer.
func flatten(faults []Error, p jsontext.Pointer, err error) []Error {
	switch e := err.(type) { //nolint:errorlint // a wrapper's own words would be lost by looking inside it
	case nil:
		return faults
	case *Error:
		return flatten(faults, p+e.Pointer, e.Err)
	case Error:
		return flatten(faults, p+e.Pointer, e.Err)
	case interface{ Unwrap() []error }:
		if errors.Join(e.Unwrap()...).Error() != err.Error() {
			break
		}
		for _, each := range e.Unwrap() {
			faults = flatten(faults, p, each)
		}
		return faults
	}
	return append(faults, Error{p, err})
}

// located is an error that already starts with its file and line.
type located struct{ error }

func (l located) Unwrap() error { return l.error }

// maxReported bounds a report: past it, faults mostly repeat one cause.
const maxReported = 50

// Locate puts the file and line before err, or before each error joined in it,
// in the order of the file. One that already has its place is left as it is.
func (f *File) Locate(err error) error {
	faults := flatten(nil, "", err)
	line := func(e Error) int {
		n, _ := f.root.find(e.Pointer)
		return n.line
	}
	slices.SortStableFunc(faults, func(a, b Error) int { return cmp.Compare(line(a), line(b)) })
	var errs []error
	for _, fault := range faults[:min(len(faults), maxReported)] {
		if _, ok := errors.AsType[located](fault.Err); ok {
			errs = append(errs, fault.Err)
			continue
		}
		position := f.Position(fault.Pointer)
		if inner, ok := errors.AsType[*Error](fault.Err); ok {
			position = f.Position(fault.Pointer + inner.Pointer)
		}
		errs = append(errs, located{fmt.Errorf("%s: %w", position, &Error{f.base + fault.Pointer, fault.Err})})
	}
	if more := len(faults) - maxReported; more > 0 {
		errs = append(errs, located{fmt.Errorf("%s: and %d more", f.Name, more)})
	}
	return errors.Join(errs...)
}

// Suggest returns ` (did you mean "x"?)` for the known name that is nearest to
// name, or "" if none is near.
func Suggest(name string, known []string) string {
	const longest = 256 // an edit distance costs the product of the lengths
	if len(name) > longest {
		return ""
	}
	folded := strings.ToLower(name)
	best, least := "", min(len(name)/3+1, 3)+1
	for _, candidate := range known {
		if candidate == name || max(len(candidate)-len(name), len(name)-len(candidate)) > least {
			continue
		}
		distance := levenshtein.ComputeDistance(folded, strings.ToLower(candidate))
		// Two edits turn a short word into another one, as read into send, unless it keeps its letters.
		if distance > 1 && len(name) < 6 && strings.Trim(folded, strings.ToLower(candidate)) != "" {
			continue
		}
		if distance < len(name) && (distance < least || distance == least && candidate < best) {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// Unknown refuses a name of some kind, such as a key. It suggests the one that
// was probably meant, or else lists all that are known.
func Unknown(kind, name string, known []string) error {
	hint := Suggest(name, known)
	if hint == "" {
		hint = fmt.Sprintf("; the %ss here are %s", kind, strings.Join(known, ", "))
	}
	return fmt.Errorf("unknown %s %q%s", kind, name, hint)
}
