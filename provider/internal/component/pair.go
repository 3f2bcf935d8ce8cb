package component

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/plan"
)

// optionPaths are the inputs that make up a volume's mount options.
var optionPaths = []string{"mountOptions", "readOnly", "iam"}

// registerPair registers the PersistentVolume and its claim.
func (v *volume) registerPair() (pulumi.Map, error) {
	// The provider starts while the checks wait.
	options, err := v.objectOptions()
	if err != nil {
		return nil, err
	}
	client, err := v.live()
	if client != nil {
		err = v.readyForClaim(client)
	}
	if err != nil {
		return nil, err
	}

	pair := v.planPair()
	// Destroy runs backwards: whatever a mount needs then outlives the volume, which outlives the claim's pods.
	persistent, err := v.register("kubernetes:core/v1:PersistentVolume", "volume", pair.Volume(), pulumi.Composite(options, after(v.needed...)))
	if err != nil {
		return nil, err
	}
	if client != nil && !v.isNew {
		name, err := v.awaitID(persistent)
		if err == nil && name != "" {
			err = client.FreeVolume(v.Waits, name)
		}
		if err != nil {
			return nil, err
		}
	}
	// A claim that finds its volume Available binds at once. One made sooner waits for the binder's next round.
	claim, err := v.register("kubernetes:core/v1:PersistentVolumeClaim", "claim", pair.Claim(), pulumi.Composite(options, after(persistent)))
	if err != nil {
		return nil, err
	}
	onClaim := func(value plan.Value) pulumi.Input {
		return pulumi.OutputWithDependencies(v.ctx.Context(), value.(pulumi.Output), claim).(pulumi.Input)
	}
	return pulumi.Map{
		"claimName":    onClaim(pair.ClaimName),
		"namespace":    onClaim(pair.Namespace),
		"volumeName":   onClaim(pair.VolumeName),
		"volumeHandle": onClaim(pair.Handle),
		"readOnly":     derived[pulumi.BoolOutput](v.component, v.spec.ReadOnly, "readOnly", "mountOptions"),
	}, v.close(claim)
}

func (v *volume) planPair() plan.Pair {
	claim, owner := v.spec.Claim, v.record.Owner
	handle := pulumi.All(v.fileSystemID, v.point.id).ApplyT(func(ids []any) string {
		return plan.VolumeHandle(ids[0].(string), ids[1].(string))
	}).(pulumi.StringOutput)

	// A hash gives nothing away, and a secret name would hide every workload's spec.
	namesKnown := v.ownerKnown() && v.given.Known("namespace", "claimName") && v.given.Known(optionPaths...)
	names := pulumi.All(pulumi.Unsecret(handle), derivedIf[pulumi.BoolOutput](v.component, namesKnown, true)).ApplyT(func(values []any) []string {
		volumeName, claimName := owner.PairNames(values[0].(string), claim.Namespace, claim.Name, v.spec.MountOptions)
		return []string{volumeName, claimName}
	}).(pulumi.StringArrayOutput)

	stringMap := func(known bool, values map[string]string, path string) pulumi.StringMapOutput {
		return derivedIf[pulumi.StringMapOutput](v.component, known, values, path)
	}
	volumeAnnotations, claimAnnotations := plan.Annotations(owner, claim.Annotations)
	pair := plan.Pair{
		VolumeName:        names.Index(pulumi.Int(0)),
		ClaimName:         names.Index(pulumi.Int(1)),
		Namespace:         v.text(claim.Namespace, "namespace"),
		Handle:            handle,
		Size:              v.text(v.record.Size, "nominalSize"),
		VolumeAnnotations: stringMap(v.ownerKnown(), volumeAnnotations, "annotations"),
		ClaimAnnotations:  stringMap(v.ownerKnown(), claimAnnotations, "annotations"),
	}
	if v.given.Has("claimName") {
		pair.ClaimName = v.text(claim.Name, "claimName")
	}
	if len(claim.Labels) > 0 || !v.given.Known("labels") {
		pair.Labels = stringMap(true, claim.Labels, "labels")
	}
	if v.spec.MountOptions != nil || !v.given.Known(optionPaths...) {
		pair.MountOptions = derived[pulumi.StringArrayOutput](v.component, v.spec.MountOptions, optionPaths...)
	}
	if zone := v.onlyZone(); zone != "" {
		pair.Zone = v.text(zone, "storage.availabilityZone")
	}
	return pair
}
