package memo

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// history holds the layouts that may be in place, and finds out which of them pods may have used.
type history struct {
	attempts []Attempt
	// volumes lists the component's PersistentVolumes in the cluster with this endpoint.
	volumes func(endpoint string) facts.Fact[[]facts.Volume]
}

func historyOf(previous, next Record, receipt Receipt, volumesOf VolumesOf) history {
	reads := map[string]func() facts.Fact[[]facts.Volume]{}
	for _, known := range []Facts{previous.Facts, next.Facts} {
		if known.Access != nil {
			reads[known.endpoint()] = sync.OnceValue(func() facts.Fact[[]facts.Volume] { return volumesOf(*known.Access, next.Owner.ID) })
		}
	}
	return history{attempts: previous.sinceReceipt(receipt), volumes: func(endpoint string) (unread facts.Fact[[]facts.Volume]) {
		if read := reads[endpoint]; read != nil {
			return read()
		}
		return unread
	}}
}

// mayHave reports whether one of the attempt's PersistentVolumes fits, or the cluster cannot tell.
func (h history) mayHave(a Attempt, fits func(facts.Volume) bool) bool {
	// Its manifests are an output, which nobody has seen unless the update finished.
	if a.RenderOnly {
		return a.Delivered
	}
	volumes := h.volumes(a.Endpoint)
	return !volumes.Known() || slices.ContainsFunc(volumes.Value, func(v facts.Volume) bool { return v.InRevision(a.Pair) && fits(v) })
}

// mayHaveServed reports whether pods may have files by way of the attempt. Nothing shows who mounts a standalone file
// system, so its first layout always counts.
func (h history) mayHaveServed(a Attempt) bool {
	if a.Delivered || !a.hasClaim() {
		return a.Delivered || a.Serial == h.attempts[0].Serial
	}
	return h.mayHave(a, func(v facts.Volume) bool { return v.ClaimUID != "" })
}

func (h history) latest() Attempt { return h.attempts[len(h.attempts)-1] }

// advanceLayout checks the edit of a volume or file system, and adds it to the attempts.
func (r *Record) advanceLayout(previous Record, wanted spec.Volume, now Observation, volumesOf VolumesOf) (found finding.List) {
	past := historyOf(previous, *r, now.Receipt, volumesOf)
	if wanted.Nested != nil {
		found = r.adoptFileSystem(*wanted.Nested, now)
		wanted.Nested = new(r.AsAdopted(*wanted.Nested))
		found.Add(r.placeTargets(previous, *wanted.Nested, now))
		r.admitNodes(wanted.Nested.Network, now.AWS)
	}
	// What is in another region or account has not been deleted, only looked for in the wrong place.
	if past.attempts != nil && !moved(past.attempts[0].Site, r.Facts.Site) {
		r.noteLosses(past, now)
	}
	is := Attempt{Layout: r.layoutOf(wanted), Serial: r.Serial + 1, Size: wanted.Claim.Size}
	if is.hasClaim() {
		r.Revisions.AccessPoint = r.number(previous, "access point", is.handleKey())
		r.Revisions.Pair = r.number(previous, "pair", is.PairKey())
		is.Pair = r.Revisions.Pair
		r.adoptPair(past, is.Layout, wanted.Adopt, previous.Given.Bool("adopt", false))
	}
	var overwritten changes
	if wanted.Nested != nil {
		overwritten = overwrites(past, is.Layout, wanted.Nested.Storage.Replica)
		r.HadDualStack = r.HadDualStack || is.DualStack
	}
	if past.attempts == nil {
		// A new component's owner is drawn anew at each try, so the token cannot depend on it.
		found.Add(new(Record).confirm(overwritten, wanted.Confirmation))
	} else {
		refused := slices.Concat(r.keepsWhatItManages(past, is.Layout, now.Receipt), keepsFileSystemHome(past, is.Layout), movesWithItsOwnGroup(past, is.Layout))
		if found.Add(refused); refused == nil {
			found.Add(r.confirm(append(r.dataChanges(past, is.Layout, now.Receipt), overwritten...), wanted.Confirmation), endsReplicationFirst(past, is.Layout, now.AWS.IsReplica))
		}
		found.Add(leavesArchiveFirst(past, wanted.Nested), r.keepsClaim(past, is), keepsVolumeName(past, is.Layout), keepsDirectoryMode(past.latest().Layout, is.Layout))
	}
	if is.ownsFileSystem() && r.Retention.Delete == wanted.Nested.Storage.Retain {
		r.Retention = Retention{Delete: !r.Retention.Delete, Changes: r.Retention.Changes + 1}
	}
	r.addAttempt(past, is, previous)
	return found
}

func (r *Record) addAttempt(past history, is Attempt, previous Record) {
	for _, a := range past.attempts {
		if a.samePair(is.Layout) {
			is.Size = a.Size
		}
	}
	// The old access point may be waiting for its deletion, and must not be taken for a leftover to import.
	if past.attempts != nil && r.Revisions.AccessPoint == previous.Revisions.AccessPoint && past.latest().handleKey() != is.handleKey() {
		r.FirstAccessPointTag++
	}
	r.Size, r.Attempts = is.Size, past.attempts
	if past.attempts == nil || !reflect.DeepEqual(past.latest().Layout, is.Layout) {
		r.Attempts = append(r.Attempts, is)
	}
}

