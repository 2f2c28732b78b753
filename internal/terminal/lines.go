package terminal

import (
	"fmt"
	"io"
	"strings"
)

// Lines is a report in the making. Only [Lines.Add] starts a line, whatever its arguments hold.
type Lines struct{ text strings.Builder }

// Add adds one line, made [Safe].
func (l *Lines) Add(format string, args ...any) {
	l.text.WriteString(Safe(fmt.Sprintf(format, args...)) + "\n")
}

func (l *Lines) String() string { return l.text.String() }

// Print writes the lines.
func (l *Lines) Print(w io.Writer) error {
	_, err := io.WriteString(w, l.String())
	return err
}
