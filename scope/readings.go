package scope

import (
	"net/url"
	"runtime"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/shell"
)

// readings returns every path that some tool would take a value for. Rules must hold for all of them.
func readings(value string) []string {
	all := []string{value}
	for _, read := range []func(string) string{trimmed, fromFileURI, unescaped, slashed, withoutStream} {
		for _, name := range all {
			if other := read(name); other != "" && !slices.Contains(all, other) {
				all = append(all, other)
			}
		}
	}
	return all
}

// trimmed drops the padding that tools forgive, and what follows a NUL.
func trimmed(name string) string {
	name, _, _ = strings.Cut(name, "\x00")
	return strings.Trim(strings.TrimSpace(name), `"'`)
}

// withoutStream drops what Windows reads as the name of a file's own content, as in a.txt::$DATA.
func withoutStream(name string) string {
	name, _, _ = strings.Cut(name, "::$")
	return name
}

func isFileURI(name string) bool { return len(name) > 5 && strings.EqualFold(name[:5], "file:") }

// fromFileURI returns the path in a file: URI, or "".
func fromFileURI(name string) string {
	if !isFileURI(name) {
		return ""
	}
	name = slashed(name[len("file:"):])
	if authority, ok := strings.CutPrefix(name, "//"); ok {
		_, name, _ = strings.Cut(authority, "/")
		name = "/" + name
	}
	if end := strings.IndexAny(name, "?#"); end >= 0 {
		name = name[:end]
	}
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	if name != "" && shell.HasDrive(name[1:]) {
		return name[1:]
	}
	return name
}

// unescaped decodes the percent escapes that can move a path: dots, slashes, and percent itself.
func unescaped(name string) string {
	for range 3 {
		if !strings.Contains(name, "%2") && !strings.Contains(name, "%5") {
			break
		}
		for _, pair := range [][2]string{{"%2e", "."}, {"%2f", "/"}, {"%5c", `\`}, {"%25", "%"}} {
			name = strings.ReplaceAll(strings.ReplaceAll(name, pair[0], pair[1]), strings.ToUpper(pair[0]), pair[1])
		}
	}
	return name
}

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// usesBackslash reports whether a backslash in name can only be a separator.
func usesBackslash(name string) bool { return runtime.GOOS == "windows" || shell.HasDrive(name) }
