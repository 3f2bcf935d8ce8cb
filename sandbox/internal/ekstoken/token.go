// Package ekstoken is the bearer token that the stand-in `aws eks get-token` writes and the cluster reads.
package ekstoken

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"
)

const prefix = "k8s-aws-v1."

// Token says who calls which cluster.
type Token struct {
	Cluster string `json:"cluster"`
	Region  string `json:"region"`
	// User is empty for the cluster's administrator.
	User string `json:"user,omitempty"`
	// Key stands for the signature. It keeps the machine's other users out of the cluster.
	Key     string    `json:"key"`
	Expires time.Time `json:"expires"`
}

// Encode returns the bearer token.
func (t Token) Encode() (string, error) {
	payload, err := json.Marshal(t)
	return prefix + base64.RawURLEncoding.EncodeToString(payload), err
}

// Decode reverses Encode.
func Decode(bearer string) (Token, error) {
	var token Token
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(bearer, prefix))
	if err != nil {
		return token, err
	}
	err = json.Unmarshal(payload, &token)
	return token, err
}
