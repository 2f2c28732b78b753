package shell

import (
	"path"
	"runtime"
	"strings"
)

// HasDrive reports whether name starts like C:/ or C:\.
func HasDrive(name string) bool {
	return len(name) > 2 && isLetter(name[0]) && name[1] == ':' && (name[2] == '/' || name[2] == '\\')
}

// Join puts name under dir, unless it has a start of its own. It does not clean
// the result, because what ".." means depends on the links before it.
func Join(dir, name string) string {
	if dir == "" || IsAbs(name) || strings.HasPrefix(name, "~") || strings.HasPrefix(name, Unknown) {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// Clean is path.Clean, except that ".." does not remove a drive.
func Clean(name string) string {
	if HasDrive(name) {
		return strings.ToUpper(name[:2]) + path.Clean("/"+name[3:])
	}
	return path.Clean(name)
}

// Below returns the part of name under dir, and whether name is dir or lies under it.
func Below(dir, name string) (string, bool) {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	if !ok || rest != "" && rest[0] != '/' {
		return "", false
	}
	return strings.TrimPrefix(rest, "/"), true
}

// IsAbs reports whether a slash-separated path is absolute on this system.
func IsAbs(name string) bool {
	return path.IsAbs(name) || runtime.GOOS == "windows" && HasDrive(name)
}
