package plan

import (
	"fmt"
	"slices"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/memo"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// optionPaths are the inputs that make up a volume's mount options.
var optionPaths = []string{"mountOptions", "readOnly", "iam", spec.AddressesPath}

// Handle is the one that the PersistentVolume is to have.
func (v Volume) Handle() Value {
	return derive(func(ids []string) any { return memo.VolumeHandle(ids[0], ids[1]) }, v.fileSystemID(), v.accessPointID())
}

// PairNames returns the names of the PersistentVolume and of its claim.
func (v Volume) PairNames() (volume, claim Value) {
	wanted := v.Spec.Claim
	name := func(ofClaim bool) Value {
		// A hash gives nothing away, and a secret name would hide every workload's spec.
		return derive(func(parts []string) any {
			volume, claim := v.Record.Owner.PairNames(parts[0], wanted, v.Spec.MountOptions)
			if ofClaim {
				return claim
			}
			return volume
		}, v.Handle(), v.owned("", slices.Concat(optionPaths, []string{"namespace", "claimName", "volumeName", "storageClassName"})...)).open()
	}
	volume, claim = name(false), name(true)
	if v.Record.Given.Has("volumeName") {
		volume = v.from(wanted.VolumeName, "volumeName")
	}
	if v.Record.Given.Has("claimName") {
		claim = v.from(wanted.Name, "claimName")
	}
	return volume, claim
}

// Pair is the last stage: the PersistentVolume and its claim. A name or the handle is empty if a preview does not know it.
func (v Volume) Pair(volumeName, claimName, handle string, live facts.Pair, needed []string) (p Plan) {
	volume, claim := v.PairNames()
	namespace, parent := v.from(v.Spec.Claim.Namespace, "namespace"), p.revision(v.Record.Revisions.Pair)
	volumeID, claimID, found := v.existingPair(volumeName, claimName, handle, live)
	p.Findings = found
	if parent != "" && v.Record.AdoptsPair() {
		needed = append(slices.Clone(needed), p.adoption("volume", parent))
	}

	// Destroy runs backwards: whatever a mount needs then outlives the volume, which outlives the claim's pods.
	persistent := p.add(v.pairChild(claimName, live, fixedInVolume, Child{Key: "volume", Type: "kubernetes:core/v1:PersistentVolume", Parent: parent,
		Inputs: v.volumeManifest(volume, claim, namespace), After: needed, Import: volumeID}))
	binding := p.add(Child{Key: BindingKey, Type: BindingType, After: []string{persistent}, Optional: true, Unprotected: true,
		Inputs: v.clusterInputs(object{NameInput: volume, RepairInput: v.bindingRepair(volumeName, live)})})
	// A claim that finds its volume Available binds at once. One made sooner waits for the binder's next round.
	bound := p.add(v.pairChild(claimName, live, []string{"spec"}, Child{Key: "claim", Type: "kubernetes:core/v1:PersistentVolumeClaim", Parent: parent,
		Inputs: v.claimManifest(volume, claim, namespace, waitUntilBound), After: []string{persistent, binding}, Import: claimID,
		SecretOutputs: v.copies([]string{"nominalSize"}, "status")}))
	p.Outputs = v.pairOutputs(Value{Plain: ""}, bound)
	return p
}

// fixedInVolume is what an adopted PersistentVolume keeps as it was made.
var fixedInVolume = []string{"spec.csi", "spec.accessModes", "spec.capacity", "spec.claimRef", "spec.nodeAffinity", "spec.volumeMode"}

// pairChild leaves the fixed parts of an adopted object alone. Pulumi retains a pair that is in use until an update has
// finished taking it over, so that removing the component after a failure leaves it whole.
func (v Volume) pairChild(claimName string, live facts.Pair, fixed []string, child Child) Child {
	_, delivered := v.Record.KeepsDelivered(v.Receipt)
	// An access point that the memo did not see being made anew changes the names. The former pair may be in use, and has to go last.
	renamed := !v.Record.Given.Has("claimName") && claimName != v.Receipt.Output("claimName") && !live.Claim.Known() && !live.Volume.Known()
	// One that exists is never replaced. One that is gone would be made anew, and then deleted under the same name.
	child.DeleteBeforeReplace = delivered && !renamed && (live.Claim.Absent() || live.Volume.Absent())
	if v.Record.AdoptsPair() {
		child.IgnoreChanges, child.Retain = fixed, !delivered && live.Claim.Value.Bound && v.Spec.AccessPoint == nil
	}
	return v.inCluster(v.Spec.Common, child)
}

// Adopts reports whether the claim is one that no component has made, and that this one is to take over.
func (v Volume) Adopts(claim facts.Fact[facts.Claim]) bool {
	return v.Spec.Adopt && v.Record.AdoptsPair() && claim.Known() && claim.Value.Owner() == ""
}

// waitUntilBound replaces Pulumi's own wait for a claim, which warns that its class does not exist.
var waitUntilBound = map[string]string{"pulumi.com/waitFor": "jsonpath={.status.phase}=Bound"}

// Rendered takes the place of Pair with renderOnly.
func (v Volume) Rendered(needed []string) Plan {
	volume, claim := v.PairNames()
	namespace := v.from(v.Spec.Claim.Namespace, "namespace")
	manifests := asYAML(v.volumeManifest(volume, claim, namespace), v.claimManifest(volume, claim, namespace, nil))
	return Plan{Outputs: v.pairOutputs(manifests.needing(needed...), needed...)}
}

func (v Volume) pairOutputs(manifests Value, after ...string) object {
	volume, claim := v.PairNames()
	return object{
		"claimName": claim.needing(after...), "namespace": v.from(v.Spec.Claim.Namespace, "namespace").needing(after...),
		"volumeName": volume.needing(after...), "volumeHandle": v.Handle().needing(after...),
		"readOnly": v.from(v.Spec.ReadOnly, "readOnly", "mountOptions"), "manifests": manifests,
	}
}

// bindingRepair is empty unless one of the pair has been deleted. Kubernetes binds by UID, and so would not pair the
// other with its successor.
func (v Volume) bindingRepair(volumeName string, live facts.Pair) any {
	claim, reserved := live.Claim.Value, live.Volume.Value.ClaimUID
	switch {
	case claim.WasBound() && claim.VolumeName == volumeName && live.Volume.Answered() && reserved == "":
		return v.repairNow()
	case live.Claim.Answered() && reserved != claim.UID:
		return reserved
	}
	return ""
}

// Protected says why an edit is about to fail on a component that has the option protect.
func (v Volume) Protected() (found finding.List) {
	if point, pair := v.Record.KeepsDelivered(v.Receipt); v.Receipt.Exists() && (!point || !pair && !v.Spec.RenderOnly) {
		found.Warn(finding.Protected, v.Name, "the volume needs a new claim, and protect keeps Pulumi from deleting the former claim or access point",
			"Run one update without protect and without the edit. Then make the edit, with protect on again.")
	}
	return found
}

// existingPair returns the IDs of the volume and the claim if they exist as planned, and refuses whatever else has
// one of their names.
func (v Volume) existingPair(volumeName, claimName, handle string, live facts.Pair) (volumeID, claimID string, found finding.List) {
	revision := v.Record.Revisions.Pair
	if claim := live.Claim.Value; v.Adopts(live.Claim) {
		claimID = v.Spec.Claim.Namespace + "/" + claim.Name
		if claim.Bound && claim.VolumeName == volumeName {
			return volumeName, claimID, nil
		}
	}
	if volume := live.Volume.Value; volume.Owner() == v.Record.Owner.ID && volume.InRevision(revision) {
		// The memo refuses a new access point under a fixed name, unless it could not read that the former one is gone.
		if v.Spec.Claim.VolumeName != "" && !v.Record.AdoptsPair() && handle != "" && volume.Handle != handle {
			return "", "", memo.VolumeNameFixed()
		}
		volumeID = volume.Name
	}
	// A preview that cannot read the cluster must plan the same imports as the update that can.
	if _, delivered := v.Record.KeepsDelivered(v.Receipt); delivered && v.Preview && volumeName != "" && (live.Volume.Unreadable() || live.Claim.Unreadable()) {
		return volumeName, v.Spec.Claim.Namespace + "/" + claimName, nil
	}
	switch volume := live.Volume.Value; {
	case !live.Volume.Known() || volumeID != "" || v.Spec.Claim.VolumeName == "":
	// The claim's finding says more.
	case live.Claim.Value.VolumeName == volumeName && live.Claim.Value.Owner() != v.Record.Owner.ID:
	case volume.Owner() != v.Record.Owner.ID:
		found = v.nameTaken("volumeName", "PersistentVolume", volume.Object)
	default:
		found = memo.VolumeNameFixed()
	}
	switch claim := live.Claim.Value; {
	case !live.Claim.Known(), claimID != "":
	case claim.Owner() != v.Record.Owner.ID:
		found.Add(v.claimTaken(claim))
	case !claim.InRevision(revision):
		found.Add(memo.ClaimInUse("the component has a claim of this name from an earlier edit, which Pulumi is about to delete"))
	case claim.VolumeName == volumeName, claim.VolumeName == "" && v.Record.AdoptsPair():
		claimID = v.Spec.Claim.Namespace + "/" + claim.Name
	case claim.Bound:
		found.Add(memo.ClaimNameFixed(false))
	}
	return volumeID, claimID, found
}

func (v Volume) claimTaken(claim facts.Claim) finding.List {
	found := v.nameTaken("claimName", "claim", claim.Object)
	switch {
	case found == nil:
	case claim.Owner() == "":
		found[0].Fix = "To take it over, set adopt to true. Otherwise choose another name."
	case v.Spec.Adopt:
		found[0].Fix = fmt.Sprintf("Another component has managed it. If no stack has that one any more, run: kubectl annotate -n %s pvc/%s %s-",
			v.Spec.Claim.Namespace, claim.Name, facts.OwnerAnnotation)
	}
	return found
}

// nameTaken refuses a name that another object has: Pulumi would take that object over, and later delete it.
// A preview leaves it to the update, in which something else may first delete that object.
func (c Context) nameTaken(path, kind string, holder facts.Object) (found finding.List) {
	if !c.Preview {
		found.Refuse(finding.NameTaken, path, fmt.Sprintf("the cluster already has a %s %s, which is not this component's", kind, holder.Name),
			"Choose another name, or delete that one.")
	}
	return found
}
