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
//
// # Building a door
//
// The rest is for a program that relays or hosts calls in a way of its own, as
// Ambit's gateway, hook and API do.
//
//   - Who calls: [Identified], [Gate.Present], [Caller.Asserting], [Caller.Unreadable], [Gate.Admit].
//   - A call: ask [Gate.Authorize] first, and report the result with [Decision.Finish] or [Decision.Run].
//   - Without recording or spending: [Gate.Explain], [Gate.Filter], [Gate.MayUse], [Gate.Survey], [Gate.Budgets].
//   - Tasks and approvals: [Gate.StartTask], [Caller.Narrow], [Gate.Delegate], [Gate.Approve].
//   - Records of what is no decision: [Gate.Refuse], [Gate.RecordChange], [Gate.RecordAction], [Gate.RecordRequest].
package ambit
