package memo

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// Installation is the subject of the driver's second memo, which holds what cannot change once it is installed.
const Installation = "installation"

// Observation is what a component has found in this deployment.
type Observation struct {
	// Subject is a member's name, or Installation.
	Subject string
	// Proposed becomes the owner if there is no record yet.
	Proposed Owner
	Given    input.Given
	Receipt  Receipt
	AWS      facts.AWS
	Access   *facts.Access
	Route    *facts.Route
	// Candidates are the subnets that may hold mount targets.
	Candidates facts.Fact[[]facts.Subnet]
	// NothingInstalled is set if no driver of this component is in the cluster.
	NothingInstalled bool
	// Manager is the owner's ID of the component of this program that manages the file system in fileSystemId, if one does.
	Manager string
	// ReleaseExists is set if Helm has a release under the name that the inputs give.
	ReleaseExists bool
}

// VolumesOf lists the PersistentVolumes of an owner. It is called only to judge an edit.
type VolumesOf func(access facts.Access, ownerID string) facts.Fact[[]facts.Volume]

// Advance returns the record to deploy from. old is nil for a new component.
func Advance(old *Record, now Observation, volumesOf VolumesOf) (Record, finding.List) {
	now.Given, old = ordered(now.Given), cmp.Or(old, now.Receipt.Inheritance)
	previous := Record{Owner: now.Proposed}
	switch {
	case old != nil:
		previous = migrate(*old, now).handedOver(now)
		asGiven := now.Given
		now.Given = now.Given.AnsweredBy(old.Given)
		// Old values may not fit the new inputs. The preview then shows no edit, and the update judges it.
		if asGiven.Unknown != nil && (!fitTogether(now) || losesFileSystem(asGiven, *old)) {
			now = Observation{Subject: now.Subject, Given: old.Given, Receipt: now.Receipt}
		}
	case now.Receipt.Exists():
		return previous, forgotten(now.Receipt)
	}
	next := previous
	next.Format, next.Given, next.Numbered = Format, now.Given, maps.Clone(previous.Numbered)
	found := next.takeFacts(previous, now)
	if found == nil {
		found = next.checkEdit(previous, now, volumesOf)
	}
	if old == nil || !next.deploysAs(*old) {
		next.Serial++
	}
	for i := range found {
		found[i].Cause = previous.Given.Redact(next.Given.Redact(found[i].Cause))
	}
	return next, found.Without(spec.SkipChecks(next.Given))
}

func fitTogether(now Observation) bool {
	if now.Subject != spec.VolumeMember.Name {
		return true
	}
	_, found := spec.ParseVolume(now.Given)
	return found.Without(spec.SkipChecks(now.Given)).Refusals() == nil
}

// losesFileSystem reports whether the file system is unknown, and was named by the other of the two inputs. With neither
// of them it would read as the component's own.
func losesFileSystem(given input.Given, old Record) bool {
	return !given.Known("fileSystemId", "attachFileSystemId") && spec.ExistingFileSystemID(given.AnsweredBy(old.Given)) != spec.ExistingFileSystemID(old.Given)
}

func (r *Record) checkEdit(previous Record, now Observation, volumesOf VolumesOf) (found finding.List) {
	if now.Subject == Installation {
		return keepsInstallation(previous, *r, now)
	}
	r.Revisions.Cluster = r.number(previous, "cluster", r.Facts.endpoint())
	if wanted, hasFiles := wantedBy(now.Subject, r.Given); hasFiles {
		found = r.advanceLayout(previous, wanted, now, volumesOf)
	}
	return slices.Concat(found, keepsRoute(previous, *r), keepsNamePrefix(previous, *r, now.Receipt))
}

// deploysAs reports whether the two records plan the same children. Of the attempts, only the last one is planned.
func (r Record) deploysAs(other Record) bool {
	encode := func(record Record) string {
		if record.Attempts != nil {
			record.Attempts = []Attempt{{Layout: record.Attempts[len(record.Attempts)-1].Layout}}
		}
		// The adoption of a file system that has been left is kept only until that update has finished.
		if record.Adopted.FileSystemID != spec.ExistingFileSystemID(record.Given) {
			record.Adopted = Adopted{Pair: record.Adopted.Pair}
		}
		text, _ := json.Marshal(record) //nolint:errcheck // A record holds only plain data.
		return string(text)
	}
	return encode(r) == encode(other)
}

