package component

import (
	"context"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/provider/internal/kube"
)

const bindingInterval = time.Second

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
	var liveName string
	if client != nil {
		liveName, err = v.awaitID(persistent)
	}
	if liveName != "" && !v.isNew {
		err = client.FreeVolume(v.Waits, liveName)
	}
	if err != nil {
		return nil, err
	}
	// A claim that finds its volume Available binds at once. One made sooner waits for the binder's next round.
	claim, err := v.register("kubernetes:core/v1:PersistentVolumeClaim", "claim", pair.Claim(),
		pulumi.Composite(options, after(persistent), v.copies([]string{"nominalSize"}, "status")))
	if err != nil {
		return nil, err
	}
	if liveName != "" {
		if err := v.awaitBound(client, liveName, claim); err != nil {
			return nil, err
		}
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
	}, nil
}

// awaitBound waits for the claim, and keeps the binder going meanwhile.
func (v *volume) awaitBound(client *kube.Client, volumeName string, claim pulumi.CustomResource) error {
	ctx, stop := context.WithCancel(v.Waits)
	defer stop()
	go func() {
		_ = wait.PollUntilContextCancel(ctx, bindingInterval, false, func(ctx context.Context) (bool, error) {
			client.ResumeBinding(ctx, volumeName)
			return false, nil
		})
	}()
	_, err := v.awaitID(claim)
	return err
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
