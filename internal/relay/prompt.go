package relay

import (
	"fmt"

	"github.com/ambit-gate/ambit/internal/approvalview"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/state"
)

const (
	elicit = "elicitation/create"
	// The revisions that brought each kind of prompt.
	formsSince, linksSince = "2025-06-18", "2025-11-25"
	// maxFormText is what a client's dialog can be trusted to show whole.
	maxFormText = 8 << 10

	approveField = "approve"
	// formSchema starts at no, so that accepting it unread approves nothing.
	formSchema = `{"type":"object","properties":{"` + approveField +
		`":{"type":"boolean","title":"Allow this call, once","default":false}},"required":["` + approveField + `"]}`
)

// A prompt is an elicitation that asks for an approval: a form, or else a link to the console.
type prompt struct {
	form   bool
	params rawjson.Object
}

// isOwnClient reports whether the client is the program that started this
// process, for the person. Over HTTP, whoever answers a form may be the agent.
func (x *exchange) isOwnClient() bool { return x.header == nil && x.credential.Local }

// promptFor returns nil if the client has no prompt that suits, or its user is not the one to decide.
func (x *exchange) promptFor(a *state.Approval) *prompt {
	capabilities, _ := rawjson.Parse(x.client.Capabilities)
	if len(a.Approvers) > 0 || capabilities.Get("elicitation").Kind() != '{' {
		return nil
	}
	modes, version := capabilities.Object("elicitation"), x.client.Version
	text := func(name, value string) rawjson.Member {
		return rawjson.Member{Name: name, Value: rawjson.Quote(value)}
	}

	// A client that names no mode has forms.
	if x.isOwnClient() && version >= formsSince && (modes.Get("form") != nil || modes.Get("url") == nil) {
		message := "Ambit asks: may this call run?\n\n" + approvalview.Call(a)
		if len(message) > maxFormText {
			return nil
		}
		params := rawjson.Object{text("message", message), {Name: "requestedSchema", Value: []byte(formSchema)}}
		if version >= linksSince {
			params = append(params, text("mode", "form"))
		}
		return &prompt{form: true, params: params}
	}
	if x.header == nil || version < linksSince || modes.Get("url").Kind() != '{' {
		return nil
	}
	params := rawjson.Object{
		text("mode", "url"), text("url", x.ApprovalURL(a.ID)),
		text("message", fmt.Sprintf("A call to %.128q needs your approval. Open Ambit's console to see it and decide.", terminal.Safe(a.Tool))),
	}
	if !x.modern {
		params = append(params, text("elicitationId", a.ID))
	}
	return &prompt{params: params}
}

// howToApprove is for the model to pass on. The link is empty where no console is served.
func howToApprove(a *state.Approval, link string) string {
	who, ways := "The user", "with `ambit approvals allow "+a.ID+"`"
	if len(a.Approvers) > 0 {
		who = "Only " + approvalview.Deciders(a)
	}
	if link != "" {
		ways = "at " + link + " or " + ways
	}
	return fmt.Sprintf("%s can give it, %s.", who, ways)
}
