package model_test

// ownershipScripts are about a component's name in the state, and about a second stack in the same account.
var ownershipScripts = []script{
	{"a move with an alias keeps everything",
		"+data data.deletionPolicy=delete; alias=data/parent preview expect=success; alias=data/parent alias=data expect=success;" +
			"data.path=/v2 expect=data-change"},
	{"a move without an alias is refused until it is undone",
		"+data data.deletionPolicy=delete; unaliased=data/parent preview expect=renamed-without-alias; expect=renamed-without-alias;" +
			"revert expect=success; alias=data/parent expect=success"},
	{"a renamed driver stays installed", "+driver; unaliased=driver expect=driver-owned; revert expect=success"},
	{"a file system outlasts another stack's volume on it",
		"+shared shared.deletionPolicy=delete; stack=other +guest guest.fileSystemId=id:shared expect=success;" +
			"destroy expect=file-system-in-use; stack=other destroy expect=success; destroy expect=success"},
	{"another stack cannot adopt a volume's file system",
		"+data; stack=other +guest guest.attachFileSystemId=id:data guest.adopt=yes expect=mount-targets-exist;" +
			"stack=other destroy expect=success"},
	{"a lost state gives pods no empty file system", "+data; forget=** expect=state-lost"},
	{"nor does a volume that is deleted from the state", "+data; forget=data expect=state-lost"},
	{"nor does the lost state of a file system",
		"+shared +data data.fileSystemId=output:shared; forget=** preview expect=state-lost; expect=state-lost; expect=state-lost"},
	{"nor that of a rendered volume", "+data data.renderOnly=yes data.securityGroupIds=theirs; forget=data expect=state-lost"},
	{"nor does a failed search for the former file system", "+data; forget=** fail=outage,lookup/get/getResources,1 expect=lookup-failed"},
	{"a file system that moves without an alias is refused before it is made again",
		"+shared; unaliased=shared/parent expect=state-lost; revert expect=success; alias=shared/parent expect=success"},
	{"a name is free again once its file system is retained, and attached elsewhere",
		"+shared; destroy expect=success; stack=other +guest guest.attachFileSystemId=id:shared expect=success; expect=success"},
	{"a security group that is deleted from the state comes back, with what follows it", "+data; forget=data/security-group plan expect=success"},
	{"a mount target is replaced only if that is confirmed", "+data; preview --replace=data/us-east-1a expect=replace-refused"},
	{"nothing is taken back on top of a child that is not targeted",
		"+data; forget=data/file-system --target=data; expect=success; forget=data/kubernetes --target=data; expect=success"},
	{"nor beneath a nested file system that is not", "+data; forget=data/nested --target=data expect=success; expect=success"},
	{"a mount target that is deleted from the state comes back", "+data; forget=data/us-east-1b expect=success; cut=data/us-east-1a expect=success"},
	{"a claim that is deleted from the state comes back", "+data; forget=data/claim expect=success"},
}
