package mountcheck_test

import (
	"context"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/sandbox/mountcheck"
)

const zoneA, zoneB, zoneC = "us-east-1a", "us-east-1b", "us-east-1c"

var box *sandbox.Sandbox

func TestMain(m *testing.M) {
	var err error
	if box, err = sandbox.Start(context.Background(), sandbox.Options{Root: "../.."}); err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := box.Close(); err != nil {
		log.Fatal(err)
	}
}

func builder(t *testing.T) *handmade.Builder { return handmade.New(t, box.Env()) }

// withPlugin returns a builder for a cluster whose EC2 nodes run the driver.
func withPlugin(t *testing.T) *handmade.Builder {
	b := builder(t)
	b.NodePlugin()
	return b
}

var (
	writing   = mountcheck.Request{Write: true}
	reading   = mountcheck.Request{}
	onFargate = mountcheck.Request{Write: true, On: mountcheck.Fargate}
	onEC2     = mountcheck.Request{Write: true, On: mountcheck.EC2}
)

func run(t *testing.T, claim handmade.Claim, request mountcheck.Request) mountcheck.Verdict {
	t.Helper()
	request.Namespace, request.Claim = claim.Namespace, claim.Name
	verdict, err := box.Mount(t.Context(), request)
	require.NoError(t, err)
	require.NotEmpty(t, verdict.Results)
	return verdict
}

func passes(t *testing.T, claim handmade.Claim, request mountcheck.Request) mountcheck.Verdict {
	t.Helper()
	verdict := run(t, claim, request)
	assert.True(t, verdict.OK, verdict.String())
	return verdict
}

// fails asserts that the same link breaks in every place that the request covers.
func fails(t *testing.T, claim handmade.Claim, request mountcheck.Request, link mountcheck.Link, message string) {
	t.Helper()
	verdict := run(t, claim, request)
	assert.False(t, verdict.OK)
	for _, result := range verdict.Results {
		if !assert.Equal(t, link, result.Link, verdict.String()) || !assert.Contains(t, result.Message, message) {
			return
		}
	}
}
