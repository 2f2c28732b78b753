// Package wire reads and writes MCP's JSON-RPC messages as raw JSON: the
// envelope, its framing on stdio and in event streams, and the HTTP headers that
// mirror it. Use [Parse] for what clients send and [ParseReply] for servers.
package wire

import "slices"

// The newest revision of each era.
const (
	Latest       = "2026-07-28"
	LatestLegacy = "2025-11-25"
)

// Versions lists the supported revisions, newest first.
var Versions = []string{Latest, LatestLegacy, "2025-06-18", "2025-03-26", "2024-11-05"}

// Supported reports whether version is one of [Versions].
func Supported(version string) bool { return slices.Contains(Versions, version) }

// Modern reports whether a revision does without the initialize handshake.
func Modern(version string) bool { return version >= Latest }

// JSON-RPC and MCP error codes.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeResourceNotFound   = -32002 // legacy only
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
	CodeURLElicitation     = -32042 // legacy only
)

// Keys of _meta.
const (
	MetaProtocolVersion    = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo         = "io.modelcontextprotocol/clientInfo"
	MetaClientCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaServerInfo         = "io.modelcontextprotocol/serverInfo"
	MetaLogLevel           = "io.modelcontextprotocol/logLevel"
	MetaSubscriptionID     = "io.modelcontextprotocol/subscriptionId"
	MetaRelatedTask        = "io.modelcontextprotocol/related-task"
	MetaProgressToken      = "progressToken"

	MetaAmbitPrefix = "dev.ambit/"
	MetaTask        = MetaAmbitPrefix + "task"
	MetaChain       = MetaAmbitPrefix + "chain"
	MetaDenial      = MetaAmbitPrefix + "denial"
)

// ExtensionTasks names the modern era's tasks among a party's extensions.
const ExtensionTasks = "io.modelcontextprotocol/tasks"

// HTTP headers, in the canonical form that indexes an http.Header.
const (
	HeaderVersion     = "Mcp-Protocol-Version"
	HeaderSession     = "Mcp-Session-Id"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
	HeaderLastEventID = "Last-Event-Id"
)

// Ambit's own headers, which go no further than the gateway.
const (
	HeaderTask  = "Ambit-Task"
	HeaderChain = "Ambit-Chain"
)

// CodeDenied is Ambit's own JSON-RPC error, outside the range that the protocol keeps.
const CodeDenied = -31403
