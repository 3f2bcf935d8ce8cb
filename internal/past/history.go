package past

import (
	"slices"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
)

// History is a component's past as one operation finds it. Until the memo has answered, it has only the receipt.
type History struct {
	Record  Record
	Receipt Receipt
	// IsNew is set when this operation has created the memo, so that no earlier one can have left anything behind.
	IsNew   bool
	Preview bool
}

// IsDeployed reports whether any update of the component has finished.
func (h History) IsDeployed() bool { return h.Receipt.Outputs != Outputs{} }

// Deployed returns the outputs of the last finished update.
func (h History) Deployed() Outputs { return h.Receipt.Outputs }

// Finished reports whether the children have been deployed from this very record.
func (h History) Finished() bool { return h.Receipt.Serial == h.Record.Serial }

// HasChild reports whether the last finished update deployed the child with this ID. Pulumi has then recorded it.
func (h History) HasChild(id string) bool { return slices.Contains(h.Receipt.IDs, id) }

// HasOffered reports whether clients may have come to use a mount target or rule: it is deployed, or has yet to be deleted.
func (h History) HasOffered(id string) bool {
	return h.HasChild(id) || slices.Contains(h.Receipt.Leaving, id)
}

// Manages reports whether the last finished update gave this file system its mount targets.
func (h History) Manages(fileSystemID string) bool {
	return h.Deployed().ManagedFileSystem() && h.Deployed().FileSystemID == fileSystemID
}

// JustAdoptedTargets reports whether the last finished update adopted mount targets, which the engine then neither
// deletes nor can replace.
func (h History) JustAdoptedTargets() bool { return h.Receipt.RetainsTargets }

// HasVerifyStep reports whether the last finished update had one.
func (h History) HasVerifyStep() bool { return h.Receipt.Verifies }

// HasFormerSteps reports whether the last finished update was by a release that had steps for readiness and binding.
func (h History) HasFormerSteps() bool { return h.IsDeployed() && h.Receipt.Format < ReceiptFormat }

// RetentionApplied reports whether the record's deletion policy is known to be the one in the engine's state.
func (h History) RetentionApplied() bool {
	return h.Record.Retention.Changes == h.Receipt.RetentionChange
}

// LooksForLeftovers reports whether to look for what an interrupted update left. A preview does so only after an edit
// or a failure. Otherwise the update finds nothing that the receipt lacks, and so plans the same.
func (h History) LooksForLeftovers() bool { return !h.IsNew && (!h.Preview || !h.Finished()) }

// Attempts returns the attempt that was last deployed, marked as delivered, and those that are pending since.
func (h History) Attempts() []Attempt {
	attempts := slices.Clone(h.Record.Attempts)
	for i, attempt := range slices.Backward(attempts) {
		if h.IsDeployed() && attempt.Serial <= h.Receipt.Serial {
			attempts[i].Delivered = true
			return attempts[i:]
		}
	}
	return attempts
}

// NeedsReceiptToShowUse reports whether the component has no receipt yet, and no claim that would show that its files are in use.
func (h History) NeedsReceiptToShowUse() bool {
	attempts := h.Attempts()
	if h.IsDeployed() || len(attempts) == 0 {
		return false
	}
	last := attempts[len(attempts)-1]
	return last.RenderOnly || !last.HasClaim()
}

// OwnFileSystem returns the ID of the file system that the component created and delivered, unless it is lost.
func (h History) OwnFileSystem() string {
	id, attempts := h.Deployed().FileSystemID, h.Attempts()
	if len(attempts) == 0 || !attempts[0].OwnsFileSystem() || slices.Contains(h.Record.LostFileSystems, id) {
		return ""
	}
	return id
}

// ChangesTargetGroups reports whether the record gives deployed mount targets other security groups.
func (h History) ChangesTargetGroups() bool {
	attempts := h.Attempts()
	return len(attempts) > 0 && attempts[0].Delivered && !slices.Equal(attempts[0].TargetGroups, attempts[len(attempts)-1].TargetGroups)
}

// KeepsPlace reports whether the record's file system, the mount targets' groups and the cluster are still the deployed ones.
func (h History) KeepsPlace() bool {
	attempts := h.Attempts()
	// A storage class keeps no attempts.
	if len(attempts) == 0 {
		return h.IsDeployed()
	}
	first, last := attempts[0], attempts[len(attempts)-1]
	return first.Delivered && first.FileSystemID == last.FileSystemID && first.Endpoint == last.Endpoint && !h.ChangesTargetGroups()
}

// UnchangedSinceDeploy reports whether the record's access point, and its PersistentVolume and claim, are still the deployed ones.
func (h History) UnchangedSinceDeploy() (accessPoint, pair bool) {
	attempts := h.Attempts()
	if len(attempts) == 0 || !attempts[0].Delivered {
		return false, false
	}
	// A plugin of format 1 replaced the access point under its own parent, so it is lost if any later attempt differs.
	first, compared := attempts[0], attempts[len(attempts)-1:]
	if h.Receipt.Serial == 0 {
		compared = attempts
	}
	accessPoint = !slices.ContainsFunc(compared, func(a Attempt) bool { return a.HandleKey() != first.HandleKey() })
	return accessPoint, accessPoint && !slices.ContainsFunc(compared, func(a Attempt) bool { return !a.SamePair(first.Layout) })
}

// AbandonedAttempts lists the unfinished attempts at a named claim in the record's cluster that an edit has since left.
func (h History) AbandonedAttempts() []Attempt {
	attempts := h.Attempts()
	return slices.DeleteFunc(slices.Clone(attempts), func(was Attempt) bool {
		is := attempts[len(attempts)-1]
		return was.Delivered || was.ClaimName == "" || was.Reserved || was.Endpoint != is.Endpoint || was.SamePair(is.Layout)
	})
}

// AssumesPair reports whether a preview that cannot read the cluster takes the deployed PersistentVolume and claim to
// be there. It must plan the same imports as the update that can read it.
func (h History) AssumesPair(live facts.Pair) bool {
	_, unchanged := h.UnchangedSinceDeploy()
	return unchanged && h.Preview && (live.Volume.Unreadable() || live.Claim.Unreadable())
}

// Owns reports whether a PersistentVolume or claim is the one of the record's revision.
func (r Record) Owns(object facts.Object) bool {
	return object.Owner() == r.Owner.ID && object.InRevision(r.Revisions.Pair)
}

// ExpectsClaim reports whether the claim is the record's own, and is for the PersistentVolume of this name. An adopted
// one may not have named any yet.
func (r Record) ExpectsClaim(claim facts.Claim, volumeName string) bool {
	return r.Owns(claim.Object) && (claim.VolumeName == volumeName || claim.VolumeName == "" && r.AdoptsPair())
}
