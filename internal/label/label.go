// Package label holds the words that the gate writes in a record and that replay and the
// console read back. Logs outlive a release, so a change here changes how old ones are read.
package label

import "strconv"

// The subjects of steps.
const (
	Ceiling  = "ceiling"
	Approval = "approval"
	// Check is a program's own rule.
	Check = "check"
	// TaskBlocks starts every [TaskBlock].
	TaskBlocks = "task block "
)

// Agent is the subject of the step by a hop's capability.
func Agent(id string) string { return "agent " + id }

// TaskBlock is the subject of the step by a token's block, given its index.
func TaskBlock(i int) string { return TaskBlocks + strconv.Itoa(i+1) }

const (
	// SelfGuard is the rule that keeps an agent from the gate's own files and commands.
	SelfGuard = "the gate guards itself"
	// OnDeny is who revoked a task that its own scope stopped.
	OnDeny = "on_deny"
	// CapabilityOutage starts the reason of a denial for which a supplier gave no answer.
	CapabilityOutage = "reading the capability"
)
