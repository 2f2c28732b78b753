// Package ambit decides whether an AI agent may make a tool call, before the call runs:
//
//	allowed = the person's ceiling ∩ the capability of every agent in the chain ∩ the scope of the task
//
// Make a [Gate] with [New]. Ask [Gate.Authorize] before each call, and report
// the result with [Decision.Finish]. [Gate.Filter] says which tools to show a
// model, and [Gate.Explain] tries a call without recording or spending anything.
package ambit
