// Package agentid holds the rule for an agent's id, wherever one is read.
package agentid

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxSize = 256

// Check refuses an agent id that could not stand in a chain header, or be told
// from another in a log.
func Check(id string) error {
	switch {
	case id == "":
		return errors.New("an agent id is empty")
	case len(id) > maxSize:
		return fmt.Errorf("an agent id is longer than %d bytes", maxSize)
	case !Printable(id) || strings.Contains(id, ",") || strings.TrimSpace(id) != id:
		return fmt.Errorf("the agent id %q holds a comma, an invisible character or a space at one end", id)
	}
	return nil
}

// Printable reports whether s is valid text in which no character is hidden.
func Printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
}
