package iampolicy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const role = "arn:aws:iam::123456789012:role/node"

func decide(t *testing.T, principal, statements string) Decision {
	t.Helper()
	document, err := Parse(`{"Statement":[` + statements + `]}`)
	require.NoError(t, err)
	return Evaluate(Request{principal, "efs:Mount", "fs/1", map[string]string{"aws:Tls": "true", "efs:Point": "ap/1", "aws:SourceIp": "10.0.0.1"}}, document)
}

func TestStatements(t *testing.T) {
	const allowAll = `{"Effect":"Allow","Principal":"*","Action":"*"}`
	for _, c := range []struct {
		statements      string
		anonymous, node Decision
	}{
		{allowAll, Allowed, Allowed},
		{`{"Effect":"Allow","Principal":{"AWS":["` + role + `"]},"Action":"EFS:M*"}`, NotMentioned, Allowed},
		{`{"Effect":"Allow","Principal":{"AWS":"123456789012"},"Action":"*"}`, NotMentioned, NotMentioned},
		{`{"Effect":"Deny","Principal":{"AWS":"arn:aws:iam::123456789012:root"},"Action":"*"},` + allowAll, Allowed, Denied},
		{allowAll + `,{"Effect":"Deny","NotPrincipal":{"AWS":"` + role + `"},"Action":"*"}`, Denied, Allowed},
		{`{"Effect":"Allow","Principal":"*","NotAction":"efs:Mount"}`, NotMentioned, NotMentioned},
		{`{"Effect":"Allow","Principal":"*","Action":"*","Resource":"fs/2"}`, NotMentioned, NotMentioned},
	} {
		assert.Equal(t, c.anonymous, decide(t, "", c.statements), c.statements)
		assert.Equal(t, c.node, decide(t, role, c.statements), c.statements)
	}
}

func TestConditions(t *testing.T) {
	for condition, holds := range map[string]bool{
		`"Bool":{"aws:tls":true}`:                                  true,
		`"Bool":{"aws:Tls":"false"}`:                               false,
		`"StringEquals":{"efs:Point":["ap/2","ap/1"]}`:             true,
		`"StringEquals":{"efs:Point":"ap/*"}`:                      false,
		`"ArnLike":{"efs:Point":"ap/*"}`:                           true,
		`"StringNotEquals":{"efs:Point":["ap/2","ap/1"]}`:          false,
		`"StringEquals":{"absent":"x"}`:                            false,
		`"StringNotLike":{"absent":"x"}`:                           true,
		`"StringEqualsIfExists":{"absent":"x"}`:                    true,
		`"ForAllValues:StringEquals":{"absent":"x"}`:               true,
		`"Null":{"efs:Point":"false","absent":true}`:               true,
		`"NotIpAddress":{"aws:SourceIp":"10.0.0.0/8"}`:             false,
		`"Bool":{"aws:Tls":true},"StringEquals":{"efs:Point":"x"}`: false,
	} {
		decision := decide(t, "", `{"Effect":"Allow","Action":"*","Condition":{`+condition+`}}`)
		assert.Equal(t, holds, decision == Allowed, condition)
	}
}

func TestMalformedPolicies(t *testing.T) {
	for text, message := range map[string]string{
		`{`:  "not JSON",
		`{}`: "no statement",
		`{"Statement":{"Effect":"allow","Action":"*"}}`:                                                     "Allow or Deny",
		`{"Statement":{"Effect":"Allow"}}`:                                                                  "one of Action and NotAction",
		`{"Statement":{"Effect":"Allow","Actions":"*"}}`:                                                    "unknown field",
		`{"Statement":{"Effect":"Allow","Action":"*","Condition":{"Boolean":{}}}}`:                          "unknown condition operator",
		`{"Statement":[{"Sid":"a","Effect":"Deny","Action":"*"},{"Sid":"a","Effect":"Deny","Action":"*"}]}`: "used twice",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, message)
	}
}
