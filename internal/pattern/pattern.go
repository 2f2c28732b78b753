// Package pattern is the one definition of the patterns that name tools,
// resources and prompts: * stands for any run of characters, the empty one
// included, and nothing else is special.
package pattern

import "strings"

const wildcard = "*"

// Match reports whether the whole name fits the pattern.
func Match(pattern, name string) bool {
	prefix, pattern, wild := strings.Cut(pattern, wildcard)
	if !wild {
		return prefix == name
	}
	name, ok := strings.CutPrefix(name, prefix)
	for ok {
		var literal string
		if literal, pattern, wild = strings.Cut(pattern, wildcard); !wild {
			return strings.HasSuffix(name, literal)
		}
		// The earliest occurrence leaves the most for the rest, so nothing is ever retried.
		_, name, ok = strings.Cut(name, literal)
	}
	return false
}

// IsLiteral reports whether the pattern has no wildcard, and so fits only itself.
func IsLiteral(pattern string) bool {
	return !strings.Contains(pattern, wildcard)
}

// Overlap reports whether some name fits both patterns.
func Overlap(a, b string) bool {
	if IsLiteral(a) {
		return Match(b, a)
	}
	if IsLiteral(b) {
		return Match(a, b)
	}
	// Each one's wildcards can swallow the other's middle, so only the ends can conflict.
	headA, tailA := ends(a)
	headB, tailB := ends(b)
	return (strings.HasPrefix(headA, headB) || strings.HasPrefix(headB, headA)) &&
		(strings.HasSuffix(tailA, tailB) || strings.HasSuffix(tailB, tailA))
}

// ends returns what comes before the first wildcard and after the last.
func ends(pattern string) (head, tail string) {
	head, _, _ = strings.Cut(pattern, wildcard)
	return head, pattern[strings.LastIndex(pattern, wildcard)+1:]
}
