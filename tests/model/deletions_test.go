package model_test

// stopsRename ends a step once the memo has its new name, and before most other children have theirs.
const stopsRename = "fail=error,step/update/*-file-system,1 expect=failure;"

// deletionScripts are the removals that release 0.2.0 took for consent.
var deletionScripts = []script{
	{"a deletion whose answer was lost does not hit the next PersistentVolume of that name",
		"+data data.volumeName=data-one; data.volumeName= data.path=/v2 confirm fail=lost,step/delete/data-volume,1 expect=failure;" +
			"data.volumeName=data-one preview expect=success"},
	{"nor one that differs only in its claim",
		"+data data.volumeName=data-one; data.volumeName=data-two data.namespace=apps fail=lost,step/delete/data-volume,1 expect=failure;" +
			"data.volumeName=data-one expect=success; data.volumeName=data-two data.uid=2000 confirm expect=success"},
	{"a destroy that stopped halfway lets a volume leave what it has just adopted",
		"+data data.attachFileSystemId=existing data.adopt=yes; destroy --run-program alias=data fail=lost,step/delete/data-aliased-volume,1 expect=failure;" +
			"data.attachFileSystemId= data.adopt= confirm expect=success"},
	{"a rename without an alias keeps the former file system",
		"+data data.deletionPolicy=delete; -data +files expect=renamed-without-alias; expect=renamed-without-alias; revert expect=success"},
	{"a targeted update does not finish a rename that leaves children under the former name",
		"+data data.deletionPolicy=delete; alias=data " + stopsRename + "--target=data/memo expect=update-incomplete; expect=success"},
	{"nor does it begin one that leaves out the component",
		"+data; alias=data --target=data/policy --target-dependents expect=update-incomplete; alias=data/parent expect=success"},
	{"nor go on with a rename in the state", "+data; rename=data --target=data/app expect=update-incomplete; expect=success"},
	{"a rename that stops halfway finds the children of a first update that failed",
		"+data data.deletionPolicy=delete fail=error,step/create/data-claim,1 expect=failure; alias=data " + stopsRename + "expect=success"},
	{"so does one that stops before the memo",
		"+data fail=error,step/create/data-claim,1 expect=failure; alias=data fail=outage,lookup/*/*,1 expect=failure;" +
			"fail=error,step/update/data-aliased-file-system,1 expect=failure; expect=success"},
	{"a second rename that stops before the memo finds what the first has renamed",
		"+data data.deletionPolicy=delete; alias=data " + stopsRename + "alias=data fail=outage,lookup/*/*,1 expect=failure; expect=success"},
	{"so does one that stops after it",
		"+data data.deletionPolicy=delete; alias=data fail=error,step/update/data-aliased-volume,1 expect=failure;" +
			"alias=data " + stopsRename + "expect=success"},
	{"undoing a refused move of a mount target moves nothing",
		"+data; stack=other +guest guest.fileSystemId=id:data; data.subnetIds=moved expect=file-system-in-use; revert expect=success"},
	{"a rule that a failed update has left to delete is guarded like any other",
		"+data data.idle=yes; data.clusterName=second confirm fail=error,step/delete/data-volume,1 expect=failure;" +
			"stack=other +guest guest.fileSystemId=id:data; expect=file-system-in-use; stack=other destroy; expect=success"},
	{"a failed new claim leaves the former one alone in an update that leaves out the memo",
		"+data; data.path=/v2 confirm fail=error,step/create/data-claim,1 expect=failure;" +
			"--target=data/us-east-1b --target-dependents --continue-on-error fail=error,step/create/data-claim,1 expect=update-incomplete;" +
			"expect=success"},
	{"undoing an edit that came with a rename finds what is left under the former name",
		"+data data.clientCidrs=10.1.0.0/16; outsider=data/pod alias=data data.path=/v2 data.clientCidrs= confirm expect=claim-in-use;" +
			"revert confirm expect=success"},
	{"also what a failed edit had made before the rename",
		"+data; data.path=/v2 confirm fail=error,step/create/data-claim,1 expect=failure;" +
			"revert alias=data fail=error,step/delete/data-volume,1 expect=failure; data.path=/v2 confirm expect=success"},
	{"also after a move and another failure",
		"+data; outsider=data/pod alias=data alias=data/parent data.path=/v2 confirm expect=claim-in-use; expect=claim-in-use; revert confirm expect=success"},
	{"a rule that is about to go does not count for a volume that follows its owner to another file system",
		"+shared +data data.fileSystemId=output:shared; shared.clusterName=second shared.attachFileSystemId=spare confirm expect=ingress-blocked;" +
			"confirm expect=ingress-blocked"},
	{"a range that admits no client does not excuse the loss of the rule that they use",
		"+shared shared.clientCidrs=10.2.0.0/16 +data data.fileSystemId=output:shared; shared.clusterName=second expect=ingress-blocked"},
	{"nor does a range of another network excuse a cluster that no rule admits",
		"+shared shared.clientCidrs=10.2.0.0/16 +data data.fileSystemId=output:shared; data.clusterName=second confirm expect=ingress-blocked"},
	{"a rule that a failed update has added is guarded once another stack may be using it",
		"+data data.clusterName=second; data.clusterName= confirm fail=error,step/create/data-volume,1 expect=failure;" +
			"stack=other +guest guest.fileSystemId=id:data; revert expect=file-system-in-use"},
	{"so is a mount target that a failed update has moved",
		"+data; data.subnetIds=moved data.mountOptions=noatime fail=error,step/create/data-claim,1 expect=failure;" +
			"stack=other +guest guest.fileSystemId=id:data; data.subnetIds=all expect=file-system-in-use"},
	{"a rename after a failed first update does not end the replication",
		"+data data.replica=us-west-2 data.attachFileSystemId=spare --continue-on-error fail=error,step/create/data-security-group,1 expect=failure;" +
			"unaliased=data fail=denied,lookup/get/getSubnet,1 expect=failure; expect=success"},
	{"a Pending claim that a failed update has bound keeps its PersistentVolume",
		"+data data.attachFileSystemId=existing data.adopt=yes; data.claimName=theirs fail=error,step/read/data-claim,1 expect=failure;" +
			"revert expect=claim-in-use; data.claimName=theirs expect=success"},
	{"and is not deleted once Pulumi has imported it",
		"+data data.attachFileSystemId=existing data.adopt=yes; data.claimName=theirs fail=error,step/update/data-claim,1 expect=failure; revert expect=claim-in-use"},
	{"a pod outside the stack keeps its claim",
		"+data; outsider=data/pod data.mountOptions=noatime expect=claim-in-use; revert expect=success"},
	{"a hand-made volume keeps its access point and its file system",
		"+data data.deletionPolicy=delete; outsider=data/volume destroy --run-program expect=file-system-in-use; expect=success"},
}
