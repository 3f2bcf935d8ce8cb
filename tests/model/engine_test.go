package model_test

import (
	"cmp"
	"errors"
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/tests/model"
	"github.com/eksefs/pulumi-eksefs/tests/model/inprocess"
)

// configMap has the same name in Pulumi and in the cluster, where the suffix is added. One with an alias keeps that name there.
type configMap struct {
	name, suffix, dependsOn, alias string
	protected                      bool
}

// plainWorld also returns a maker of programs that have no component, and may fail once all is deployed.
func plainWorld(t *testing.T) (*inprocess.World, func(fails error, maps ...configMap) pulumi.RunFunc) {
	// A socket's path must be short.
	dir, err := os.MkdirTemp("", "model")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	world := inprocess.New(dir)
	t.Cleanup(world.Close)
	site := world.Reset()
	return world, func(fails error, maps ...configMap) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			var provider pulumi.ProviderResourceState
			inputs := pulumi.Map{"kubeconfig": pulumi.String(site.Clusters[model.MainCluster].Kubeconfig)}
			err := ctx.RegisterResource("pulumi:providers:kubernetes", "cluster", inputs, &provider)
			made, ids := map[string][]pulumi.Resource{}, []any{provider.ID()}
			for _, wanted := range maps {
				name := cmp.Or(wanted.alias, wanted.name) + wanted.suffix
				state, alias := &pulumi.CustomResourceState{}, pulumi.Alias{Name: pulumi.String(cmp.Or(wanted.alias, "no-"+wanted.name))}
				err = errors.Join(err, ctx.RegisterResource("kubernetes:core/v1:ConfigMap", wanted.name, pulumi.ToMap(map[string]any{
					"apiVersion": "v1", "kind": "ConfigMap",
					"metadata": map[string]any{"name": name, "namespace": site.Namespaces["default"]},
				}), state, pulumi.Provider(&provider), pulumi.DependsOn(made[wanted.dependsOn]), pulumi.Aliases([]pulumi.Alias{alias}),
					pulumi.Protect(wanted.protected)))
				made[wanted.name], ids = []pulumi.Resource{state}, append(ids, state.ID())
			}
			ctx.Export("deployed", pulumi.All(ids...).ApplyT(func([]any) (bool, error) { return true, fails }))
			return err
		}
	}
}

// The model excuses the damage in these tests, as it needs no component. Once the engine is fixed, they fail and the excuse can go.
func TestTheEngineAloneDeletesWhatAReplacedResourceDependsOn(t *testing.T) {
	world, program := plainWorld(t)
	user, replacement := configMap{name: "user", dependsOn: "replaced"}, configMap{name: "replaced", suffix: "-new"}
	first := program(nil, configMap{name: "base"}, configMap{name: "replaced", dependsOn: "base"}, user)
	require.False(t, world.Run(model.Operation{Command: model.Up, Program: first}).Failed)
	require.True(t, world.Run(model.Operation{Command: model.Up, Program: program(os.ErrInvalid, replacement, user)}).Failed)
	exclude := model.Flags{Excludes: []string{"**::user"}}
	require.True(t, world.Run(model.Operation{Command: model.Up, Program: program(nil, replacement, user), Flags: exclude}).EngineDamage)
}

func TestTheEngineAloneWritesAnAliasedResourceTwice(t *testing.T) {
	world, program := plainWorld(t)
	first := program(nil, configMap{name: "base"}, configMap{name: "user", dependsOn: "base"})
	require.False(t, world.Run(model.Operation{Command: model.Up, Program: first}).Failed)
	renamed := program(nil, configMap{name: "new-base", alias: "base"}, configMap{name: "new-user", alias: "user", dependsOn: "new-base"})
	exclude := model.Flags{Excludes: []string{"**::new-user"}}
	outcome := world.Run(model.Operation{Command: model.Up, Program: renamed, Flags: exclude})
	require.True(t, outcome.EngineDamage, outcome)
}

func TestTheEngineAloneLosesAReplacedProvider(t *testing.T) {
	for name, last := range map[string]model.Operation{
		"--target":            {Flags: model.Flags{Targets: []string{"**::first"}}},
		"protect":             {},
		"--continue-on-error": {Flags: model.Flags{ContinueOnError: true}, Fault: &model.Fault{Kind: model.Error, Calls: "step/delete/second", Nth: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			world, program := plainWorld(t)
			both := program(nil, configMap{name: "first"}, configMap{name: "second", protected: name == "protect"})
			require.False(t, world.Run(model.Operation{Command: model.Up, Program: both}).Failed)
			replace := model.Flags{Replaces: []string{"**::cluster"}}
			require.True(t, world.Run(model.Operation{Command: model.Up, Program: program(os.ErrInvalid), Flags: replace}).Failed)
			last.Command, last.Program = model.Up, program(nil)
			outcome := world.Run(last)
			require.True(t, outcome.EngineDamage, outcome)
		})
	}
}

func TestTheEngineAloneDestroysWhatTheProgramHasComeToDependOn(t *testing.T) {
	world, program := plainWorld(t)
	first := program(nil, configMap{name: "base"}, configMap{name: "user"})
	require.False(t, world.Run(model.Operation{Command: model.Up, Program: first}).Failed)
	flags := model.Flags{RunProgram: true, Targets: []string{"**::base"}, TargetDependents: true}
	edited := program(nil, configMap{name: "base"}, configMap{name: "user", dependsOn: "base"})
	outcome := world.Run(model.Operation{Command: model.Destroy, Program: edited, Undeployed: true, Flags: flags})
	require.True(t, outcome.EngineDamage, outcome)
}

func TestTheEngineAloneDestroysARenamedResourceBeforeItsDependent(t *testing.T) {
	world, program := plainWorld(t)
	first := program(nil, configMap{name: "base"}, configMap{name: "user", dependsOn: "base"}, configMap{name: "top", dependsOn: "user"})
	require.False(t, world.Run(model.Operation{Command: model.Up, Program: first}).Failed)
	renamed := program(nil, configMap{name: "new-base", alias: "base"}, configMap{name: "new-user", alias: "user", dependsOn: "new-base"})
	outcome := world.Run(model.Operation{
		Command: model.Destroy, Program: renamed, Undeployed: true, Flags: model.Flags{RunProgram: true},
		Fault: &model.Fault{Kind: model.Error, Calls: "step/delete/top", Nth: 1},
	})
	require.True(t, outcome.EngineDamage, outcome)
}

func TestTheEngineAloneDestroysTheParentOfWhatTheProgramNoLongerHas(t *testing.T) {
	world, program := plainWorld(t)
	require.False(t, world.Run(model.Operation{Command: model.Up, Program: program(nil, configMap{name: "removed"})}).Failed)
	outcome := world.Run(model.Operation{
		Command: model.Destroy, Program: program(nil), Undeployed: true, Flags: model.Flags{RunProgram: true, ContinueOnError: true},
		Fault: &model.Fault{Kind: model.Error, Calls: "step/delete/removed", Nth: 1},
	})
	require.True(t, outcome.EngineDamage, outcome)
}
