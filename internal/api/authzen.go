package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	evaluationPath  = "/access/v1/evaluation"
	evaluationsPath = "/access/v1/evaluations"
)

// A batch runs to its end, or stops after the first denial or permit.
const (
	executeAll   = "execute_all"
	stopOnDeny   = "deny_on_first_deny"
	stopOnPermit = "permit_on_first_permit"
)

type answer struct {
	Decision bool    `json:"decision"`
	Context  details `json:"context,omitzero"`
}

// details are a denial with its message, the id of an allowed call's record, or why there was no decision.
type details struct {
	*ambit.Denial
	ID     string   `json:"id,omitempty"`
	Reason string   `json:"reason,omitempty"`
	Error  *failure `json:"error,omitzero"`
}

func answerOf(id string, denial *ambit.Denial) answer {
	if denial == nil {
		return answer{true, details{ID: id}}
	}
	return answer{false, details{Denial: denial, ID: denial.ID, Reason: denial.Message}}
}

type options struct {
	semantic string
	dryRun   bool
}

func readOptions(body rawjson.Object) (o options, err error) {
	given, err := optionalObject(body, "", "options", "evaluations_semantic", "dry_run")
	if err != nil {
		return o, err
	}
	if o.dryRun = given.True("dry_run"); !o.dryRun && !absent(given, "dry_run") && given.Get("dry_run").Kind() != 'f' {
		return o, errors.New("options.dry_run must be true or false")
	}
	o.semantic, err = optionalText(given, "options.", "evaluations_semantic")
	if o.semantic = cmp.Or(o.semantic, executeAll); err != nil || !slices.Contains([]string{executeAll, stopOnDeny, stopOnPermit}, o.semantic) {
		return o, fmt.Errorf("options.evaluations_semantic must be %s, %s or %s", executeAll, stopOnDeny, stopOnPermit)
	}
	return o, body.CheckCase("options", "evaluations")
}

func openEvaluation(r *request) (a *asker, o options, err error) {
	if a, err = askerOf(r); err != nil {
		return nil, o, err
	}
	body, err := r.object()
	if err != nil {
		return nil, o, err
	}
	if o, err = readOptions(body); err != nil {
		return nil, o, badRequest(err)
	}
	return a, o, nil
}

func evaluateOne(r *request) (any, error) {
	a, o, err := openEvaluation(r)
	if err != nil {
		return nil, err
	}
	return a.evaluateBody(o)
}

func (a *asker) evaluateBody(o options) (any, error) {
	q, err := readQuestion(a.body)
	if err != nil {
		return nil, badRequest(err)
	}
	if err := a.mayAsk(q); err != nil {
		return nil, err
	}
	return a.evaluate(q, o.dryRun)
}

func evaluateMany(r *request) (any, error) {
	a, o, err := openEvaluation(r)
	if err != nil {
		return nil, err
	}
	items, err := a.readBatch()
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return a.evaluateBody(o)
	}
	answers := make([]answer, 0, len(items))
	for _, item := range items {
		var next answer
		if item.err != nil {
			next.Context.Error = badRequest(item.err)
		} else if next, err = a.evaluate(item.question, o.dryRun); err != nil {
			return nil, err
		}
		answers = append(answers, next)
		if next.Decision && o.semantic == stopOnPermit || !next.Decision && o.semantic == stopOnDeny {
			break
		}
	}
	return map[string][]answer{"evaluations": answers}, nil
}

// An item is one evaluation of a batch, or why it cannot be read.
type item struct {
	*question
	err error
}

// readBatch fills in the defaults. Whatever refuses the whole batch is found before anything is spent.
func (a *asker) readBatch() (items []item, err error) {
	if absent(a.body, "evaluations") {
		return nil, nil
	}
	elements, err := rawjson.Elements(a.body.Get("evaluations"))
	if err != nil || len(elements) > wire.MaxBatch {
		return nil, fail(http.StatusBadRequest, "evaluations must be a list of at most %d objects", wire.MaxBatch)
	}
	if err := a.body.CheckCase(entities...); err != nil {
		return nil, badRequest(err)
	}
	defaults := slices.DeleteFunc(slices.Clone(a.body), func(m rawjson.Member) bool {
		return !slices.Contains(entities, m.Name) || m.Value.Kind() == 'n'
	})
	room := a.limit
	for i, element := range elements {
		evaluation, err := rawjson.Parse(element)
		if err != nil {
			return nil, fail(http.StatusBadRequest, "evaluations[%d]: %v", i, err)
		}
		for _, given := range defaults {
			if absent(evaluation, given.Name) {
				evaluation = append(evaluation.Without(given.Name), given)
			}
		}
		if room -= int64(evaluation.Size()); room < 0 {
			return nil, fail(http.StatusRequestEntityTooLarge, "with their defaults, the evaluations are over the limit of %d bytes (limits.message_size)", a.limit)
		}
		q, err := readQuestion(evaluation)
		if err == nil {
			if err := a.mayAsk(q); err != nil {
				return nil, err
			}
		}
		items = append(items, item{q, err})
	}
	return items, nil
}

func (a *asker) evaluate(q *question, dryRun bool) (answer, error) {
	ctx, caller := a.context(), a.caller(q)
	kind := policy.Kind(q.resourceType)
	call := ambit.Call{Door: door, Method: q.method, Name: q.name}
	switch {
	case needsOnlyAdmission(q.method):
		return answerOf("", a.Gate.AdmitRequest(ctx, caller, call)), nil
	case slices.Contains(kindsFor(q.method), kind):
		call = callOf(a.Snapshot, q.method, doorway.Subject{Kind: kind, Name: q.name, Arguments: q.arguments})
	default:
		err := fail(http.StatusBadRequest, "action.name %.64q on a resource of type %.64q is not an MCP request, such as tools/call on a tool", q.method, q.resourceType)
		a.Gate.Refuse(caller, call, err)
		return answer{Context: details{Error: err}}, nil
	}
	if !dryRun {
		d := a.AuthorizeTraced(ctx, a.http.Header, caller, call)
		return answerOf(d.ID, d.Denial), nil
	}
	if a.point == "" {
		// An agent must not be able to feel out its rules unseen.
		tried := rawjson.Object{{Name: string(kind), Value: rawjson.Quote(q.name)}}.WithObject("arguments", q.arguments)
		finish, err := a.Gate.RecordAction(caller, "dry-run", tried)
		if err != nil {
			return answer{}, err
		}
		defer finish(nil)
	}
	return answerOf("", a.Gate.Explain(ctx, caller, call).Denial), nil
}

func discover(r *request) (any, error) {
	public := r.PublicURL(r.http)
	base := (&url.URL{Scheme: public.Scheme, Host: public.Host}).String()
	return struct {
		Point string `json:"policy_decision_point"`
		One   string `json:"access_evaluation_endpoint"`
		Many  string `json:"access_evaluations_endpoint"`
	}{base, base + evaluationPath, base + evaluationsPath}, nil
}
