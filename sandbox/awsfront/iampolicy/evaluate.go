package iampolicy

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// Request is an attempt to act on a resource.
type Request struct {
	// Principal is an ARN or a service's name. It is empty for an anonymous client.
	Principal string
	Action    string
	Resource  string
	// Context holds the condition keys that the request carries.
	Context map[string]string
}

// Decision is what policies say about a Request.
type Decision int

// A greater decision overrides a lesser one.
const (
	NotMentioned Decision = iota
	Allowed
	Denied
)

// Evaluate decides a request within one account, where an Allow in any of the documents is enough.
func Evaluate(request Request, documents ...Document) Decision {
	context := map[string]string{}
	for key, value := range request.Context {
		context[strings.ToLower(key)] = value
	}
	decision := NotMentioned
	for _, document := range documents {
		for _, statement := range document.Statement {
			if !statement.covers(request) || !statement.conditionsHold(context) {
				continue
			}
			if statement.Effect == "Deny" {
				return Denied
			}
			decision = Allowed
		}
	}
	return decision
}

func (s Statement) covers(request Request) bool {
	isAction := func(pattern string) bool {
		return Matches(strings.ToLower(pattern), strings.ToLower(request.Action))
	}
	isResource := func(pattern string) bool { return Matches(pattern, request.Resource) }
	// Allowing an account only hands the decision to its identity policies; denying it binds all its roles.
	wholeAccount := s.Effect == "Deny"
	return selects(s.Action, s.NotAction, isAction) &&
		selects(s.Resource, s.NotResource, isResource) &&
		(s.Principal == nil || s.Principal.include(request.Principal, wholeAccount)) &&
		!s.NotPrincipal.include(request.Principal, false)
}

func selects(only, except []string, matches func(string) bool) bool {
	return (len(only) == 0 || slices.ContainsFunc(only, matches)) && !slices.ContainsFunc(except, matches)
}

func (p Principals) include(principal string, wholeAccount bool) bool {
	accepted := []string{"*"}
	if principal != "" {
		accepted = append(accepted, principal)
	}
	if parsed, err := arn.Parse(principal); err == nil && wholeAccount {
		root := arn.ARN{Partition: parsed.Partition, Service: "iam", AccountID: parsed.AccountID, Resource: "root"}
		accepted = append(accepted, parsed.AccountID, root.String())
	}
	for _, names := range p {
		if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(accepted, name) }) {
			return true
		}
	}
	return false
}
