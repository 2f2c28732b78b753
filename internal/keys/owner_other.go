//go:build !unix

package keys

import "io/fs"

// keepOwner has nothing to do where a new file takes its directory's access rules.
func keepOwner(string, fs.FileInfo) error { return nil }
