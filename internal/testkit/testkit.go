// Package testkit holds what the tests of many packages need.
package testkit

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// The command line is read later, so -rapid.seed still overrides this.
func init() { _ = flag.Set("rapid.seed", "1") }

// Check is [rapid.Check] with a fixed seed, so that every run tries the same cases.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}

// Must is for calls that a test does not expect to fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// T is a test, or a property test's.
type T interface {
	Helper()
	Fatal(...any)
}

// NoError ends the test on an error.
func NoError(t T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// Eventually waits for something that must happen, for as long as a loaded machine may need.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Numbered joins n copies of a format, each filled with its number.
func Numbered(format string, n int) string {
	var text []byte
	for i := range n {
		text = fmt.Appendf(text, format, i)
	}
	return string(text)
}
