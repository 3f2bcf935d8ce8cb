package guard

import (
	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/past"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// keepsClaim refuses an edit that the engine would carry out by deleting a claim that pods may use.
func keepsClaim(e past.Edit) finding.List {
	earlier, is, owner := e.Earlier, e.Attempt, e.After.Record.Owner
	latest := earlier.Latest()
	if !is.HasClaim() || latest.SamePair(is.Layout) {
		return nil
	}
	// Two pairs share a revision only where a plugin of format 1 was replacing one with the other.
	if latest.Pair == is.Pair && latest.PairKey() != is.PairKey() {
		if volumes := earlier.Volumes(is.Endpoint); !volumes.Known() || len(volumes.Value) > 1 {
			return claimInUse("an update by an earlier version failed while it replaced this claim, " +
				"and Pulumi will delete it even if the edit is undone")
		}
	}
	for _, was := range earlier.Attempts {
		sameName := was.PairKey() == is.PairKey() && was.BindingKey() != is.BindingKey()
		pinsGenerated := was.ClaimName == "" && was.Namespace == is.Namespace &&
			was.Endpoint == is.Endpoint && owner.LooksGenerated(is.ClaimName)
		if (sameName || pinsGenerated) && earlier.MayHave(was, func(v facts.Volume) bool { return v.ClaimUID != "" && !v.Released }) {
			return claimNameFixed(was.AccessPointsLost != is.AccessPointsLost)
		}
	}
	return nil
}

// keepsClaimsMaker refuses to hand a claim's name to a chart, or to take it back. Pulumi deletes by name, and last, so it
// would delete the claim that the chart has just made.
func keepsClaimsMaker(earlier past.Earlier, is past.Layout) (found finding.List) {
	exists := func(facts.Volume) bool { return true }
	for _, was := range earlier.Attempts {
		if was.PairKey() == is.PairKey() && was.Reserved != is.Reserved && (was.Delivered || earlier.MayHave(was, exists)) {
			found.Refuse(finding.ClaimNameFixed, "createClaim", "it cannot change for a claim that has been deployed",
				"Undo the edit, or change claimName too. The new claim has the same files.")
			break
		}
	}
	return found
}

// claimNameFixed refuses a new pair under the name of a claim that exists.
func claimNameFixed(accessPointLost bool) finding.List {
	need, fix := "this edit needs a new volume and claim", "Undo the edit, or change claimName too. "+
		"To keep the name, as a StatefulSet must, first stop the pods and delete the claim. The files stay."
	if accessPointLost {
		need, fix = "the access point has been deleted and a new one needs a new claim",
			"Change claimName, or stop the pods and delete the claim. The files are untouched."
	}
	return finding.List{{ID: finding.ClaimNameFixed, Input: "claimName", Fix: fix,
		Cause: need + ", and a claim cannot be replaced under its own name while a pod uses it"}}
}

// claimInUse refuses a claim that Pulumi is about to delete as another resource.
func claimInUse(cause string) finding.List {
	return finding.List{{ID: finding.ClaimInUse, Input: "claimName", Cause: cause,
		Fix: "Finish the earlier edit, or give claimName a new value."}}
}

// HalfAdopted refuses to leave a Pending claim that a failed update has bound and not yet taken over. It has no guard, and its
// pods may have started. A pair that was bound before is retained instead.
func HalfAdopted(owner past.Owner, was past.Attempt, volume facts.Volume) (found finding.List) {
	wasRetained := was.AccessPoint == nil && !owner.LooksGenerated(volume.Name)
	if volume.Owner() == owner.ID && volume.InRevision(was.Pair) && !wasRetained {
		found.Refuse(finding.ClaimInUse, "claimName",
			"an update that failed has bound the claim that it was to adopt, and this edit would delete its PersistentVolume",
			"Finish the earlier edit first, or stop that claim's pods and delete it. The files stay.")
	}
	return found
}

// keepsVolumeName refuses a new pair under the name of a PersistentVolume that exists, or that Pulumi would go on to delete.
func keepsVolumeName(earlier past.Earlier, is past.Layout) finding.List {
	if is.VolumeName == "" || earlier.Latest().SamePair(is) {
		return nil
	}
	for _, was := range earlier.Attempts {
		if was.VolumeName != is.VolumeName || was.Endpoint != is.Endpoint || was.SamePair(is) {
			continue
		}
		if was.Delivered && was.PairKey() != is.PairKey() || earlier.MayHave(was, func(facts.Volume) bool { return true }) {
			return volumeNameFixed()
		}
	}
	return nil
}

// volumeNameFixed refuses a new pair under the name of the former PersistentVolume.
func volumeNameFixed() finding.List {
	return finding.List{{ID: finding.VolumeNameFixed, Input: "volumeName", Fix: "Undo the edit, or give volumeName a new value.",
		Cause: "the volume needs a new PersistentVolume and claim, " +
			"and the former PersistentVolume keeps its name until the pods have moved"}}
}

// Protected says why an edit is about to fail on a volume that has the option protect.
func Protected(name string, h past.History, wanted spec.Volume) (found finding.List) {
	if point, pair := h.UnchangedSinceDeploy(); h.IsDeployed() && (!point || !pair && !wanted.RenderOnly) {
		found.Warn(finding.Protected, name,
			"the volume needs a new claim, and protect keeps Pulumi from deleting the former claim or access point",
			"Run one update without protect and without the edit. Then make the edit, with protect on again.")
	}
	return found
}
