package memo

import (
	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
)

// keepsClaim refuses an edit that the engine would carry out by deleting a claim that pods may use.
func (r Record) keepsClaim(past history, is Attempt) finding.List {
	latest := past.latest()
	if !is.hasClaim() || latest.samePair(is.Layout) {
		return nil
	}
	// Two pairs share a revision only where a plugin of format 1 was replacing one with the other.
	if latest.Pair == is.Pair && latest.PairKey() != is.PairKey() {
		if volumes := past.volumes(is.Endpoint); !volumes.Known() || len(volumes.Value) > 1 {
			return ClaimInUse("an update by an earlier version failed while it replaced this claim, and Pulumi will delete it even if the edit is undone")
		}
	}
	for _, was := range past.attempts {
		sameName := was.PairKey() == is.PairKey() && was.bindingKey() != is.bindingKey()
		pinsGenerated := was.ClaimName == "" && was.Namespace == is.Namespace && was.Endpoint == is.Endpoint && r.Owner.LooksGenerated(is.ClaimName)
		if (sameName || pinsGenerated) && past.mayHave(was, func(v facts.Volume) bool { return v.ClaimUID != "" && !v.Released }) {
			return ClaimNameFixed(was.AccessPointsLost != is.AccessPointsLost)
		}
	}
	return nil
}

// ClaimNameFixed refuses a new pair under the name of a claim that exists.
func ClaimNameFixed(accessPointLost bool) finding.List {
	need, fix := "this edit needs a new volume and claim", "Undo the edit, or change claimName too. To keep the name, as a StatefulSet must, first stop the pods and delete the claim. The files stay."
	if accessPointLost {
		need, fix = "the access point has been deleted and a new one needs a new claim", "Change claimName, or stop the pods and delete the claim. The files are untouched."
	}
	return finding.List{{ID: finding.ClaimNameFixed, Input: "claimName", Fix: fix,
		Cause: need + ", and a claim cannot be replaced under its own name while a pod uses it"}}
}

// ClaimInUse refuses a claim that Pulumi is about to delete as another resource.
func ClaimInUse(cause string) finding.List {
	return finding.List{{ID: finding.ClaimInUse, Input: "claimName", Cause: cause, Fix: "Finish the earlier edit, or give claimName a new value."}}
}

// keepsVolumeName refuses a new pair under the name of a PersistentVolume that exists, or that Pulumi would go on to delete.
func keepsVolumeName(past history, is Layout) finding.List {
	if is.VolumeName == "" || past.latest().samePair(is) {
		return nil
	}
	for _, was := range past.attempts {
		if was.VolumeName != is.VolumeName || was.Endpoint != is.Endpoint || was.samePair(is) {
			continue
		}
		if was.Delivered && was.PairKey() != is.PairKey() || past.mayHave(was, func(facts.Volume) bool { return true }) {
			return VolumeNameFixed()
		}
	}
	return nil
}

// VolumeNameFixed refuses a new pair under the name of the former PersistentVolume.
func VolumeNameFixed() finding.List {
	return finding.List{{ID: finding.VolumeNameFixed, Input: "volumeName", Fix: "Undo the edit, or give volumeName a new value.",
		Cause: "the volume needs a new PersistentVolume and claim, and the former PersistentVolume keeps its name until the pods have moved"}}
}
