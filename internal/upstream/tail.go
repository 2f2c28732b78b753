package upstream

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ambit-gate/ambit/internal/secret"
)

const (
	tailShown = 1024
	// tailKept is more, so that a secret that begins before the shown part is still found whole.
	tailKept = 16 * tailShown
	// A value shorter than shortestSecret is a setting, such as 1 or true.
	shortestSecret = 6
)

// A tail keeps the end of a process's standard error.
type tail struct {
	mu   sync.Mutex
	last []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = append(t.last, p[max(0, len(p)-tailKept):]...)
	if len(t.last) > 2*tailKept {
		t.last = slices.Delete(t.last, 0, len(t.last)-tailKept)
	}
	return len(p), nil
}

// text returns the tail on one line, without the values of the server's variables or anything else that looks secret.
func (t *tail) text(c *Config) string {
	t.mu.Lock()
	text := string(t.last)
	t.mu.Unlock()
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, value := range slices.SortedFunc(maps.Values(c.Env), longestFirst) {
		if value = strings.TrimSpace(value); len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, secret.Mark)
		}
	}
	text = strings.Join(strings.Fields(secret.Scrub(text)), " ")
	return strings.ToValidUTF8(text[max(0, len(text)-tailShown):], "")
}
