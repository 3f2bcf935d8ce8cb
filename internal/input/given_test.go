package input

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnUnknownTakesItsOldValueOrAbsence(t *testing.T) {
	old := Given{Values: map[string]any{"path": "/old", "uid": 1.0}, Secret: []string{"path"}}
	now := Given{Values: map[string]any{"uid": 2.0}, Unknown: []string{"path", "gid"}}
	assert.Equal(t, Given{Values: map[string]any{"path": "/old", "uid": 2.0}, Secret: []string{"path"}}, now.AnsweredBy(old))
}

func TestPathsCoverWhatIsBeneathThemOnly(t *testing.T) {
	given := Given{Values: map[string]any{"accessPointId": "x"}, Unknown: []string{"network.subnetIds"}}
	assert.False(t, given.Has("access"))
	assert.True(t, given.Has("network"))
	assert.False(t, given.Known("network"))
	assert.True(t, given.Known("network.clientCidrs"))
}

func TestRedactHidesSecretsAsTheyWereNormalised(t *testing.T) {
	given := Given{
		Values: map[string]any{"path": "Tenant.A/", "mountOptions": []any{"port=1234"}, "namespace": "public", "uid": 719300001.0},
		Secret: []string{"path", "mountOptions", "uid"},
	}
	assert.Equal(t, "/[secret] in public with [secret], not tenantxa", given.Redact("/tenant.a in public with port=1234, not tenantxa"))
	assert.Equal(t, "owned by [secret]:[secret]", given.Redact("owned by 719300001:719300001"))
}
