package upstream

// Windows has no read that does not wait, so every request goes through net/http's Transport.
const canTellQuiet = false

func isQuiet(uintptr) bool { return false }
