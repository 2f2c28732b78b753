package scope

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"sync"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// maxPatternLength bounds every regular expression, glob and JSONPath.
	maxPatternLength = 4096
	// maxProgram bounds a compiled regular expression, and so the work for each character.
	maxProgram = 10_000
)

// compiled spares a token's scopes from compiling their patterns on every call.
var compiled = sync.OnceValue(func() *lru.Cache[string, *regexpRule] {
	cache, _ := lru.New[string, *regexpRule](256) // fails only on a size below 1
	return cache
})

type regexpRule struct{ re *regexp.Regexp }

func (p *parser) regexp(n node) *regexpRule {
	expr := p.text(n)
	r, ok := compiled().Get(expr)
	if ok {
		return r
	}
	re, err := compile(expr)
	if err != nil {
		p.fail(n.at(), "%w", err)
		return nil
	}
	r = &regexpRule{re}
	compiled().Add(expr, r)
	return r
}

func compile(expr string) (*regexp.Regexp, error) {
	if len(expr) > maxPatternLength {
		return nil, errLongPattern
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > maxProgram {
		return nil, errLongPattern
	}
	re, err := regexp.Compile(expr)
	if err == nil {
		// The longest match is the whole string if any match is. Unlike anchors
		// put around the expression, nothing in it can undo that.
		re.Longest()
	}
	return re, err
}

func (r *regexpRule) possible() bool { return true }

func (r *regexpRule) refuse(text string, _ *judge) string {
	if span := r.re.FindStringIndex(text); span != nil && span[0] == 0 && span[1] == len(text) {
		return ""
	}
	return "must match the pattern " + clip(r.re.String())
}

type lengthRule int64

func (lengthRule) possible() bool { return true }

func (most lengthRule) refuse(text string, _ *judge) string {
	if int64(utf8.RuneCountInString(text)) <= int64(most) {
		return ""
	}
	return fmt.Sprintf("must be at most %d characters long", most)
}
