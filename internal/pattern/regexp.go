package pattern

import (
	"regexp"
	"sync"
)

// Lazy compiles a regular expression of our own when it is first used, so that no command pays for it at start-up.
func Lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
