package past

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/placement"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// Installation is the subject of the driver's second memo, which holds what cannot change once it is installed.
const Installation = "installation"

// Observation is what a component has found in this deployment.
type Observation struct {
	// Subject is a member's name, or Installation.
	Subject string
	// Name is the component's. The driver's second memo has none.
	Name string
	// Stack is the value of StackTag.
	Stack string
	// Proposed becomes the owner if there is no record yet.
	Proposed Owner
	Given    input.Given
	Receipt  Receipt
	AWS      facts.AWS
	Access   *facts.Access
	Identity *facts.ClusterIdentity
	// Candidates are the subnets that may hold mount targets.
	Candidates facts.Fact[[]facts.Subnet]
	// NothingInstalled is set if no driver of this component is in the cluster.
	NothingInstalled bool
	// AsDeployed is set if the last finished update had this installation, whose memo can therefore be made again.
	AsDeployed bool
	// Manager is the owner's ID of the component of this program that manages the file system in fileSystemId, if one does.
	Manager string
	// ReleaseExists is set if Helm has a release under the name that the inputs give.
	ReleaseExists bool
	// Refused is set if the checks have refused the inputs, which must then leave the record as it is.
	Refused bool
	// IsUpdate is set unless this is a preview.
	IsUpdate bool
}

// Edit is the step from one record to the next, for the guards to judge.
type Edit struct {
	Observation
	// Before and After share the receipt. Before has an empty record if the memo is new.
	Before, After History

	// The rest is set only for a volume or a file system. Wanted is as the inputs give it, before any adoption.
	Wanted   *spec.Volume
	Attempt  Attempt
	Earlier  Earlier
	Adoption AdoptionStage
	// Placement is what the subnets were chosen by.
	Placement placement.Site
}

// HasRecord reports whether the component had a record, or inherits one.
func (e Edit) HasRecord() bool { return e.Before.Record.Format != 0 }

// Advance works out the record that follows from an observation. old is nil for a new memo.
func Advance(old *Record, now Observation, volumesOf VolumesOf) Edit {
	old, now.Given = cmp.Or(old, now.Receipt.inherited()), ordered(now.Given)
	previous := Record{Owner: now.Proposed}
	if old != nil {
		previous = migrate(*old, now).handedOver(now)
		now = answerUnknowns(now, *old)
	}
	edit := Edit{Observation: now, Before: History{Record: previous, Receipt: now.Receipt}}
	edit.After = edit.Before

	next := &edit.After.Record
	next.Format, next.Given, next.Numbered = Format, now.Given, maps.Clone(previous.Numbered)
	next.takeName(now.Name)
	next.takeFacts(previous, now)
	next.Secret = previous.Secret || len(previous.Given.Secret)+len(next.Given.Secret) > 0 ||
		next.Facts.Access != nil && next.Facts.Access.IsSecret()
	if now.Subject != Installation {
		next.Revisions.Cluster = next.number(previous, "cluster", next.Facts.Endpoint())
	}
	if now.Subject == spec.StorageClassMember.Name {
		next.adoptClass(edit.Before.IsDeployed())
	}
	if wanted, hasFiles := wantedBy(now.Subject, next.Given); hasFiles {
		edit.Wanted, edit.Earlier = &wanted, earlierOf(edit.Before, *next, volumesOf)
		edit.advanceLayout(wanted)
	}
	if old != nil && next.ReplicaDigest() != previous.ReplicaDigest() {
		next.ReplicaEdited = next.Serial + 1
	}
	if old == nil || !next.deploysAs(*old) {
		next.Serial++
	}
	return edit
}

// answerUnknowns gives the inputs that a preview does not know their old values. Those may not fit the new inputs. The
// preview then shows no edit, and the update judges it.
func answerUnknowns(now Observation, old Record) Observation {
	programInputs := now.Given
	now.Given = now.Given.AnsweredBy(old.Given)
	if programInputs.Unknown != nil && (!fitTogether(now) || losesFileSystem(programInputs, old)) {
		return Observation{Subject: now.Subject, Name: now.Name, Given: old.Given, Receipt: now.Receipt}
	}
	return now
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
	return !given.Known(spec.FileSystemIDPath, spec.AttachFileSystemIDPath) &&
		spec.ExistingFileSystemID(given.AnsweredBy(old.Given)) != spec.ExistingFileSystemID(old.Given)
}

