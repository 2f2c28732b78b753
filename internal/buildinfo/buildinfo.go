// Package buildinfo says which build of Ambit this is.
package buildinfo

import (
	"cmp"
	"runtime"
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

// A Build is what a bug report needs to know of the binary.
type Build struct {
	Version string `json:"version"`
	// Commit is empty unless the binary was built in a git checkout.
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Describe returns this build.
func Describe() Build {
	b := Build{Version: Version(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = setting.Value
			}
		}
	}
	return b
}

// String is one line, which starts with the program's name and version.
func (b Build) String() string {
	details := b.Go + ", " + b.Platform
	if b.Commit != "" {
		details += ", commit " + b.Commit
	}
	return "ambit " + b.Version + " (" + details + ")"
}
