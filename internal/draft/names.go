package draft

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// maxName is the longest tool name that every model's API takes.
const maxName = 64

// ClientName returns the name for [Line.Name]: "" if prefix and key make one that every
// client takes, and otherwise one that does. It depends on no other tool, so it stays as the list changes.
func ClientName(prefix, key string) string {
	name := prefix + key
	if len(name) <= maxName && safe(name) == name {
		return ""
	}
	sum := sha256.Sum256([]byte(name))
	suffix := "_" + hex.EncodeToString(sum[:4])
	name = safe(name)
	return name[:min(len(name), maxName-len(suffix))] + suffix
}

// safe replaces all but ASCII letters, digits, _ and -.
func safe(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}