// noteLosses records that the file system or access point which pods were given has been deleted.
func (r *Record) noteLosses(past history, now Observation) {
	first, seen := past.attempts[0], now.AWS
	if id := r.OwnFileSystem(now.Receipt); id != "" && seen.LastFileSystem.Absent() {
		r.LostFileSystems = append(slices.Clone(r.LostFileSystems), id)
	}
	// A first update that failed after its claim was bound has left no receipt, so only the index of tags can tell.
	isOwn := func(t facts.Tagged) bool { return strings.HasPrefix(t.ID, "fs-") && t.Tags[OwnerTag] == r.Owner.ID }
	if first.ownsFileSystem() && first.FileSystemsLost == len(r.LostFileSystems) && seen.Tagged.Known() &&
		!slices.ContainsFunc(seen.Tagged.Value, isOwn) && first.hasClaim() && past.volumes(first.Endpoint).Known() && past.mayHaveServed(first) {
		r.LostFileSystems = append(slices.Clone(r.LostFileSystems), r.Owner.CreationToken())
	}
	id := now.Receipt.Output("accessPointId")
	if first.AccessPoint != nil && seen.LastAccessPoint.Absent() && !slices.Contains(r.LostAccessPoints, id) {
		r.LostAccessPoints = append(slices.Clone(r.LostAccessPoints), id)
	}
}

// keepsWhatItManages refuses to use as someone else's what the edit would make the component delete.
func (r Record) keepsWhatItManages(past history, is Layout, receipt Receipt) (found finding.List) {
	was, id := past.latest(), is.FileSystemID
	createdHere := id != "" && id != was.FileSystemID && (id == r.OwnFileSystem(receipt) || r.Facts.FileSystem != nil && r.Facts.FileSystem.OwnerID == r.Owner.ID)
	dropsAttached := !is.Manages && slices.ContainsFunc(past.attempts, func(a Attempt) bool { return a.Manages && a.FileSystemID == id })
	// A failed attachment may be undone. If it made mount targets, the retention step refuses.
	if first := past.attempts[0]; first.Delivered && !first.Manages && first.FileSystemID == id {
		dropsAttached = false
	}
	if createdHere || dropsAttached && id != "" {
		found.Refuse(finding.FileSystemInUse, sourceInput(was.Layout, is),
			id+" is the file system that this component manages, and the edit would delete its mount targets while pods use them",
			"To use it here, name it as at first: by no input if this component created it. To hand it over, give an EksEfsFileSystem the URN of this volume's nested one as an alias, and pass its output as fileSystemId.")
	}
	if group := receipt.Output("securityGroupId"); receipt.Records(group) && slices.Contains(is.TargetGroups, group) {
		found.Refuse(finding.FileSystemInUse, spec.TargetGroupsPath,
			group+" is the security group that this component manages, and the edit would delete it with its rules", "Give a group that you have made.")
	}
	point := r.Facts.AccessPoint
	delivered := past.attempts[0].AccessPoint != nil && is.AccessPointID == receipt.Output("accessPointId")
	if is.AccessPointID != "" && (delivered || was.AccessPointID != is.AccessPointID && point != nil && point.OwnerID == r.Owner.ID) {
		found.Refuse(finding.FileSystemInUse, "accessPointId",
			is.AccessPointID+" is the access point that this volume manages, and the edit would delete it", "Undo the edit.")
	}
	return found
}

func moved(before, after *facts.Site) bool {
	return before != nil && after != nil && (before.Region != after.Region || before.Account != after.Account)
}

func keepsFileSystemHome(past history, is Layout) (found finding.List) {
	for _, was := range past.attempts {
		if before, after := was.Site, is.Site; moved(before, after) && was.ownsFileSystem() && is.ownsFileSystem() && past.mayHaveServed(was) {
			found.Refuse(finding.FileSystemMoved, "AWS provider",
				fmt.Sprintf("the file system is in %s of account %s, and cannot follow to %s of account %s",
					before.Region, before.Account, after.Region, after.Account),
				"Restore the region and credentials. To move the data, replicate it and attach the copy with attachFileSystemId.")
			break
		}
	}
	return found
}

// movesWithItsOwnGroup refuses a move to another VPC that EFS would stop halfway. All mount targets must go before any
// is made, and it is the replacement of the component's own group that makes Pulumi keep that order.
func movesWithItsOwnGroup(past history, is Layout) (found finding.List) {
	was := past.attempts[0]
	if was.Delivered && was.Manages && is.Manages && was.FileSystemID == is.FileSystemID && was.Site != nil && is.Site != nil &&
		was.Site.VPCID != is.Site.VPCID && len(was.TargetGroups)+len(is.TargetGroups) > 0 {
		found.Refuse(finding.InputConflict, spec.TargetGroupsPath, "mount targets can move to another VPC only while they have the component's own security group",
			"Run an update without this input in the former VPC, then move, and then give the new VPC's groups.")
	}
	return found
}

// leavesArchiveFirst refuses an edit that EFS would stop halfway: the AWS provider sets throughput before lifecycle.
func leavesArchiveFirst(past history, is *spec.FileSystem) (found finding.List) {
	if is != nil && is.Storage.ThroughputMode != spec.Elastic && slices.ContainsFunc(past.attempts, func(a Attempt) bool { return a.Archives }) {
		found.Refuse(finding.LifecycleInvalid, "storage.throughputMode", "the file system still moves files to Archive, which needs elastic throughput",
			"Remove storage.archiveAfterDays in one update, and change the mode in the next.")
	}
	return found
}

func keepsDirectoryMode(was, is Layout) (found finding.List) {
	if before, after := was.AccessPoint, is.AccessPoint; before != nil && after != nil && before.Path == after.Path && before.Mode != after.Mode {
		found.Warn(finding.DirectoryModeKept, "directoryMode", "EFS applies it only when it creates the directory",
			"If the directory exists, run chmod in a pod.")
	}
	return found
}
