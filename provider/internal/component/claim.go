package component

import (
	"cmp"
	"slices"

	"github.com/eksefs/pulumi-eksefs/internal/adoption"
	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/guard"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/internal/preflight"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
	"github.com/eksefs/pulumi-eksefs/provider/internal/survey"
)

// checkAdoption compares the inputs with a claim to take over, says what that will do, and reports whether there is one.
func (s scope) checkAdoption(cluster survey.Kubernetes, v plan.Volume) (adopts bool, _ error) {
	if cluster == nil || !v.Spec.Adopt || !s.Record.AdoptsPair() || s.effectiveInputs.Unknown != nil {
		return false, nil
	}
	claim := cluster.Claim(s.operation.Waits, v.Spec.Claim.Namespace, v.Spec.Claim.Name)
	var volume facts.Fact[facts.Volume]
	if s.Record.TakesOver(claim) && claim.Value.VolumeName != "" {
		volume = cluster.Volume(s.operation.Waits, claim.Value.VolumeName)
	}
	unreadable := slices.Concat(guard.Unreadable(spec.AdoptPath, claim), guard.Unreadable(spec.AdoptPath, volume))
	if unreadable != nil && !s.Preview {
		return false, s.report(unreadable)
	}
	// A StatefulSet recreates a deleted claim, which binds to the component's own PersistentVolume again.
	if !s.Record.TakesOver(claim) || volume.Unreadable() || volume.Value.Owner() == s.Record.Owner.ID {
		return false, nil
	}
	return true, s.announce(adoption.Claim(v.Spec, claim.Value, volume))
}

// checkAbandonedAdoptions looks for a claim that is still someone else's, and that a failed update has bound.
func (s scope) checkAbandonedAdoptions(cluster survey.Kubernetes, common spec.Common) error {
	if cluster == nil || s.Record.Adopted.Pair == "" {
		return nil
	}
	var found finding.List
	for _, was := range s.AbandonedAttempts() {
		claim := cluster.Claim(s.operation.Waits, was.Namespace, was.ClaimName)
		var volume facts.Fact[facts.Volume]
		if claim.Value.Bound && claim.Value.Owner() == "" {
			volume = cluster.Volume(s.operation.Waits, claim.Value.VolumeName)
		}
		if found.Add(guard.HalfAdopted(s.Record.Owner, was, volume.Value)); !s.Preview {
			found.Add(preflight.NameReadable(spec.ClaimNamePath, common, claim), preflight.NameReadable(spec.ClaimNamePath, common, volume))
		}
	}
	return s.check(found)
}

// withLiveClaim reads the claim of a volume whose PersistentVolume has the name that the claim says.
func (s scope) withLiveClaim(cluster survey.Kubernetes, v plan.Volume) (plan.Volume, error) {
	_, delivered := v.UnchangedSinceDeploy()
	if cluster == nil || delivered || !v.ReadsVolumeName() || !s.effectiveInputs.Known(spec.NamespacePath) {
		return v, nil
	}
	if v.LiveClaim = cluster.Claim(s.operation.Waits, v.Spec.Claim.Namespace, v.Spec.Claim.Name); s.Preview {
		return v, nil
	}
	return v, s.report(guard.Unreadable(spec.ClaimNamePath, v.LiveClaim))
}

// pairNames waits for the names of the PersistentVolume and its claim, which may be made from the access point's ID.
func (s scope) pairNames(v plan.Volume) (volume, claim plan.Value, _ error) {
	volume, claim = v.PairNames()
	volume, volumeErr := s.engine.Resolve(volume)
	claim, claimErr := s.engine.Resolve(claim)
	return volume, claim, cmp.Or(volumeErr, claimErr)
}

// registerClaim registers the PersistentVolume and its claim. An update then sees to it that they are bound.
func (s scope) registerClaim(cluster survey.Kubernetes, v plan.Volume) error {
	volume, claim, namesErr := s.pairNames(v)
	handle, handleErr := s.engine.Resolve(v.Handle())
	if err := cmp.Or(namesErr, handleErr); err != nil {
		return err
	}
	// An access point that is skipped or replaced leaves the names unknown, and is the cause to report.
	if volume.Unknown {
		if err := s.awaitChildren(); err != nil {
			return err
		}
	}
	live := survey.ReadPair(s.operation.Waits, cluster, volume.Text(), v.Spec.Claim.Namespace, claim.Text())
	judge := s.report
	// No pair can be made on an access point that has no ID. A refresh gets that for one that it finds deleted.
	if handle.Unknown {
		judge = s.check
	}
	if err := judge(guard.PairNames(s.History, v.Spec, volume.Text(), handle.Text(), live)); err != nil {
		return err
	}
	if err := s.reservePair(v.Spec.Claim, volume.Text(), claim.Text(), live); err != nil {
		return err
	}
	if !s.Preview {
		unread := slices.Concat(preflight.NameReadable(spec.ClaimNamePath, v.Spec.Common, live.Claim),
			preflight.NameReadable(spec.ClaimNamePath, v.Spec.Common, live.Volume))
		if err := s.check(unread); err != nil {
			return err
		}
	}
	if err := s.freeVolume(volume.Text(), live); err != nil {
		return err
	}
	if err := s.registerGuarded(v.Pair(volume.Text(), claim.Text(), live)); err != nil {
		return err
	}
	if s.Preview || preflight.Bound(s.Name, v.Spec.Claim, live) == nil && !live.NeedsRebinding(volume.Text()) {
		return nil
	}
	if err := s.awaitBinding(volume.Text(), v.Spec.Claim, live); err != nil {
		return err
	}
	live = survey.ReadPair(s.operation.Waits, cluster, volume.Text(), v.Spec.Claim.Namespace, claim.Text())
	return s.check(preflight.Bound(s.Name, v.Spec.Claim, live))
}