func forgotten(receipt Receipt) (found finding.List) {
	const otherwise = " If a destroy stopped halfway, finish it first."
	if receipt.Serial > 0 {
		found.Refuse(finding.MemoReplaced, "memo", "the component is deployed, and a new memo would make it forget its children",
			"Leave the memo out of --replace."+otherwise)
	} else {
		found.Refuse(finding.MemoMissing, "memo", "the component is deployed and its memo is not found, so its children would be deleted and made anew",
			"Undo the pulumi state rename, or remove the alias to a volume's file system. Run an update, and then try again. Leave the memo out of --replace."+otherwise)
	}
	return found
}

// takeFacts lets an old fact stand in for one that a preview cannot know, or that the caller may not read, provided
// that the inputs still name the same thing.
func (r *Record) takeFacts(previous Record, now Observation) (found finding.List) {
	old, seen := previous.Facts, now.AWS
	if seen.Region.Known() {
		r.Facts.Region = seen.Region.Value
	}
	sameCluster := old.Cluster != nil && old.Cluster.Name == spec.ClusterName(r.Given) && old.Region == r.Facts.Region &&
		previous.Given.String("kubeconfig", "") == r.Given.String("kubeconfig", "")
	if seen.Cluster.Unreadable() && !sameCluster {
		return Unreadable("clusterName", seen.Cluster)
	}
	r.Facts.Site = orOld(seen.Site.OrNil(), old.Site, true)
	r.Facts.Access = orOld(now.Access, old.Access, true)
	r.Facts.Route = orOld(now.Route, old.Route, true)
	if spec.RenderOnly(r.Given) {
		r.Facts.Access, r.Facts.Route = nil, nil
	}
	r.Facts.Cluster = orOld(seen.Cluster.OrNil(), old.Cluster, r.Given.Has("clusterName"))
	r.Facts.FileSystem = orOld(seen.FileSystem.OrNil(), old.FileSystem, old.FileSystem != nil && old.FileSystem.ID == spec.ExistingFileSystemID(r.Given))
	r.Facts.AccessPoint = orOld(seen.AccessPoint.OrNil(), old.AccessPoint, old.AccessPoint != nil && old.AccessPoint.ID == spec.ExistingAccessPointID(r.Given))
	// An alias may be pointed at another key, which changes nothing for a file system that exists.
	if old.Key == nil || old.Key.Input != r.Given.String("storage.kmsKeyId", "") {
		r.Facts.Key = seen.Key.OrNil()
	}
	if r.Facts.Key == nil && seen.Key.Unreadable() {
		return Unreadable("storage.kmsKeyId", seen.Key)
	}
	return append(r.takeModes(previous, facts.Part(seen.FileSystem, seen.Modes)), r.takeZoneNames(old, seen.ZoneNames)...)
}

// takeZoneNames notes those that a PersistentVolume with several addresses needs.
func (r *Record) takeZoneNames(old Facts, seen facts.Fact[map[string]string]) finding.List {
	r.Facts.ZoneNames = nil
	addresses := spec.TargetAddresses(r.Given)
	if len(addresses) < 2 {
		return nil
	}
	r.Facts.ZoneNames = map[string]string{}
	for id := range addresses {
		if r.Facts.ZoneNames[id] = cmp.Or(seen.Value[id], old.ZoneNames[id]); r.Facts.ZoneNames[id] == "" && seen.Unreadable() {
			return Unreadable(spec.AddressesPath, seen)
		}
	}
	return nil
}

