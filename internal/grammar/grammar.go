// Package grammar lists the keys of a scope. Its parser takes no other, and its JSON Schema is made from them.
package grammar

// A Key is one that a scope may hold.
type Key struct {
	Name string
	// Value names what the key takes: text, texts, flag, number, count, duration, choice,
	// value, values, rules (by argument), alternatives, entries or origin.
	Value string
	Doc   string
	// Choices are the words that a choice takes.
	Choices []string
}

// The choices of mode and of on_deny.
var (
	Modes  = []string{"strict", "permissive", "audit"}
	OnDeny = []string{"continue", "stop"}
)

// Scope holds the keys of a scope itself.
var Scope = []Key{
	{"description", "text", "What the task is for.", nil},
	{"mode", "choice", "strict: only `tools`. permissive: also `allow`. audit: block nothing, and record what would be blocked.", Modes},
	{"ttl", "duration", "How long the task lasts. The default is 1h.", nil},
	{"allow", "texts", "Categories, actions or name patterns that pass with any arguments.", nil},
	{"deny", "texts", "Categories, actions or name patterns that never pass.", nil},
	{"protect", "texts", "Globs that no argument or shell operand may name. One that starts with ! exempts.", nil},
	{"args", "rules", "Rules for the argument of each name, in any call that carries it.", nil},
	{"on_deny", "choice", "stop: the first call outside the scope revokes the task.", OnDeny},
	{"tools", "entries", "An entry for each tool name or pattern. A tool that matches one is held to it, whatever `allow` says.", nil},
}

// Entry holds the keys of an entry under tools.
var Entry = []Key{
	{"args", "rules", "A rule for each argument. Others are refused, unless the entry is open.", nil},
	{"open", "flag", "Let arguments that are not named pass.", nil},
	{"max_calls", "count", "The most calls in the task.", nil},
	{"per", "duration", "Makes max_calls and each total a moving window for each principal.", nil},
	{"after", "texts", "Tools that must all have succeeded in this task.", nil},
	{"never_after", "texts", "Tools that end this entry once the task has called any of them.", nil},
	{"ask", "rules", "Rules that replace those of the same arguments. A call that passes only with them needs approval.", nil},
	{"always_ask", "flag", "Every call that passes needs approval.", nil},
	{"approvers", "texts", "The roles that may approve. The default is the principal.", nil},
}

// Rule holds the keys of a rule for an argument.
var Rule = []Key{
	{"any", "flag", "Any value passes, and so does none.", nil},
	{"optional", "flag", "The argument may be left out.", nil},
	{"equals", "value", "The one JSON value that passes.", nil},
	{"one_of", "values", "The values that pass.", nil},
	{"pattern", "text", "An RE2 expression that the whole string must match.", nil},
	{"max_length", "count", "The most characters in the string.", nil},
	{"min", "number", "The least number.", nil},
	{"max", "number", "The greatest number.", nil},
	{"total", "number", "The most that the task's values may add up to.", nil},
	{"path", "texts", "Globs, one of which the path must match.", nil},
	{"except", "texts", "Beside path, globs to refuse. Beside command, commands to refuse.", nil},
	{"base", "text", "The absolute folder where relative paths start.", nil},
	{"url", "texts", "Patterns of the form [scheme://]host[:port][/path-glob].", nil},
	{"links", "texts", "URL patterns that every link in the text must match. [] allows none.", nil},
	{"email", "texts", "Patterns that every address must match: name@domain or *@domain.", nil},
	{"command", "texts", "The first words of each command that may run, or a set such as @git.", nil},
	{"writes", "texts", "Globs of the files that a command's output may be redirected to.", nil},
	{"read_only", "texts", "Globs that no command may change.", nil},
	{"env", "texts", "The variables that a command may set.", nil},
	{"paths", "texts", "Globs that a command's operands must stay inside.", nil},
	{"from", "origin", "The value must have come from a field of an earlier result in this task.", nil},
	{"fields", "rules", "Rules for the members of an object.", nil},
	{"open", "flag", "Beside fields, lets other members pass.", nil},
	{"any_of", "alternatives", "Rules, one of which must pass.", nil},
}

// Origin holds the keys under from.
var Origin = []Key{
	{"tool", "text", "The tool that returned the value.", nil},
	{"path", "text", "An RFC 9535 JSONPath into its result, such as $[*].iban.", nil},
}
