package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eksefs/pulumi-eksefs/internal/rules"
)

func TestFSGroupLeavesFiles(t *testing.T) {
	for _, c := range []struct {
		policy, fsType, mode string
		walks                bool
	}{
		{"ReadWriteOnceWithFSType", "efs", "ReadWriteOnce", true},
		{"ReadWriteOnceWithFSType", "efs", "ReadWriteMany", false},
		{"ReadWriteOnceWithFSType", "", "ReadWriteOnce", false},
		{"File", "", "ReadWriteMany", true},
		{"None", "efs", "ReadWriteOnce", false},
	} {
		found := rules.FSGroupLeavesFiles("pv", 2000, c.policy, rules.CSIVolume{FSType: c.fsType, AccessModes: []string{c.mode}})
		assert.Equal(t, c.walks, len(found) > 0, "%+v", c)
	}
}
