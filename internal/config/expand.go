package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/source"
)

// An expander puts environment variables into values, and can take them out of
// an error's text again.
type expander struct {
	// lookup stands in for the environment, if it is set.
	lookup Lookup
	used   []variable
}

// A Lookup returns the value of a variable that the value at p uses. An optional one has a default there.
type Lookup func(p jsontext.Pointer, name string, optional bool) (value string, set bool)

// Expand replaces the variables in one value, as [Load] would.
func Expand(text string, lookup Lookup) (string, error) {
	return (&expander{lookup: lookup}).expand("", text)
}

// A variable is one use of an environment variable.
type variable struct {
	name, value string
	at          jsontext.Pointer
}

// expandFile expands every value but a scope's regular expressions, in which $
// and braces have meanings of their own.
func (e *expander) expandFile(f *source.File, isScope bool) error {
	return f.Locate(f.Rewrite(func(p jsontext.Pointer, text string) (string, error) {
		if !strings.Contains(text, "${") || isPatternRule(p, isScope) {
			return text, nil
		}
		return e.expand(p, text)
	}))
}

func isPatternRule(p jsontext.Pointer, isScope bool) bool {
	path := slices.Collect(p.Tokens())
	inScope := isScope || len(path) > 3 && path[2] == "scope" && (path[0] == "roles" || path[0] == "agents")
	// Straight under these keys, "pattern" is an argument's name.
	return inScope && p.LastToken() == "pattern" && !slices.Contains([]string{"args", "fields", "ask"}, p.Parent().LastToken())
}

// expand replaces ${NAME} and ${NAME:-default}, and turns $${ into ${. What it
// puts in is never expanded again.
func (e *expander) expand(p jsontext.Pointer, text string) (string, error) {
	var out strings.Builder
	var errs []error
	for rest := text; rest != ""; {
		before, after, found := strings.Cut(rest, "${")
		if literal, escaped := strings.CutSuffix(before, "$"); found && escaped {
			out.WriteString(literal + "${")
			rest = after
			continue
		}
		out.WriteString(before)
		if !found {
			break
		}
		var reference string
		reference, rest, found = strings.Cut(after, "}")
		name, fallback, hasFallback := strings.Cut(reference, ":-")
		if !found || !isVariableName(name) || strings.Contains(fallback, "${") {
			return "", errors.New("expected ${NAME} or ${NAME:-default}; write $${ for a literal ${")
		}
		value, set := os.LookupEnv(name)
		if e.lookup != nil {
			value, set = e.lookup(p, name, hasFallback)
		}
		switch {
		case value == "" && hasFallback:
			value = fallback
		case !set:
			errs = append(errs, fmt.Errorf("the environment variable %s is not set", name))
		case value != "":
			e.used = append(e.used, variable{name, value, p})
		}
		out.WriteString(value)
	}
	if strings.Contains(out.String(), unsetAddress) {
		return unsetAddress, errors.Join(errs...) // it cannot stand for a part, such as a port
	}
	return out.String(), errors.Join(errs...)
}

func isVariableName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && onlyAlphanumeric(name, "_")
}

func onlyAlphanumeric(s, also string) bool {
	return strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"+also) == ""
}

// conceal returns the text of err with each variable's name in place of its value. A short
// value is hidden only in the fault that is about it, since elsewhere it is more
// likely a word of the message, and one of a character or two is no secret.
func (e *expander) conceal(err error) error {
	lines := strings.Split(err.Error(), "\n")
	for _, v := range e.used {
		escaped := strconv.Quote(v.value)
		value, err := regexp.Compile("(?i)" + regexp.QuoteMeta(escaped[1:len(escaped)-1]) + "|" + regexp.QuoteMeta(strings.ToValidUTF8(v.value, "?")))
		if err != nil {
			return fmt.Errorf("the config has a fault that cannot be shown without the value of %s", v.name)
		}
		subject := source.Errorf(v.at, "").Error()
		for i, line := range lines {
			position, rest, _ := strings.Cut(line, ": ")
			if message, about := strings.CutPrefix(rest, subject); about && len(v.value) > 2 {
				lines[i] = position + ": " + subject + value.ReplaceAllLiteralString(message, "${"+v.name+"}")
			} else if len(v.value) >= 8 && rest != "" {
				lines[i] = position + ": " + value.ReplaceAllLiteralString(rest, "${"+v.name+"}")
			}
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}
