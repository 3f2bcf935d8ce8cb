package contract

import (
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/tests/harness"
)

func skipUnlessPinned(t *testing.T) {
	t.Helper()
	if os.Getenv(harness.CLIVariable) != "" {
		t.Skip("the package does not rely on a fault")
	}
}

// docs/reference/edits.md warns of these faults, and tests/model cuts sequences short for them. Once the engine is fixed, both can stop.
func TestThePinnedEngineCannotRefreshWithTheProgramDuringARename(t *testing.T) {
	skipUnlessPinned(t)
	s := newStack(t)
	s.succeed("up", group(inputs{"value": "same"}))
	renamed := func(p *harness.Program) {
		addGroup(p, "renamed", inputs{"value": "same"}, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("group")}}))
	}
	result, _ := s.run("refresh", renamed, "--run-program")
	assert.Contains(t, result.Text, "had not been marked as seen")
}

func TestThePinnedEngineCannotDestroyTargetsWithTheProgramDuringARename(t *testing.T) {
	skipUnlessPinned(t)
	nested := func(name string, options ...pulumi.ResourceOption) program {
		return func(p *harness.Program) {
			var outer, middle, inner pulumi.ResourceState
			require.NoError(t, p.RegisterComponentResource("shop:index:Outer", name, &outer, options...))
			require.NoError(t, p.RegisterComponentResource("shop:index:Middle", name, &middle, pulumi.Parent(&outer)))
			require.NoError(t, p.RegisterComponentResource("shop:index:Inner", name, &inner, pulumi.Parent(&middle)))
		}
	}
	s := newStack(t)
	s.succeed("up", nested("group"))
	renamed := nested("renamed", pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("group")}}))
	result, _ := s.run("destroy", renamed, "--run-program", "--target", "**::shop:index:Outer::renamed")
	assert.Contains(t, result.Text, "not found in urnIndex")
}

func TestThePinnedEngineCannotTakeAResourceBackFromARenamedAndReplacedProvider(t *testing.T) {
	skipUnlessPinned(t)
	served := func(name string, hasThing bool) program {
		return func(p *harness.Program) {
			var parent pulumi.ResourceState
			alias := pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("former")}})
			require.NoError(t, p.RegisterComponentResource("shop:index:Outer", name, &parent, alias))
			made := p.Provider(spyName, name+"-provider", inputs{}, pulumi.Parent(&parent))
			if hasThing {
				thing(inputs{}, pulumi.Provider(made), pulumi.Protect(true))(p)
			}
		}
	}
	s := newStack(t)
	s.succeed("up", served("former", true))
	stopped, _ := s.run("up", served("renamed", false), "--replace", "**::renamed-provider")
	require.Contains(t, stopped.Text, "protected")
	result, _ := s.run("up", served("renamed", true))
	assert.Contains(t, result.Text, "old state didn't have provider")
}