// advanceLayout adds the layout of a volume or file system to the attempts.
func (e *Edit) advanceLayout(wanted spec.Volume) {
	previous, next := e.Before.Record, &e.After.Record
	if wanted.Nested != nil {
		e.Adoption = next.adoptFileSystem(*wanted.Nested, e.Before, e.AWS)
		wanted.Nested = new(next.AsAdopted(*wanted.Nested))
		next.noteKey()
		e.placeTargets(*wanted.Nested)
		next.admitNodes(wanted.Nested.Network, e.AWS)
	}
	// What is in another region or account has not been deleted, only looked for in the wrong place.
	if e.Earlier.Attempts != nil && !Moved(e.Earlier.First().Site, next.Facts.Site) {
		e.noteLosses()
	}
	e.noteReplica(wanted)
	is := Attempt{Layout: next.layoutOf(next.AsOnReplica(wanted)), Serial: next.Serial + 1, Size: wanted.Claim.Size}
	next.numberNamedPoints(previous, is.Layout)
	if is.HasClaim() {
		next.Revisions.AccessPoint = next.number(previous, "access point", is.HandleKey())
		next.Revisions.Pair = next.number(previous, "pair", is.PairKey())
		is.Pair = next.Revisions.Pair
		e.noteFormerNames(is)
		next.adoptPair(e.Earlier, is.Layout, wanted.Adopt, spec.Adopts(previous.Given))
	}
	next.HadDualStack = next.HadDualStack || is.DualStack
	if is.OwnsFileSystem() && next.Retention.Delete == wanted.Nested.Storage.Retain {
		next.Retention = Retention{Delete: !next.Retention.Delete, Changes: next.Retention.Changes + 1}
	}
	e.Attempt = is
	next.addAttempt(e.Earlier, is, previous)
}

// noteLosses records that the file system or access point which pods were given has been deleted.
func (e *Edit) noteLosses() {
	first, next := e.Earlier.First(), &e.After.Record
	if id := e.Before.OwnFileSystem(); id != "" && e.AWS.LastFileSystem.Absent() {
		next.LostFileSystems = append(slices.Clone(next.LostFileSystems), id)
	}
	// Without a receipt, as after a first update that failed once its claim was bound, only the index of tags can tell.
	isOwn := func(t facts.Tagged) bool { return strings.HasPrefix(t.ID, "fs-") && t.Tags[OwnerTag] == next.Owner.ID }
	untagged := first.OwnsFileSystem() && first.FileSystemsLost == len(next.LostFileSystems) &&
		e.AWS.Tagged.Known() && !slices.ContainsFunc(e.AWS.Tagged.Value, isOwn)
	if untagged && (first.Delivered || first.HasClaim() && e.Earlier.Volumes(first.Endpoint).Known() && e.Earlier.MayHaveServed(first)) {
		next.LostFileSystems = append(slices.Clone(next.LostFileSystems), next.Owner.CreationToken())
	}
	id := e.Before.Deployed().AccessPointID
	if first.AccessPoint != nil && e.AWS.LastAccessPoint.Absent() && !slices.Contains(next.LostAccessPoints, id) {
		next.LostAccessPoints = append(slices.Clone(next.LostAccessPoints), id)
	}
}

// Moved reports whether two known sites are in different regions or accounts.
func Moved(before, after *facts.Site) bool {
	return before != nil && after != nil && (before.Region != after.Region || before.Account != after.Account)
}

func (r *Record) addAttempt(earlier Earlier, is Attempt, previous Record) {
	for _, a := range earlier.Attempts {
		if a.SamePair(is.Layout) {
			is.Size = a.Size
		}
	}
	// The old access point may be waiting for its deletion, and must not be taken for a leftover to import.
	if earlier.Attempts != nil && r.Revisions.AccessPoint == previous.Revisions.AccessPoint &&
		earlier.Latest().HandleKey() != is.HandleKey() {
		r.FirstAccessPointTag++
	}
	r.Size, r.Attempts = is.Size, earlier.Attempts
	if earlier.Attempts == nil || !reflect.DeepEqual(earlier.Latest().Layout, is.Layout) {
		r.Attempts = append(r.Attempts, is)
	}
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
