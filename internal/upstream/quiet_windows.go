package upstream

import "net"

// Windows has no read that does not wait, so every request goes through net/http's Transport.
const canTellQuiet = false

func isQuiet(*net.TCPConn) bool { return false }
