package shell

import (
	"path"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// drawExpression makes an expression of find, and works out whether it is true of a file and deletes it.
func drawExpression(r *rapid.T, file string, depth int) (words []string, passes, deletes bool) {
	// and, or and the comma bind in that order, so only a list of the looser kind needs parentheses.
	kinds := []string{"-name", "-true", "-false", "-delete", "-printf", "-path", "!", "-a", "-o", ","}
	if depth == 0 {
		kinds = kinds[:6]
	}
	switch kind := rapid.SampledFrom(kinds).Draw(r, "kind"); kind {
	case "-name":
		glob := rapid.SampledFrom([]string{"a", "b", "[^a]", `\a`, "?", "-o", "-delete", ")"}).Draw(r, "glob")
		matched, _ := path.Match(glob, file)
		return []string{kind, glob}, matched, false
	case "-printf", "-path":
		return []string{kind, "-name"}, kind == "-printf", false
	case "!":
		words, passes, deletes = drawExpression(r, file, depth-1)
		return slices.Concat([]string{"!", "("}, words, []string{")"}), !passes, deletes
	case "-a", "-o", ",":
		left, passes, deletes := drawExpression(r, file, depth-1)
		right, rightPasses, rightDeletes := drawExpression(r, file, depth-1)
		if kind == "," || passes == (kind == "-a") {
			passes, deletes = rightPasses, deletes || rightDeletes
		}
		if words = slices.Concat(left, []string{kind}, right); kind != "-a" {
			words = slices.Concat([]string{"("}, words, []string{")"})
		}
		return words, passes, deletes
	default:
		return []string{kind}, kind != "-false", kind == "-delete"
	}
}

func TestWhatFindDeletesIsAmongItsNames(t *testing.T) {
	testkit.Check(t, func(r *rapid.T) {
		for range 50 {
			file := rapid.SampledFrom([]string{"a", "b", "other"}).Draw(r, "file")
			words, _, deletes := drawExpression(r, file, 4)
			if f := readFind(append([]string{"find", "."}, words...)); deletes && !MayMatch(f.names, file) {
				r.Fatalf("find . %q deletes %q, which is not among %q", words, file, f.names)
			}
		}
	})
}
