package e2e

import (
	"path"
	"strings"
	"testing"
)

const (
	approve   jsonText = `{"action":"accept","content":{"approve":true}}`
	bothModes jsonText = `{"elicitation":{"form":{},"url":{}}}`
	bigPay    jsonText = `{"name":"pay","arguments":{"amount":500}}`
)

// callThroughRounds makes a call, and answers as the client does for as long as the reply asks for input.
func (c *client) callThroughRounds(params jsonText) jsonText {
	reply := c.request("tools/call", params)
	for reply.str("result", "resultType") == "input_required" {
		responses := jsonText(`{}`)
		for _, key := range []string{"ambit_approval", "q"} {
			if request := reply.at("result", "inputRequests", key); request != "" {
				responses = responses.with(key, c.answer(request))
			}
		}
		reply = c.request("tools/call", params.with("inputResponses", responses).with("requestState", reply.at("result", "requestState")))
	}
	return reply
}

func TestApprovalByFormOnStdio(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		p, m := approvalProject(t, mockScript{Modern: modern})
		answers := make(chan jsonText, 1)
		c := p.stdio(clientOptions{modern: modern, capabilities: bothModes, answer: func(request jsonText) jsonText {
			wantContains(t, request.str("params", "message"), `"to": "a\u202eb"`)
			return <-answers
		}}, relayWho...)
		for i, row := range []struct {
			answer jsonText
			status string
		}{
			{`{"action":"cancel"}`, "pending"}, {`{"action":"accept","content":{}}`, "pending"}, {`{"action":"accept","content":{"approve":"true"}}`, "pending"},
			{`{"action":"accept","content":{"approve":false}}`, "denied"}, {`{"action":"decline","content":{"approve":true}}`, "denied"},
		} {
			answers <- row.answer
			id := approvalIn(t, c.callThroughRounds(jsonf(`{"name":"pay","arguments":{"amount":%d,"to":"a\u202eb"}}`, 100+i)))
			wantEqual(t, "after "+string(row.answer), p.approvalStatus(id), row.status)
		}
		wantEqual(t, "calls before a yes", len(m.calls()), 0)
		answers <- approve
		wantVerdict(t, c.callThroughRounds(`{"name":"pay","arguments":{"amount":500,"to":"a\u202eb"}}`), "ok")
		wantEqual(t, "calls after a yes", len(m.calls()), 1)
		if sent := m.log(); strings.Contains(sent, "requestState") || strings.Contains(sent, "inputResponses") {
			t.Errorf("the server heard of the gate's round: %s", sent)
		}
	})
}

func TestApprovalByLinkWhenServed(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		p, m := approvalProject(t, mockScript{})
		s := p.serve(relayWho...)
		links := make(chan string, 1)
		c := s.connect(clientOptions{modern: modern, capabilities: bothModes, answer: func(request jsonText) jsonText {
			wantEqual(t, "mode", request.str("params", "mode"), "url")
			wantEqual(t, "has an elicitationId", request.at("params", "elicitationId") != "", !modern)
			links <- request.str("params", "url")
			return approve
		}})
		for _, row := range [][2]string{{"allow", "ok"}, {"deny", needsApproval}} {
			replies := make(chan jsonText)
			go func() { replies <- c.callThroughRounds(bigPay) }()
			link := <-links
			id := path.Base(link)
			wantEqual(t, "link", link, s.base+"/console/approvals/"+id)
			wantEqual(t, "after the client's own yes", p.approvalStatus(id), "pending")
			p.ambit("approvals", row[0], id)
			wantVerdict(t, <-replies, row[1])
			if !modern {
				wantEqual(t, "completion", c.await("notifications/elicitation/complete").str("params", "elicitationId"), id)
			}
		}
		wantEqual(t, "calls", len(m.calls()), 1)
	})
}

func TestApprovalIsNeverAFormOverHTTP(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		p, _ := approvalProject(t, mockScript{})
		c := p.serve(relayWho...).connect(clientOptions{modern: modern, capabilities: `{"elicitation":{}}`, answer: func(jsonText) jsonText {
			t.Error("a form was offered")
			return approve
		}})
		approvalIn(t, c.callThroughRounds(bigPay))
	})
}

func TestApprovalElsewhereWithdrawsThePrompt(t *testing.T) {
	t.Parallel()
	p, _ := approvalProject(t, mockScript{})
	c := p.stdio(clientOptions{capabilities: bothModes}, relayWho...)
	call := c.start(c.message("tools/call", bigPay))
	prompt := c.await("elicitation/create")
	p.ambit("approvals", "allow", jsonText(p.ambit("approvals", "list", "--json")).str(0, "id"))
	wantVerdict(t, call.wait(), "ok")
	wantEqual(t, "withdrawn", c.await("notifications/cancelled").at("params", "requestId"), prompt.at("id"))
}

func TestApprovalRoundIsSealed(t *testing.T) {
	t.Parallel()
	p, m := approvalProject(t, mockScript{Modern: true})
	options := clientOptions{modern: true, capabilities: bothModes}
	c := p.stdio(options, relayWho...)
	yes := jsonText(`{}`).with("ambit_approval", approve)
	answered := bigPay.with("inputResponses", yes)

	unsolicited := c.request("tools/call", answered)
	wantEqual(t, "an unsolicited answer", unsolicited.str("result", "resultType"), "input_required")
	state := unsolicited.at("result", "requestState")
	for what, params := range map[string]jsonText{
		"a forged state":  answered.with("requestState", `"e30"`),
		"other arguments": answered.with("requestState", state).with("arguments", `{"amount":999}`),
	} {
		wantEqual(t, what, c.request("tools/call", params).at("error", "code"), "-32602")
	}
	overHTTP := p.serve(relayWho...).connect(options)
	approvalIn(t, overHTTP.request("tools/call", answered.with("requestState", state)))
	wantEqual(t, "calls", len(m.calls()), 0)

	wantVerdict(t, c.request("tools/call", answered.with("requestState", state)), "ok")
	c.request("tools/call", answered.with("requestState", state))
	wantEqual(t, "calls after a replay", len(m.calls()), 1)
}

func TestApprovalIsNotAServersOwnQuestion(t *testing.T) {
	overEras(t, func(t *testing.T, modern bool) {
		p, _ := approvalProject(t, mockScript{Modern: modern})
		asked := make(chan string, 8)
		c := p.stdio(clientOptions{modern: modern, capabilities: bothModes, answer: func(request jsonText) jsonText {
			asked <- request.str("params", "message")
			return approve
		}}, relayWho...)
		waiting := approvalIn(t, p.stdio(clientOptions{}, relayWho...).call("pay", `{"amount":500}`))
		question := jsonf(`{"method":"elicitation/create","params":{"message":%q,"requestedSchema":{"type":"object","properties":{}}}}`, waiting)
		reply := wantVerdict(t, c.callThroughRounds(jsonf(`{"name":"ask","arguments":%s}`, question)), "ok")
		wantContains(t, <-asked, "Ambit asks")
		wantEqual(t, "the second question", <-asked, waiting)
		wantContains(t, reply.text(), `"approve":true`)
		wantEqual(t, "the other call", p.approvalStatus(waiting), "pending")
	})
}
