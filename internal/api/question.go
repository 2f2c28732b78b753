package api

import (
	"cmp"
	"errors"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// entities are the members of an evaluation. In a batch, each replaces its default whole.
var entities = []string{"subject", "action", "resource", "context"}

// A question is one AuthZEN evaluation. Members that it does not know are ignored, as the standard demands.
type question struct {
	subjectType, principal string
	// claims and roles count only from an enforcement point.
	claims rawjson.Object
	roles  []string

	method, resourceType, name string
	arguments                  rawjson.Object

	agent string
	// beside holds the task and the chain, as an MCP request's _meta would.
	beside rawjson.Object
}

func readQuestion(o rawjson.Object) (*question, error) {
	var first error
	text := func(text string, err error) string {
		first = cmp.Or(first, err)
		return text
	}
	object := func(o rawjson.Object, path, name string, read ...string) rawjson.Object {
		member, err := optionalObject(o, path, name, read...)
		first = cmp.Or(first, err)
		return member
	}
	subject := object(o, "", "subject", "type", "id", "properties")
	action := object(o, "", "action", "name", "properties")
	resource := object(o, "", "resource", "type", "id", "properties")
	context := object(o, "", "context", "agent", "chain", "task", "arguments")
	q := &question{
		subjectType:  text(requiredText(subject, "subject.", "type")),
		principal:    text(requiredText(subject, "subject.", "id")),
		claims:       object(subject, "subject.", "properties", "roles"),
		method:       text(requiredText(action, "action.", "name")),
		resourceType: text(requiredText(resource, "resource.", "type")),
		name:         text(requiredText(resource, "resource.", "id")),
		agent:        text(optionalText(context, "context.", "agent")),
	}
	if !absent(context, "chain") {
		// An empty chain is how most languages say that there is no agent.
		if elements, err := rawjson.Elements(context.Get("chain")); err != nil || len(elements) > 0 {
			q.beside = q.beside.With(wire.MetaChain, context.Get("chain"))
		}
	}
	if !absent(context, "task") {
		q.beside = q.beside.With(wire.MetaTask, context.Get("task"))
	}
	// The profile has no place for arguments. Ignoring a likely one would judge another call than the one that runs.
	for _, arguments := range []rawjson.Object{
		object(context, "context.", "arguments"),
		object(object(action, "action.", "properties", "arguments"), "action.properties.", "arguments"),
		object(object(resource, "resource.", "properties", "arguments"), "resource.properties.", "arguments"),
	} {
		if arguments != nil && q.arguments != nil {
			first = cmp.Or(first, errors.New("arguments are given in more than one place"))
		} else if arguments != nil {
			q.arguments = arguments
		}
	}
	return q, cmp.Or(first, o.CheckCase(entities...), q.readRoles())
}

func (q *question) readRoles() error {
	if absent(q.claims, "roles") {
		return nil
	}
	roles, ok := rawjson.Texts(q.claims.Get("roles"))
	if !ok {
		return errors.New("subject.properties.roles must be a list of strings")
	}
	q.roles, q.claims = roles, q.claims.Without("roles")
	return nil
}
