package e2e

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func wantVerdict(t testing.TB, reply jsonText, want string) jsonText {
	t.Helper()
	if got := reply.verdict(); got != want {
		t.Errorf("got %s, want %s: %.600s", got, want, reply)
	}
	return reply
}

func wantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %.600v, want %.600v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func wantContains[T ~string](t testing.TB, text T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			t.Errorf("%q is not in %.2000s", part, text)
		}
	}
}

func wantLacks[T ~string](t testing.TB, text T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(string(text), part) {
			t.Errorf("%q is in %.2000s", part, text)
		}
	}
}

func wantListed(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}

// wantInLog waits for the gateway's log to reach this process, and asserts that one line has all the words.
func wantInLog(gateway *served, words ...string) {
	gateway.t.Helper()
	testkit.Eventually(gateway.t, fmt.Sprintf("the gateway logs %q", words), func() bool {
		return slices.ContainsFunc(strings.Split(gateway.log(), "\n"), func(line string) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) })
		})
	})
}
