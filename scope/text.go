package scope

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/memo"
)

const (
	// maxPatternLength bounds every regular expression, glob and JSONPath.
	maxPatternLength = 4096
	// maxProgram bounds a compiled regular expression, and so the work for each character.
	maxProgram = 10_000
)

// compiled spares a token's scopes from compiling their patterns on every call. Each costs its text too.
var compiled = memo.Memo[string, *regexpRule]{Room: 4 << 20, Size: func(r *regexpRule) int { return r.memory + 2*maxPatternLength }}

// MaxPatternMemory bounds [Scope.PatternMemory]. A few bytes of pattern can compile to megabytes.
const MaxPatternMemory = 32 << 20

// PatternMemory estimates the bytes that the scope's regular expressions take once compiled.
func (s *Scope) PatternMemory() int { return s.patternMemory }

type regexpRule struct {
	re     *regexp.Regexp
	memory int
}

func (p *parser) regexp(n node) *regexpRule {
	expr := p.text(n)
	if p.err != nil {
		return nil
	}
	r, ok := compiled.Get(expr)
	if !ok {
		var err error
		if r, err = compile(expr); err != nil {
			p.fail(n.at(), "%w", err)
			return nil
		}
		compiled.Put(expr, r)
	}
	if p.scope.patternMemory += r.memory; p.scope.patternMemory > MaxPatternMemory {
		p.fail(n.at(), "the scope's patterns compile to more than %d MiB: use max_length in place of long repeats", MaxPatternMemory>>20)
	}
	return r
}

func compile(expr string) (*regexpRule, error) {
	if len(expr) > maxPatternLength {
		return nil, tooLarge(maxPatternLength, "bytes")
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxProgram {
		return nil, tooLarge(maxProgram, "steps once compiled")
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	// The longest match is the whole string if any match is. Unlike anchors
	// put around the expression, nothing in it can undo that.
	re.Longest()
	return &regexpRule{re, memoryOf(program)}, nil
}

// memoryOf counts each step and its character class. Repeated steps share a
// class, except in an anchored program, where regexp may copy it for each.
func memoryOf(program *syntax.Prog) (size int) {
	anchored := program.StartCond()&syntax.EmptyBeginText != 0
	counted := map[*rune]bool{}
	for _, step := range program.Inst {
		size += 64
		if len(step.Rune) > 0 && (anchored || !counted[&step.Rune[0]]) {
			counted[&step.Rune[0]] = true
			size += 12 * len(step.Rune)
		}
	}
	return size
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

// onlyShort reports whether the one rule is a length, and v a string that is
// within it even as written. A long text then need not be decoded.
func onlyShort(rules []textRule, v jsontext.Value) bool {
	most, ok := rules[0].(lengthRule)
	return ok && len(rules) == 1 && v.Kind() == '"' && int64(len(v)-len(`""`)) <= int64(most)
}

func (most lengthRule) refuse(text string, _ *judge) string {
	if int64(utf8.RuneCountInString(text)) <= int64(most) {
		return ""
	}
	return fmt.Sprintf("must be at most %d characters long", most)
}
