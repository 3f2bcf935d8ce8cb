package deletion

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/tests/model"
)

type option = pulumi.ResourceOption

func TestARenameWithoutAnAliasLosesNothing(t *testing.T) {
	volume := func(p program) { p.app(p.volume("data", deletable)) }
	for name, c := range map[string]struct {
		former func(program)
		edited func(program, ...option)
	}{
		"a volume": {volume, func(p program, options ...option) { p.app(p.volume("files", deletable, options...)) }},
		"a volume that moves under a parent": {volume, func(p program, options ...option) {
			p.app(p.volume("data", deletable, append(options, p.parent())...))
		}},
		"a file system": {func(p program) { p.fileSystem("data", deletable) }, func(p program, options ...option) {
			p.fileSystem("files", deletable, options...)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t)
			s.up(c.former).quiet()
			before, unaliased := s.Inventory(), func(p program) { c.edited(p) }

			warned := s.preview(unaliased)
			require.Len(t, warned.Warnings, 1, warned.text())
			require.Contains(t, warned.text(), "[renamed-without-alias]")
			for _, change := range s.preview(func(p program) { c.edited(p, warned.alias()) }).quiet().Changes {
				require.NotContains(t, change, "delete")
			}

			s.up(unaliased).refused("renamed-without-alias")
			refused := s.up(unaliased).refused("renamed-without-alias")
			s.requireKept(before)

			s.up(c.former).quiet()
			s.up(func(p program) { c.edited(p, refused.alias()) }).quiet()
			s.requireKept(before)
			require.Equal(t, before.Workloads, s.Inventory().Workloads)
			require.Len(t, s.Inventory().FileSystems, len(before.FileSystems))
		})
	}
}

func TestAFormerNameCanBeGivenToAnotherVolume(t *testing.T) {
	t.Parallel()
	s, alias := newStack(t), pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("data")}})
	s.up(func(p program) { p.volume("data", nil) }).quiet()
	s.up(func(p program) { p.volume("files", nil, alias) }).quiet()
	withRule := inputs{"network": inputs{"clientCidrs": []any{"10.1.0.0/16"}, "dnsSettleSeconds": 0}}
	both := func(files inputs) func(program) {
		return func(p program) {
			p.volume("files", files, alias)
			p.volume("data", withRule)
		}
	}
	s.up(both(nil)).quiet()

	// The renamed one now gets a rule that the other has under the former name.
	edited := s.up(both(withRule)).quiet()
	require.Contains(t, edited.Changes, "create files-nfs-10.1.0.0/16")
}

func TestVolumesComeAndGoWithoutARefusal(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	for _, build := range []func(program){
		func(p program) { p.volume("data", nil) },
		// The older one is not met until the newer one has finished.
		func(p program) { p.volume("data", nil, pulumi.DependsOn([]pulumi.Resource{p.volume("logs", nil)})) },
		func(p program) { p.volume("logs", nil) },
		func(p program) { p.volume("tenant", inputs{"namespace": "apps"}) },
	} {
		s.up(build).quiet()
	}
	s.preview(func(p program) { p.volume("next-tenant", nil) }).quiet()
	s.preview(func(p program) {
		p.volume("second", inputs{"namespace": "apps"})
		p.volume("tenant", inputs{"namespace": "apps"})
	}).quiet()
}

func TestAMovedVolumeCannotTakeItsFileSystemFromItself(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	former := func(p program) { p.app(p.volume("data", deletable)) }
	s.up(former).quiet()
	before, attached := s.Inventory(), inputs{"attachFileSystemId": s.fileSystemID(), "path": "/data"}
	for _, more := range []inputs{nil, {"adopt": true}} {
		refused := s.preview(func(p program) { p.app(p.volume("data", with(attached, more), p.parent())) })
		require.Contains(t, refused.refused("mount-targets-exist").text(), "aliases: [")
	}
	forced := with(attached, inputs{"adopt": true, "skipChecks": []any{"mount-targets-exist"}})
	s.up(func(p program) { p.app(p.volume("data", forced, p.parent())) }).refused("owned-elsewhere")
	s.requireKept(before)
	s.up(former).quiet()
	s.requireKept(before)
}

func TestAnAdoptedFileSystemHasOneOwner(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	// Nothing else is to use the file system.
	for _, cluster := range s.site.Clusters {
		s.DeleteByHand(model.Object{Part: model.ClaimPart,
			Claim: model.Place{Cluster: cluster.Name, Namespace: "default", Name: "theirs-bound"}})
	}
	s.DeleteByHand(model.Object{Part: model.AccessPointPart, ID: s.site.AccessPointID})
	id := s.site.FileSystems["existing"]
	adopting := func(name string, options ...option) func(program) {
		return func(p program) { p.fileSystem(name, inputs{"attachFileSystemId": id, "adopt": true}, options...) }
	}
	s.up(adopting("shared")).quiet()
	s.up(adopting("shared")).quiet()
	before, team := s.Inventory(), s.other("team")

	require.Contains(t, team.up(adopting("theirs")).refused("mount-targets-exist").text(), "the component shared of the stack model/test")
	team.destroy().quiet()
	refused := s.up(adopting("renamed")).refused("mount-targets-exist")
	s.up(adopting("shared")).quiet()
	s.up(adopting("renamed", refused.alias())).quiet()
	s.requireKept(before)

	s.destroy().quiet()
	require.Empty(t, s.Inventory().FileSystems[id].Targets)
	require.Equal(t, "as seeded", s.Inventory().Foreign["the manager of "+id], "the tag is removed")
}

func TestARenamedDriverStaysInstalled(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	named := func(name string, given inputs, options ...option) func(program) {
		return func(p program) { p.driver(name, with(inputs{"releaseName": "efs"}, given), options...) }
	}
	s.up(named("efs", nil)).quiet()
	before := s.Inventory()

	s.up(named("csi", inputs{"method": "existing", "releaseName": nil})).refused("driver-in-use")
	s.up(named("efs", nil)).quiet()
	s.other("team").up(named("csi", inputs{"adopt": true})).refused("driver-owned")
	refused := s.up(named("csi", nil)).refused("driver-owned")
	s.requireKept(before)
	s.up(named("efs", nil)).quiet()
	s.up(named("csi", nil, refused.alias())).quiet()
	s.requireKept(before)
}
