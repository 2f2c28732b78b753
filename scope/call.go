package scope

import (
	"io/fs"
	"math/big"
	"time"

	"github.com/ambit-gate/ambit/rawjson"
)

// A Call is what a scope judges.
type Call struct {
	Name string
	// NotATool marks a resource or a prompt.
	NotATool         bool
	Action, Category string
	Args             rawjson.Object
	// Defaults holds the default that the tool's schema gives each argument.
	Defaults rawjson.Object
	// Incidental names the arguments that a closed entry lets pass without naming them.
	Incidental []string

	// Disk is the tool's file system. If it is nil, paths are compared as text.
	Disk Disk
	// Root is where relative rules start, and Cwd where relative values do.
	// Both are absolute, or empty where they are not known.
	Root, Cwd string
	// Bases are more folders in which the tool may start a relative value, such
	// as a file server's roots. They only ever add refusals.
	Bases []string

	shares  bool
	scripts []sharedScript
}

// A Disk is a file system as a tool sees it. Its paths are absolute and separated by slashes.
type Disk interface {
	// Resolve follows name from dir, which holds no links, and is empty if name
	// is absolute. It follows every link, dangling ones too, and keeps the
	// parts that do not exist yet.
	Resolve(dir, name string) (resolved string, exists bool, err error)
	ReadDir(dir string) ([]fs.DirEntry, error)
	// ReadFile returns a regular file's content. One of over limit bytes is an error.
	ReadFile(name string, limit int64) ([]byte, error)
	// Home is what ~ stands for, or "" if that is not known.
	Home() string
}

// A History is what a task has done so far.
type History interface {
	// Spent sums a counter over the last per, or over the whole task if per is 0.
	Spent(counter string, per time.Duration) (*big.Rat, error)
	// Called reports whether a tool that matches the pattern was called.
	Called(toolPattern string) (bool, error)
	// Succeeded reports whether such a call succeeded.
	Succeeded(toolPattern string) (bool, error)
	// Saw reports whether [Scope.Facts] returned fact for one of the task's results.
	Saw(fact string) (bool, error)
}

// A Verdict is a scope's answer. With neither a Refusal nor an Ask, the call passes.
type Verdict struct {
	Refusal *Refusal
	// Ask is set when the call passes only with a person's approval.
	Ask *Ask
	// Spends is what the call uses up if it goes ahead. The amounts must not be changed.
	Spends []Spend
	// Rule cites what let the call pass.
	Rule string
}

// The codes of a [Refusal].
const (
	ToolOutOfScope     = "tool-out-of-scope"
	ArgumentOutOfScope = "argument-out-of-scope"
	BudgetSpent        = "budget-spent"
	OutOfOrder         = "out-of-order"
)

// A Refusal says why a call is outside a scope.
type Refusal struct {
	Code string
	// Argument names the argument at fault, if one is.
	Argument string
	// Message is a sentence for the model. It may quote bounds and patterns,
	// but never the values of equals, one_of or from.
	Message string
	// Rule cites the rule: its file and line if they are known, and its keys.
	Rule string
}

// An Ask says that a person must approve a call.
type Ask struct {
	// Entry is the key under tools that asks.
	Entry string
	// Reason is a sentence for the person, and Rule cites the rule.
	Reason, Rule string
	// Approvers are the roles that may approve. With none, the principal may.
	Approvers []string
}

// A Spend is an amount to add to a counter.
type Spend struct {
	// Counter is unique and stable within a scope, as tools.pay.args.amount.total is.
	Counter string
	Amount  *big.Rat
	// Per is the counter's window, or 0 if it covers the whole task.
	Per time.Duration
}
