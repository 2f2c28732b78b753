// Package buildinfo says which build of Ambit this is.
package buildinfo

import (
	"cmp"
	"runtime/debug"
)

// version is set by the linker in a release build.
var version string

// Version is the release's version, or else what the Go toolchain recorded.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "devel")
	}
	return cmp.Or(version, "devel")
}
