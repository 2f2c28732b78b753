// Package ambit decides whether an AI agent may make a tool call, before the call runs:
//
//	allowed = the person's ceiling ∩ the capability of every agent in the chain ∩ the scope of the task
//
// Most programs need four functions. [New] makes a gate from Go values, with no
// file or database. [WithCaller] puts the person into a context, once. [Guard]
// wraps a tool function so that the gate is asked first. [SubAgent] wraps an
// agent, so that the tools it calls see one more hop. A tool that is not
// wrapped behaves as before.
//
// A refused call returns a *[Denial], whose text is written for the model: hand
// it back as the tool's result, and carry on. [ErrAbort] ends the run instead.
//
// [Gate.WithScope] holds a context to a task's scope, which limits arguments,
// budgets and order. A [Check] is a rule of your own, which can only deny.
// [Gate.Offer] says which tools to show a model.
//
// For an MCP server or client, use package ambitmcp, and for tests ambittest.
// To build another door, ask [Gate.Authorize] before each call and report the
// result with [Decision.Finish]. [Gate.Explain] tries a call without recording
// or spending anything.
package ambit
