package hook

import (
	"fmt"
	"io"
	"strings"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/rawjson"
)

// blocked is the exit status that blocks a call in every host. Any other failure lets it run.
const blocked = 2

// An answer is what the host is told. The zero answer is silence, which leaves
// the call to the host's own permissions.
type answer struct {
	// decision is "deny" or "ask". It is never "allow", which would skip the host's prompts.
	decision, reason string
	// failed says that the call could not be judged at all.
	failed bool
}

func failure(err error) answer {
	cause := strings.Join(strings.Fields(strings.NewReplacer(":\n", ": ", "\n", "; ").Replace(strings.TrimSpace(err.Error()))), " ")
	return answer{decision: "deny", failed: true, reason: "Denied by Ambit, which could not judge this call: " + cause + ". Tell the user."}
}

// Refuse denies a call because of err, and returns the exit status. host is nil if it is not known.
func Refuse(host *Host, err error, stdout, stderr io.Writer) int {
	return failure(err).write(host, stdout, stderr)
}

func (a answer) write(host *Host, stdout, stderr io.Writer) (status int) {
	if a.decision == "" {
		return 0
	}
	a.reason = terminal.Safe(a.reason)
	if host != nil {
		if _, err := fmt.Fprintf(stdout, "%s\n", a.format(host).JSON()); err == nil && !a.failed {
			return 0
		}
	}
	// Codex blocks on this status only if there is also a reason here.
	_, _ = fmt.Fprintln(stderr, a.reason)
	return blocked
}

func (a answer) format(host *Host) rawjson.Object {
	decision, reason := rawjson.Quote(a.decision), rawjson.Quote(a.reason)
	var o rawjson.Object
	switch host.Name {
	case config.Gemini:
		return o.With("decision", decision).With("reason", reason)
	case config.Cursor:
		return o.With("permission", decision).With("user_message", reason).With("agent_message", reason)
	}
	return o.WithObject("hookSpecificOutput",
		o.With("hookEventName", rawjson.Quote("PreToolUse")).With("permissionDecision", decision).With("permissionDecisionReason", reason))
}
