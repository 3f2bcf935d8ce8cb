package memo

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/chart"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

const ownFileSystem = "its own"

// change is an edit after which pods see other files, or may not use the same ones.
type change struct{ input, from, to, effect string }

type changes []change

func (c *changes) note(input string, from, to any, effect string) {
	if before, after := fmt.Sprint(from), fmt.Sprint(to); before != after {
		*c = append(*c, change{input, before, after, effect})
	}
}

// confirm refuses the changes unless the token that stands for exactly these, on this record, is given.
func (r *Record) confirm(old Record, pending changes, confirmation string) (found finding.List) {
	if len(pending) == 0 {
		return nil
	}
	parts := []string{r.Owner.ID, fmt.Sprint(r.Confirmed)}
	var inputs, causes []string
	for _, c := range pending {
		parts = append(parts, c.input, c.from, c.to, c.effect)
		inputs = append(inputs, c.input)
		if spec.IsSecret(r.Given, c.input) || spec.IsSecret(old.Given, c.input) {
			c.from, c.to = "[secret]", "[secret]"
		}
		causes = append(causes, fmt.Sprintf("%s changes from %s to %s, so %s", c.input, c.from, c.to, c.effect))
	}
	token := "change-" + plan.Digest(parts...)
	if strings.EqualFold(strings.Trim(confirmation, `".`), token) {
		r.Confirmed++
		return nil
	}
	found.Refuse(finding.DataChange, strings.Join(inputs, ", "), strings.Join(causes, "; "),
		fmt.Sprintf("Undo the edit, or set confirmDataChange to %q to allow this change alone.", token))
	return found
}

func (r *Record) advanceStandalone(old *Record, now Observation) finding.List {
	fs, _ := spec.ParseFileSystem(r.Given)
	found := r.placeTargets(fs, now)
	if old == nil {
		return found
	}
	was, _ := spec.ParseFileSystem(old.Given)
	pending, refused := r.sourceChanges(*old, source{&was, was.AttachID}, source{&fs, fs.AttachID})
	if found.Add(refused, leavesArchiveFirst(&was, &fs)); refused == nil {
		found.Add(r.confirm(*old, pending, fs.Confirmation))
	}
	return found
}

// leavesArchiveFirst refuses an edit that EFS would stop halfway: the AWS provider sets throughput before lifecycle.
func leavesArchiveFirst(was, is *spec.FileSystem) (found finding.List) {
	if was != nil && is != nil && was.Storage.ArchiveDays > 0 && is.Storage.ThroughputMode != spec.Elastic {
		found.Refuse(finding.LifecycleInvalid, "storage.throughputMode", "the file system still moves files to Archive, which needs elastic throughput",
			"Remove storage.archiveAfterDays in one update, and change the mode in the next.")
	}
	return found
}

// source is where a component's files are.
type source struct {
	// managed is the file system whose mount targets the component owns, if there is one.
	managed *spec.FileSystem
	// id is empty for a file system that the component creates.
	id string
}

func (r *Record) sourceChanges(old Record, was, is source) (pending changes, found finding.List) {
	path := "fileSystemId"
	if is.managed != nil && (is.managed.Attaches || was.managed != nil) {
		path = "attachFileSystemId"
	}
	// The record may be ahead of an update that failed, so a file system made here may still be managed here.
	createdHere := was.id != is.id && r.Facts.FileSystem != nil && r.Facts.FileSystem.OwnerID == r.Owner.ID
	dropsAttached := was.managed != nil && was.id != "" && was.id == is.id && is.managed == nil
	if createdHere || dropsAttached {
		found.Refuse(finding.FileSystemInUse, path,
			is.id+" is the file system that this component manages, and the edit would delete its mount targets while pods use them",
			"To use it here, name it as at first: by no input if this component created it. To hand the file system over, remove the component, which retains it, and attach it in a later update.")
	}
	fate := "pods see other files; the former file system is kept"
	if was.managed != nil && !was.managed.Storage.Retain {
		fate = "the former file system is DELETED with its data, as its deletionPolicy was delete"
	}
	pending.note(path, cmp.Or(was.id, ownFileSystem), cmp.Or(is.id, ownFileSystem), fate)

	before, after := old.Facts.Site, r.Facts.Site
	if before == nil || after == nil {
		return pending, found
	}
	moved := old.Facts.Region != r.Facts.Region || before.Account != after.Account
	if moved && was.id == "" && is.id == "" {
		found.Refuse(finding.FileSystemMoved, "AWS provider",
			fmt.Sprintf("the file system is in %s of account %s, and cannot follow to %s of account %s",
				old.Facts.Region, before.Account, r.Facts.Region, after.Account),
			"Restore the region and credentials. To move the data, replicate it and attach the copy with attachFileSystemId.")
	}
	pending.note("region", old.Facts.Region, r.Facts.Region, "pods see other files")
	if was.managed != nil && is.managed != nil {
		pending.note("VPC", before.VPCID, after.VPCID, "all mount targets are replaced, and clients in the former VPC lose the files")
	}
	return pending, found
}

func keepsInstallation(old *Record, next Record) (found finding.List) {
	if old == nil {
		return nil
	}
	was, _ := spec.ParseDriver(old.Given)
	is, _ := spec.ParseDriver(next.Given)
	var pending changes
	pending.note("method", was.Method, is.Method, "")
	if was.Method == spec.Helm && is.Method == spec.Helm {
		pending.note("namespace", was.Namespace, is.Namespace, "")
		pending.note("values.nameOverride", was.Values.NameOverride(), is.Values.NameOverride(), "")
	}
	for _, c := range pending {
		found.Refuse(finding.InstallChanged, c.input,
			fmt.Sprintf("it changes from %s to %s, and the driver's objects have fixed names and selectors, so the new installation would collide with the old", c.from, c.to),
			"Undo the edit. To switch, stop the EC2 pods that mount EFS, remove this component and run an update, then add it back with the new setting. "+
				"A removed add-on leaves its objects behind: "+chart.RemoveLeftovers)
	}
	return found
}
