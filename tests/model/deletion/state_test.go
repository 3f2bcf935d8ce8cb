package deletion

import (
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/tests/model"
)

func TestAPolicyThatWasEditedByHandIsFound(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	volume := func(p program) { p.volume("data", nil) }
	s.up(volume).quiet()
	const denying = `{"Statement":[{"Effect":"Deny","Principal":"*","Action":"elasticfilesystem:Client*","Resource":"*"}]}`
	for _, document := range []string{denying, ""} {
		s.PutPolicyByHand(s.fileSystemID(), document)
		require.Contains(t, s.up(volume).refused("drifted").text(), "pulumi up --refresh")
		s.run(model.Operation{Command: model.Up, Flags: model.Flags{Refresh: true}}, volume).quiet()
		s.up(volume).quiet()
	}
}

func TestUndoingAnEditWhoseAnswerWasLostWarnsOfTheThroughput(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	provisioned := func(mibps int) func(program) {
		return func(p program) {
			p.volume("data", inputs{"storage": inputs{"throughputMode": "provisioned", "provisionedMibps": mibps}})
		}
	}
	s.up(provisioned(10)).quiet()
	lost := &model.Fault{Kind: model.Lost, Calls: "step/update/data-file-system", Nth: 1}
	require.True(t, s.run(model.Operation{Command: model.Up, Fault: lost}, provisioned(20)).Failed)

	undone := s.up(provisioned(10))
	require.False(t, undone.Failed, undone.text())
	require.Contains(t, undone.text(), "throughput is provisioned at 20 MiB/s")
	s.up(provisioned(20)).quiet()
}

// printedInputs reads the inputs that a refusal gives a member.
func (r result) printedInputs(member string) inputs {
	given := inputs{}
	printed := regexp.MustCompile(`(\w+): (true|"[^"]+"|\["[^"]+"\])`)
	for _, input := range printed.FindAllStringSubmatch(r.advice(member+` with \{(.*?)\}`), -1) {
		switch name, text := input[1], strings.Trim(input[2], `["]`); {
		case input[2] == "true":
			given[name] = true
		case strings.HasPrefix(input[2], "["):
			given[name] = []any{text}
		default:
			given[name] = text
		}
	}
	return given
}

func TestAVolumeComesBackAfterItsStateIsLost(t *testing.T) {
	t.Parallel()
	original := newStack(t)
	var former func(program)
	// Each edit makes a claim of a later revision, which the new component does not have.
	for _, option := range []string{"nosuid", "nodev", "noatime"} {
		former = func(p program) {
			p.app(p.volume("data", with(deletable, inputs{"mountOptions": []any{option}})))
		}
		original.up(former).quiet()
	}
	before, s := original.Inventory(), original.other("test")

	s.preview(former).refused("state-lost")
	refused := s.up(former).refused("state-lost")
	require.Equal(t, before.FileSystems, s.Inventory().FileSystems)

	back := func(p program) {
		shared := p.fileSystem("shared", refused.printedInputs("EksEfsFileSystem"))
		p.app(p.volume("data", with(refused.printedInputs("this volume"),
			inputs{"fileSystemId": shared.FileSystemID, "mountOptions": []any{"noatime"}})))
	}
	require.NoError(t, s.Annotate(model.MainCluster, strings.Fields(refused.advice(`kubectl annotate (.*?owner-)`))))
	s.up(back).quiet()
	s.requireKept(before)
	require.Equal(t, before.Workloads, s.Inventory().Workloads)
	s.up(back).quiet()
	require.Empty(t, s.preview(back).quiet().Changes)
	s.destroy().quiet()
}

func TestAChildThatTheStateHasLostIsTakenBack(t *testing.T) {
	for name, build := range map[string]func(program){
		"volume": func(p program) {
			alarms := inputs{"actionArns": []any{"arn:aws:sns:us-east-1:111122223333:on-call"}}
			p.app(p.volume("data", inputs{"storage": inputs{"replica": inputs{"region": "us-west-2"}}, "alarms": alarms}))
		},
		"file system": func(p program) {
			p.fileSystem("shared", inputs{"accessPoints": inputs{"team": inputs{"path": "/team"}}})
		},
		"adopted file system": func(p program) {
			p.fileSystem("shared", inputs{"attachFileSystemId": p.site.FileSystems["existing"], "adopt": true})
		},
		"driver and class": func(p program) {
			p.driver("efs", nil)
			p.component("EfsStorageClass", "class", inputs{
				"fileSystemId": p.site.FileSystems["existing"], "skipChecks": []any{"dynamic-on-fargate"},
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t)
			s.up(build).quiet()
			s.up(build).quiet()
			before, restore := s.Inventory(), s.Save()
			for _, urn := range s.URNs() {
				child := resource.URN(urn)
				// Without its memo or its group, the state has nothing of a component. TestFollowingTheAdvice has those.
				if !strings.HasPrefix(string(child.QualifiedType()), "eksefs:index:") || child.Type() == child.QualifiedType() ||
					strings.HasSuffix(urn, "-memo") {
					continue
				}
				t.Run(child.Name(), func(t *testing.T) {
					s := stack{s.World, t, s.site}
					restore()
					s.DeleteFromState(urn)
					s.run(model.Operation{Command: model.Preview, Flags: model.Flags{Plan: true}}, build).quiet()
					s.run(model.Operation{Command: model.Up, Flags: model.Flags{Plan: true}}, build).quiet()
					after := s.Inventory()
					after.Probed = before.Probed
					require.Equal(t, before, after)
					require.Empty(t, s.preview(build).quiet().Changes)
				})
			}
		})
	}
}

// The provider imports a selection by another text than its ID, so the component cannot ask for that in case it is missing.
func TestABackupPlanIsTakenBackButForItsSelection(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	build := func(p program) {
		p.fileSystem("data", inputs{"storage": inputs{"backupPlan": inputs{"retainDays": 7}}})
	}
	s.up(build).quiet()
	children := []string{"data-backup-plan", "data-backup-vault", "data-backup-role"}
	for _, child := range children {
		s.DeleteFromState(s.urnOf(child))
	}
	failed := s.up(build)
	for _, child := range children {
		require.Contains(t, failed.Changes, "import "+child)
	}
	require.Contains(t, failed.Errors[0].URN, "data-backup-selection")
}
