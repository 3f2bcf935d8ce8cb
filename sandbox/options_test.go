package sandbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBadOptionsAreReportedTogether(t *testing.T) {
	_, err := Start(t.Context(), Options{Root: "..", Compute: "lambda", AWSProvider: "5", Chart: t.TempDir(), APIDelay: -1})
	for _, problem := range []string{`compute "lambda"`, `AWS provider "5"`, "Chart.yaml", "negative"} {
		assert.ErrorContains(t, err, problem)
	}
}

func TestTheUsersAccountsAreHidden(t *testing.T) {
	inherited := []string{"AWS_PROFILE=prod", "PULUMI_ACCESS_TOKEN=t", "KUBERNETES_SERVICE_HOST=h", "GOCACHE=/cache", "PATH=/old"}
	assert.Equal(t, []string{"GOCACHE=/cache", "PATH=/new"}, overlay(inherited, map[string]string{"PATH": "/new"}))
}
