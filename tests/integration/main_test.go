package integration

import (
	"testing"

	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
