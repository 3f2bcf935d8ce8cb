package model_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/tests/model"
)

type script struct{ name, sequence string }

// scripts are faults that a version of the plugin has had.
var scripts = []script{
	{"a failed change of deletionPolicy does not hide a deletion",
		"+data data.deletionPolicy=delete data.provisionedMibps=30; data.provisionedMibps=20 expect=success;" +
			"data.provisionedMibps=10 data.deletionPolicy=retain expect=failure; data.attachFileSystemId=spare confirm"},
	{"a revert after a failed new claim changes nothing",
		"+data data.claimName=data-one; data.path=/v2 data.claimName=data-two confirm fail=error,step/create/data-claim,1 expect=failure;" +
			"revert confirm expect=success"},
	{"a refused first update is corrected without a token",
		"+data data.claimName=theirs expect=name-taken; data.claimName=data-one data.path=/v2 expect=success"},

	{"a deleted file system is not recreated in silence",
		"+data; drift=data/file-system refresh expect=data-change; confirm expect=success"},
	{"a deleted access point does not cost the claim in use",
		"+data data.claimName=data-one; drift=data/access-point refresh expect=failure; data.claimName=data-two confirm expect=success"},
	{"a file system is not handed over while its mount targets go",
		"+data; -data +heir heir.fileSystemId=id:data expect=failure"},

	{"one 500 does not end the wait for the driver",
		"+data data.clusterName=driverless data.readyTimeoutSeconds=15 fail=error,api/get/csinodes,1 expect=node-plugin-missing"},
	{"one 500 does not skip the check of a claim's name",
		"+data data.claimName=theirs fail=error,api/get/persistentvolumeclaims,1 expect=failure; destroy expect=success"},
	// A retry gets over one 500, so only an outage shows what is made of a failed read.
	{"an outage does not end the wait for the driver",
		"+data data.clusterName=driverless fail=outage,api/get/csinodes,1 expect=lookup-failed"},
	{"an outage does not skip the check of a claim's name",
		"+data data.claimName=theirs fail=outage,api/get/persistentvolumeclaims,1 expect=lookup-failed; destroy expect=success"},
	{"a denied cluster is not taken for the former one",
		"+data data.idle=yes; data.clusterName=denied expect=lookup-failed"},
	{"another cluster's group is not taken for nodes that are scaled to zero",
		"+shared +data data.fileSystemId=output:shared; data.clusterName=second expect=ingress-blocked"},

	{"a replaced claim ends whole", "+data data.idle=yes; preview --replace=data/claim"},
	{"a replaced claim that was deleted by hand ends whole", "+data data.idle=yes; drift=data/claim --replace=data/claim expect=success"},
	{"a claim in use is not replaced", "+data; --replace=data/claim"},
	{"a replaced policy ends whole", "+data data.deletionPolicy=delete; preview --replace=data/policy"},
	{"replaced backups end whole", "+data data.deletionPolicy=delete; preview --replace=data/backups"},
	{"manifests are not handed out before an update has finished",
		"+data data.renderOnly=yes --exclude=data/policy expect=failure; --target=data/backups expect=success; data.path=/v2 expect=success"},
	{"nor is the ID of a file system",
		"+shared +data data.fileSystemId=output:shared --exclude=shared/policy expect=failure; --target=shared/backups expect=success;" +
			"drift=shared/file-system refresh expect=success"},
	{"a volume does not make a file system for want of that ID",
		"+shared --exclude=shared/backups expect=failure;" +
			"+data data.fileSystemId=output:shared --target=data --target-dependents expect=update-incomplete; expect=success"},
	{"nor does it keep its former one in silence",
		"+data data.fileSystemId=existing; +shared --exclude=shared/backups expect=failure;" +
			"data.fileSystemId=output:shared --target=data --target-dependents expect=update-incomplete; confirm expect=success"},
	{"a new volume may be left out of the targets", "+data; +logs --target=data --target-dependents expect=success; expect=success"},
	{"a failed dependency leaves the children alone",
		"+data data.deletionPolicy=delete data.after=1; data.after=2 fail=error,step/update/config-data,1 --continue-on-error expect=failure;" +
			"expect=success"},
	{"a failed dependency of a new volume crashes nothing",
		"+data data.after=1 fail=error,step/create/config-data,1 --continue-on-error expect=failure; expect=success"},
	{"a failed new claim leaves the former one alone",
		"+data; data.path=/v2 confirm fail=error,step/create/data-claim,1 --continue-on-error expect=failure; expect=success"},
	{"an access point may be known before its file system",
		"+data; data.accessPointId=existing preview unknown=data.fileSystemId confirm expect=success"},
	{"a saved plan without changes applies", "+data; plan expect=success"},
	{"a saved plan with an edit applies", "+data; data.path=/v2 plan confirm expect=success"},
	{"a saved plan stops at a check that only the update can make",
		"+data; data.after=1 data.clusterName=denied plan expect=lookup-failed"},
	{"a saved plan stops at the refusal of an input that the preview did not know",
		"+shared +data data.fileSystemId=output:shared; unaliased=shared transform=commit plan expect=data-change"},
	{"a saved plan with a new volume applies", "+data plan"},
	{"an edit of a class's basePath previews", "+class; class.basePath=/v2 preview expect=success"},
	{"a component renamed in the state keeps its children", "+data data.deletionPolicy=delete; rename=data preview expect=success"},

	{"two volumes get two file systems", "+data; +logs expect=success"},
	{"a volume on another component's output settles", "+shared +data data.fileSystemId=output:shared"},
	{"a failed readiness check does not crash the engine",
		"+data; data.namespace=apps --continue-on-error fail=outage,api/post/selfsubjectaccessreviews,1 expect=failure"},
	{"a refused replacement does not hide drift",
		"+data data.claimName=data-one data.idle=yes; drift=data/access-point --replace=** expect=failure; revert expect=failure"},
	{"a denied read does not let a handover through",
		"+data; -data +heir heir.fileSystemId=id:data fail=denied,lookup/get/getNetworkInterfaces,1 expect=failure"},
	{"an owner does not leave a file system that a volume names",
		"+shared +data data.fileSystemId=output:shared; data.fileSystemId=id:data expect=success; shared.attachFileSystemId=spare confirm expect=failure"},
	{"a replaced provider does not let a handover through",
		"+data data.deletionPolicy=delete; -data +heir heir.fileSystemId=id:data --replace=** expect=file-system-in-use"},
	{"a provider that was replaced earlier does not let a handover through",
		"+data; --replace=** expect=failure; -data +heir heir.fileSystemId=id:data expect=file-system-in-use"},
	{"a volume that is not targeted keeps its file system",
		"+data data.deletionPolicy=delete; -data +heir heir.fileSystemId=id:data --target=data --target-dependents expect=file-system-in-use"},
	{"a removal that stopped halfway does not let a handover through",
		"+data data.deletionPolicy=delete; -data --continue-on-error fail=error,step/delete/app-data-main,1 expect=failure;" +
			"+heir heir.fileSystemId=id:data expect=file-system-in-use; revert expect=success"},
	{"a detachment that stopped halfway does not let a handover through",
		"+data data.attachFileSystemId=spare; destroy --continue-on-error fail=error,step/delete/data-claim,1 expect=failure;" +
			"-data +heir heir.fileSystemId=id:data expect=file-system-in-use"},
	{"a denied read does not let an attachment overwrite a policy",
		"+data data.fileSystemId=existing; data.attachFileSystemId=existing confirm fail=denied,lookup/get/getNetworkInterface,1 expect=failure;" +
			"revert expect=success"},
	{"a class that is gone is not reported as deployed",
		"+class; class.basePath=/v2 fail=lost,step/delete/class-class,1 expect=failure; revert expect=drifted; --refresh expect=success"},
	{"a class that an interrupted replacement left does not pass for another",
		"+class; class.basePath=/v2 fail=lost,step/create/class-class,1 expect=failure; revert expect=drifted; expect=drifted"},
	{"an interrupted replacement of a class can be repeated",
		"+class; class.basePath=/v2 fail=lost,step/create/class-class,1 expect=failure; expect=success"},
	{"a volume that is being deleted is not reported as deployed",
		"+data data.idle=yes; data.path=/v2 confirm fail=lost,step/create/data-claim,1 expect=failure; destroy expect=failure; expect=drifted"},
	{"a refresh repairs backups whose response was lost",
		"+data; data.backups=off fail=lost,step/update/data-backups,1 expect=failure; revert expect=drifted; --refresh expect=success"},
	{"a refresh repairs a policy whose response was lost",
		"+shared shared.deletionPolicy=delete; destroy fail=lost,step/delete/shared-policy,1 expect=failure; revert expect=drifted; --refresh expect=success"},
	{"a failed read does not hide a deleted mount target",
		"+data; drift=data/mount-target fail=outage,lookup/get/getNetworkInterfaces,1 expect=lookup-failed"},
	{"a failed second look does not hide a deleted mount target",
		"+data; drift=data/mount-target fail=outage,lookup/get/getNetworkInterfaces,2 expect=lookup-failed"},
	{"a denied read of rules does not hide a deleted mount target",
		"+data; drift=data/mount-target fail=denied,lookup/get/getSecurityGroupRules,1 expect=drifted"},
	{"a refresh repairs what a denied read hides", "+data; drift=data/mount-target fail=denied,lookup/get/getNetworkInterfaces,1 expect=success"},
	{"the preview refuses to replace a component", "+data; preview --replace=data expect=replace-refused; +class; preview --replace=class expect=replace-refused"},
	{"an attempt to replace a component does not hide a deleted access point",
		"+data; data.claimName=data-one; drift=data/access-point --replace=data expect=failure; expect=claim-name-fixed"},
	{"an attempt to replace everything does not hide a deleted file system",
		"+shared; drift=shared/file-system --refresh --replace=** expect=failure; expect=data-change; confirm expect=success"},
	{"no child is built on an excluded one", "+data; data.attachFileSystemId=spare confirm --exclude=data/policy expect=failure"},
	{"a new pair does not take the former PersistentVolume's name",
		"+data data.volumeName=data-one; data.mountOptions=noatime expect=volume-name-fixed; data.volumeName=data-two expect=success"},
	{"nor does it when a denied read hides that the access point is new",
		"+data data.volumeName=data-one; drift=data/access-point --refresh fail=denied,lookup/get/getAccessPoints,1 expect=volume-name-fixed;" +
			"data.volumeName=data-two expect=success"},
	{"a class is not changed under a claim in use", "+data data.claimName=data-one; data.storageClassName=efs expect=claim-name-fixed"},
	{"a security group in use is not renamed", "+data; data.namePrefix=acme expect=name-prefix-fixed; revert expect=success"},
	{"a prefix may be added after AWS refused the first name",
		"+data fail=denied,step/create/data-security-group,1 expect=failure; data.namePrefix=acme expect=success"},
	{"mount targets go to the user's group and back", "+data; data.securityGroupIds=theirs expect=success; data.securityGroupIds= expect=success"},
	{"an attachment with the user's group survives a lost response",
		"+data data.attachFileSystemId=spare data.securityGroupIds=theirs fail=lost,step/create/*-us-east-1b,1 expect=failure; expect=success"},
	{"the user's group does not make their mount targets the component's",
		"+data data.attachFileSystemId=existing data.securityGroupIds=theirs expect=mount-targets-exist"},
	{"an adoption changes nothing, and a destroy stops for the file system's other users",
		"+data data.attachFileSystemId=existing data.adopt=yes plan; expect=success; destroy expect=file-system-in-use"},
	{"a saved plan that adopts a claim applies",
		"+data data.accessPointId=existing data.claimName=theirs-bound data.volumeName=theirs data.adopt=yes plan"},
	{"an adopted claim that has yet to bind is not replaced",
		"+data data.claimName=theirs data.adopt=yes fail=unready,step/update/data-claim,1 expect=failure; --replace=data/claim expect=failure"},
	{"a pair that the component recreated is not taken for an adopted one",
		"+data data.claimName=data-one data.idle=yes data.fileSystemId=existing;" +
			"data.attachFileSystemId=existing data.adopt=yes drift=data/claim --refresh confirm expect=success"},
	{"a failed adoption can be removed",
		"+data data.attachFileSystemId=existing data.adopt=yes fail=error,step/create/data-claim,1 expect=failure; -data expect=success"},
	{"a failed adoption can be undone under a pod",
		"+data data.fileSystemId=existing; data.attachFileSystemId=existing data.adopt=yes fail=error,step/read/*-us-east-1b,1 expect=failure; revert expect=success"},
	{"a failed adoption does not pass for an attachment",
		"+shared shared.attachFileSystemId=existing shared.adopt=yes shared.securityGroupIds=theirs fail=error,step/read/*-us-east-1b,1 expect=failure;" +
			"shared.adopt= expect=mount-targets-exist; destroy expect=success"},
	{"a denied read does not pass for a file system without mount targets",
		"+shared shared.attachFileSystemId=existing shared.adopt=yes fail=denied,lookup/get/getNetworkInterfaces,1 expect=lookup-failed"},
	{"a volume settles after it has left an adopted file system",
		"+data data.attachFileSystemId=existing data.adopt=yes; data.adopt= data.attachFileSystemId= confirm expect=success"},
	{"a mount target that was just adopted is not replaced halfway",
		"+data data.attachFileSystemId=existing data.adopt=yes; --replace=data/us-east-1b expect=failure; revert expect=success"},
	{"a mount target that was just adopted is guarded like any other after one more update",
		"+data data.attachFileSystemId=existing data.adopt=yes; data.subnetIds=moved expect=replace-refused; revert expect=success; data.subnetIds=moved expect=file-system-in-use"},
	{"a component is not replaced, which would let a rendered volume change its files",
		"+data data.renderOnly=yes; data.attachFileSystemId=spare confirm; data.attachFileSystemId= --replace=data expect=failure; expect=data-change"},
	{"a component is not replaced, which would hide that a rendered volume's file system is gone",
		"+data data.renderOnly=yes; drift=data/file-system --replace=data expect=failure; expect=data-change; refresh confirm expect=success"},
	{"a component is not replaced, which would delete the file system of a claim that is gone",
		"+data data.deletionPolicy=delete; -data fail=lost,step/delete/data-volume,1 expect=failure;" +
			"+data data.fileSystemId=existing --replace=data expect=failure; expect=data-change"},
	{"a failed attachment can be undone after an attempt to replace everything",
		"+data data.accessPointId=existing data.claimName=theirs-bound data.volumeName=theirs data.adopt=yes; --replace=** expect=failure;" +
			"data.clusterName=driverless data.attachFileSystemId=id:data confirm expect=failure; revert expect=success"},
	{"a replacementTrigger does not make a component forget",
		"+data data.renderOnly=yes data.trigger=1; data.trigger=2 preview expect=success; drift=data/file-system data.trigger=3 expect=data-change"},
	{"nothing is imported under a parent that is not targeted",
		"+data; data.accessPointId=existing data.claimName=theirs-bound data.volumeName=theirs data.adopt=yes confirm --target=data/memo expect=failure; expect=success"},
	{"nor is a file system, or its mount targets",
		"+data data.fileSystemId=existing; data.attachFileSystemId=existing data.adopt=yes data.tag=web --target=data/memo expect=failure;" +
			"+logs --target=logs --target-dependents expect=success; expect=success"},
	{"nor is a PersistentVolume when the targets name every child and no parent",
		"+data; data.accessPointId=existing data.claimName=theirs-bound data.volumeName=theirs data.adopt=yes confirm --target=data/* expect=failure; expect=success"},
	{"an adoption that has failed does not stop an update of something else",
		"+data data.idle=yes; data.accessPointId=existing data.claimName=theirs-bound data.volumeName=theirs data.adopt=yes confirm fail=outage,api/get/discovery,1 expect=failure;" +
			"+logs --target=logs --target-dependents expect=success; --target=data/kubernetes --target-dependents; expect=success"},
	{"a claim that waits for a volume is adopted by a saved plan", "+data data.claimName=theirs data.adopt=yes plan"},
	{"a failed read of the nodes does not let a volume that is cut off through",
		"+shared +data data.fileSystemId=output:shared; data.clusterName=second fail=outage,lookup/get/getNetworkInterfaces,2 expect=lookup-failed"},
	{"a new access point that a denied read hides does not delete the claim in use",
		"+data data.attachFileSystemId=existing data.adopt=yes; drift=data/access-point refresh fail=denied,lookup/get/getAccessPoints,1; expect=success"},
	{"a new access point that is targeted without the memo does not delete the claim in use",
		"+data; drift=data/access-point refresh --target=data/file-system --target-dependents; expect=success"},
	{"nor does it when that update fails at the new claim",
		"+data; drift=data/access-point refresh --target=data/file-system --target-dependents fail=error,step/create/data-claim,1 expect=failure; expect=success"},
	{"a backup vault, which is retained, is not replaced",
		"+data data.retainDays=7; preview --replace=data/backup-vault expect=replace-refused; --replace=data/backup-vault expect=failure; plan expect=success"},
	{"a file system that a preview does not know is not taken for the volume's own",
		"+data data.attachFileSystemId=existing data.adopt=yes; data.fileSystemId=existing data.adopt= preview unknown=data.fileSystemId expect=file-system-in-use"},
	{"nor is one to attach",
		"+data data.fileSystemId=existing; data.attachFileSystemId=existing preview unknown=data.attachFileSystemId expect=mount-targets-exist"},
	{"a failed read does not uncover a zone", "+shared; shared.subnetIds=one fail=outage,lookup/get/getNodeGroup,1 expect=failure"},
}

var allScripts = slices.Concat(scripts, practiceScripts, deletionScripts, ownershipScripts)

func TestScriptedSequences(t *testing.T) {
	var sequences []model.Sequence
	var results []model.Result
	for _, script := range allScripts {
		t.Run(script.name, func(t *testing.T) {
			sequence, index := model.ParseSequence(script.sequence), len(sequences)
			// A later word overrides this one.
			sequence[0] = append([]string{"expect=success"}, sequence[0]...)
			sequences = append(sequences, sequence)
			// The subtest goes on once the scripts that -run selects have run together.
			t.Parallel()
			result := results[index]
			if result.Violation != nil {
				t.Fatal(result.Report())
			}
			if strings.Contains(script.sequence, "fail=") {
				require.Positive(t, result.Counts["fault struck"], "the fault hit no call")
			}
		})
	}
	results = runAll(sequences)
}
