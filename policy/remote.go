package policy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/ambit-gate/ambit/internal/web"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	// Without strict errors, a deny rule that fails is undefined and so denies nothing.
	decisionPath = "/v1/data/ambit/gate/decision?strict-builtin-errors=true"
	// decisionVersion changes whenever an older ambit.rego would misread the input.
	decisionVersion = 1

	remoteTimeout        = 2 * time.Second
	remoteTimeoutPerItem = time.Millisecond
	maxAnswerBytes       = 32 << 20
)

type remote struct {
	vocabulary *Vocabulary
	url        string
	client     http.Client
}

// NewRemote returns an engine that asks the OPA server at a base URL, once for
// each Judge or Preview. The server holds [Shipped], and the operator's deny
// rules in package ambit; Preview does not consult those. The client may be nil.
func NewRemote(v *Vocabulary, url string, client *http.Client) Engine {
	r := &remote{vocabulary: v, url: strings.TrimRight(url, "/") + decisionPath}
	if client != nil {
		r.client = *client
	}
	// Arguments and claims go to the configured server and nowhere else.
	r.client.CheckRedirect = web.NoRedirect
	return r
}

func (r *remote) Judge(ctx context.Context, facts *Facts, item Item, args rawjson.Object) (Verdict, error) {
	read := &reads{everything: true}
	caller, err := callerFields(facts, read)
	if err != nil {
		return Verdict{}, err
	}
	arguments, refusal := argumentsObject(args)
	var call ast.Object
	if refusal == nil {
		call = callInput(r.vocabulary, read, caller, item, arguments)
	}
	verdicts, decision, err := r.ask(ctx, facts, []Item{item}, call)
	if err != nil {
		return Verdict{}, err
	}
	denied := member(decision, "deny")
	keys, ok := listOf(member(decision, "argument_keys"), textOf)
	if denied == nil || !ok {
		return Verdict{}, errMalformed
	}
	if refusal == nil {
		read := newReads()
		read.allArguments = true
		for _, key := range keys {
			read.keys.add(key)
		}
		refusal = read.checkCase(arguments, notRead)
	}
	verdict := verdicts[0]
	if verdict.Denials = readDenials(denied); refusal != nil && verdict.Ceiling {
		verdict.Denials = unreadable(refusal)
	}
	return verdict, nil
}

func (r *remote) Preview(ctx context.Context, facts *Facts, items []Item) ([]Verdict, error) {
	verdicts, _, err := r.ask(ctx, facts, items, nil)
	return verdicts, err
}

// ask returns the server's verdicts, and the whole decision that they came in.
func (r *remote) ask(ctx context.Context, facts *Facts, items []Item, call ast.Object) ([]Verdict, *ast.Term, error) {
	input, err := shippedInput(r.vocabulary, facts, items)
	if err != nil {
		return nil, nil, err
	}
	if call != nil {
		input.Insert(ast.StringTerm("call"), ast.NewTerm(call))
	}
	request, err := ast.JSON(ast.NewObject(field("input", ast.NewTerm(input))))
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout+time.Duration(len(items))*remoteTimeoutPerItem)
	defer cancel()
	answer, err := r.post(ctx, util.MustMarshalJSON(request))
	if err != nil {
		return nil, nil, fmt.Errorf("OPA server: %w", err)
	}
	decision := member(answer, "result")
	if !ast.InternedTerm(decisionVersion).Equal(member(decision, "version")) {
		return nil, nil, errors.New("OPA server: it does not hold this version of the shipped policy; load what `ambit policy` prints")
	}
	verdicts, err := readVerdicts(member(decision, "verdicts"), len(items))
	return copyVerdicts(verdicts), decision, err
}

func (r *remote) post(ctx context.Context, body []byte) (*ast.Term, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return nil, web.WithoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	// This sends no header, but lets net/http retry on a kept-alive connection that a restart closed.
	request.Header["Idempotency-Key"] = nil
	response, err := r.client.Do(request)
	if err != nil {
		return nil, web.WithoutURL(err)
	}
	defer response.Body.Close()
	answer, err := web.ReadAnswer(response, maxAnswerBytes)
	switch {
	case response.StatusCode != http.StatusOK:
		// The body can quote arguments, which can be secret.
		return nil, fmt.Errorf("status %d; its own log has the cause", response.StatusCode)
	case err != nil:
		return nil, err
	}
	return parseJSON(answer)
}
