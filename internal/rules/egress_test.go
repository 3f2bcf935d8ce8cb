package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eksefs/pulumi-eksefs/internal/rules"
)

func TestClientReaches(t *testing.T) {
	client, target := rules.Peer{SecurityGroupIDs: []string{"sg-node"}}, rules.Peer{SecurityGroupIDs: []string{"sg-efs"}}
	assert.Empty(t, rules.ClientReaches(client, []rules.GroupRule{{Protocol: "tcp", FromPort: 2049, ToPort: 2049, GroupID: "sg-efs"}}, target))
	assert.ErrorContains(t, rules.ClientReaches(client, []rules.GroupRule{{Protocol: "-1", GroupID: "sg-node"}}, target), "to sg-efs. [egress-blocked]")
}
