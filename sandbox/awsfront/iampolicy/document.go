// Package iampolicy reads and evaluates IAM policy documents, as far as the sandbox needs them.
package iampolicy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Document is an identity, trust or resource policy.
type Document struct {
	Version   string
	ID        string `json:"Id"`
	Statement oneOrMany[Statement]
}

// Statement is one rule of a Document.
type Statement struct {
	Sid                     string
	Effect                  string
	Principal, NotPrincipal Principals
	Action, NotAction       oneOrMany[string]
	Resource, NotResource   oneOrMany[string]
	Condition               map[string]map[string]oneOrMany[any]
}

// Principals maps a kind of principal (AWS, Service, Federated) to its names.
type Principals map[string]oneOrMany[string]

// UnmarshalJSON reads "*" as {"AWS": "*"}.
func (p *Principals) UnmarshalJSON(data []byte) error {
	if string(data) == `"*"` {
		*p = Principals{"AWS": {"*"}}
		return nil
	}
	return json.Unmarshal(data, (*map[string]oneOrMany[string])(p))
}

type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	return decodeStrictly(data, (*[]T)(list))
}

func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// Parse reads a policy and refuses one that breaks the grammar.
func Parse(text string) (Document, error) {
	var document Document
	if !json.Valid([]byte(text)) {
		return document, errors.New("the policy is not JSON")
	}
	if err := decodeStrictly([]byte(text), &document); err != nil {
		return document, err
	}
	if len(document.Statement) == 0 {
		return document, errors.New("the policy has no statement")
	}
	sids := map[string]bool{}
	for i, statement := range document.Statement {
		if err := statement.validate(); err != nil {
			return document, fmt.Errorf("statement %d: %w", i+1, err)
		}
		if statement.Sid != "" && sids[statement.Sid] {
			return document, fmt.Errorf("statement %d: the Sid %q is used twice", i+1, statement.Sid)
		}
		sids[statement.Sid] = true
	}
	return document, nil
}

func (s Statement) validate() error {
	if s.Effect != "Allow" && s.Effect != "Deny" {
		return fmt.Errorf("the Effect must be Allow or Deny, not %q", s.Effect)
	}
	if (len(s.Action) == 0) == (len(s.NotAction) == 0) {
		return errors.New("give one of Action and NotAction")
	}
	for name := range s.Condition {
		if _, known := parseOperator(name); !known {
			return fmt.Errorf("unknown condition operator %q", name)
		}
	}
	for _, name := range s.Principal["AWS"] {
		if name != "*" && strings.Contains(name, "*") {
			return fmt.Errorf("the principal %q holds a wildcard", name)
		}
	}
	return nil
}
