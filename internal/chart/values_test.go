package chart

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryValueThatThePackageSetsIsOneThatTheChartReads(t *testing.T) {
	for _, irsa := range []bool{true, false} {
		assert.Empty(t, Settings{ControllerRoleARN: "c", NodeRoleARN: "n", IRSA: irsa, ImagePrefix: "example.com"}.Values().UnknownKeys())
	}
}

func TestUserValuesAreMergedDeeplyAndLast(t *testing.T) {
	merged := Settings{NodeRoleARN: "n", IRSA: true}.Values().Merge(Values{
		"controller": map[string]any{"regionalStsEndpoints": false},
		"node":       map[string]any{"podAnnotations": map[string]any{"a": "b"}, "logLevel": 5},
	})
	encoded, err := json.Marshal(merged)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"controller": {"create": false, "serviceAccount": {"create": false}, "containerSecurityContext": {"privileged": false}, "regionalStsEndpoints": false},
		"node": {"logLevel": 5, "podAnnotations": {"a": "b", "eksefs.io/identity": "irsa n"},
			"serviceAccount": {"annotations": {"eks.amazonaws.com/role-arn": "n"}}}}`, string(encoded))
}
