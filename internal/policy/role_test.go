package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eksefs/pulumi-eksefs/internal/policy"
)

func TestOfRoleAppliesToThatRoleOnly(t *testing.T) {
	const role = "arn:aws:iam::111122223333:role/efs"
	own := []policy.Statement{{Effect: policy.Allow, Action: policy.Strings{policy.Mount}, Resource: policy.Strings{"*"}}}
	statements := policy.OfRole(role, own)
	assert.True(t, policy.Allows(statements, policy.Client{RoleARN: role}, policy.Mount))
	assert.False(t, policy.Allows(statements, policy.Client{}, policy.Mount))
	assert.Nil(t, own[0].Principal)
}
