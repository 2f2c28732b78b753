//go:build !linux

package audit

import "os"

// surelyExistsWithSize leaves the question to a look-up by name.
func surelyExistsWithSize(*os.File, int64) bool { return false }
