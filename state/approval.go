package state

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrNotPending reports an approval that can no longer be decided.
var ErrNotPending = errors.New("no longer waiting for a decision")

// A Status is where an approval stands.
type Status string

// An approval starts pending, is allowed or denied by a person, and if allowed is used once.
const (
	Pending Status = "pending"
	Allowed Status = "allowed"
	Denied  Status = "denied"
	Used    Status = "used"
)

// An Approval is a person's leave for one exact call.
type Approval struct {
	ID string `json:"id"`
	// Binding is a digest of the task, chain, tool, arguments and scope entry that asked.
	Binding   string         `json:"-"`
	Principal string         `json:"principal"`
	Task      string         `json:"task,omitempty"`
	Chain     []string       `json:"chain"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
	// Reason says which rule asked, and why.
	Reason string `json:"reason"`
	// Approvers are the roles that may decide. With none, the principal does.
	Approvers []string  `json:"approvers,omitempty"`
	Status    Status    `json:"status"`
	Requested time.Time `json:"requested"`
	Expires   time.Time `json:"expires"`
	DecidedBy string    `json:"decided_by,omitempty"`
	Decided   time.Time `json:"decided,omitzero"`
}