// takeModes notes those of an attached file system, which decide its alarms.
func (r *Record) takeModes(previous Record, seen facts.Fact[facts.Modes]) finding.List {
	r.Facts.Modes = nil
	if !r.Given.Has("alarms") || !r.Given.Has("attachFileSystemId") {
		return nil
	}
	r.Facts.Modes = orOld(seen.OrNil(), previous.Facts.Modes, spec.ExistingFileSystemID(previous.Given) == spec.ExistingFileSystemID(r.Given))
	// The update is about to set it, and the record must be the same afterwards.
	if r.Facts.Modes != nil && r.Given.Has("storage.throughputMode") {
		r.Facts.Modes = &facts.Modes{Performance: r.Facts.Modes.Performance}
	}
	if r.Facts.Modes == nil {
		return Unreadable("alarms", seen)
	}
	return nil
}

func orOld[T any](fact, old *T, stillApplies bool) *T {
	if fact == nil && stillApplies {
		return old
	}
	return fact
}

// Unreadable refuses to go on without a fact that was denied or failed.
func Unreadable[T any](path string, fact facts.Fact[T]) (found finding.List) {
	switch fact.State {
	case facts.Denied:
		found.Refuse(finding.LookupFailed, path, "the caller may not read it", "Check the credentials, and allow them "+fact.Problem+".")
	case facts.Failed:
		found.Refuse(finding.LookupFailed, path, "the lookup failed: "+fact.Problem, "Check the credentials and the region, and run the update again.")
	}
	return found
}

// findsOthersTargets reports whether a file system to attach has mount targets that this component cannot have made.
// Once it is attached, such a target is drift, which the plan deals with.
func (r Record) findsOthersTargets(id string, now Observation) bool {
	if now.Receipt.Manages(id) || !slices.ContainsFunc(now.AWS.TargetGroupNames.Value, func(name string) bool { return !strings.HasSuffix(name, "-"+r.Owner.ID) }) {
		return false
	}
	// The user's groups say nothing of who made a target, but an earlier attempt has passed this check, unless it was an adoption.
	groups := slices.Sorted(slices.Values(now.AWS.Targets.Value[0].SecurityGroupIDs))
	return r.TakesOverTargets(now.Receipt) || !slices.ContainsFunc(r.sinceReceipt(now.Receipt), func(a Attempt) bool { return a.FileSystemID == id && slices.Equal(a.TargetGroups, groups) })
}

// placeTargets chooses the subnets of a file system's mount targets.
func (r *Record) placeTargets(previous Record, fs spec.FileSystem, now Observation) (found finding.List) {
	if key := r.Facts.Key; key != nil && !key.AWSManaged && !slices.Contains(r.KeyARNs, key.ARN) {
		r.KeyARNs = append(slices.Clone(r.KeyARNs), key.ARN)
	}
	if !fs.Adopts && previous.findsOthersTargets(fs.AttachID, now) {
		found.Refuse(finding.MountTargetsExist, "attachFileSystemId", fs.AttachID+" already has mount targets, and EFS allows one in each zone",
			"To take it over with them, set adopt to true. To only use it, give it as fileSystemId on a volume.")
	}
	if !now.Candidates.Known() {
		samePlace := previous.Zones != nil && previous.Facts.Site != nil && *previous.Facts.Site == *r.Facts.Site &&
			slices.Equal(previous.Given.Strings(spec.SubnetsPath), r.Given.Strings(spec.SubnetsPath)) &&
			spec.ExistingFileSystemID(previous.Given) == fs.AttachID
		if !samePlace {
			found.Add(Unreadable(spec.SubnetsPath, now.Candidates))
		}
		return found
	}
	var clusterSubnets []string
	if r.Facts.Cluster != nil {
		clusterSubnets = r.Facts.Cluster.SubnetIDs
	}
	chosen := ChooseSubnets(now.Candidates.Value, clusterSubnets, r.Facts.OnlyZone(fs.Storage), r.Subnets)
	r.Zones = slices.Sorted(maps.Keys(chosen))
	r.Subnets = map[string]string{}
	maps.Copy(r.Subnets, previous.Subnets)
	maps.Copy(r.Subnets, chosen)
	return append(found, r.keepsRetainedTargets(fs, now)...)
}
