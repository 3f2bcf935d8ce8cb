package component

import (
	"encoding/json"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/eks"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/chart"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
	"github.com/eksefs/pulumi-eksefs/provider/internal/custom"
	"github.com/eksefs/pulumi-eksefs/provider/internal/kube"
)

// registerRelease installs the chart. It is a Release, as a Chart resource drops the hook that makes the CSIDriver.
func (d *driver) registerRelease(client *kube.Client, outputs pulumi.Map) (pulumi.CustomResource, error) {
	options, err := d.objectOptions()
	if err != nil {
		return nil, err
	}
	name := d.record.Owner.ReleaseName()
	if client != nil && !d.isNew {
		// If the record cannot be removed, Helm's own error says so.
		_ = client.ForgetInterrupted(d.Waits, d.spec.Namespace, name)
	}
	values := pulumi.All(d.controllerRole, d.nodeRole, d.text("", "values", "imageRepositoryPrefix")).ApplyT(func(roles []any) map[string]any {
		return chart.Settings{
			ControllerRoleARN: roles[0].(string), NodeRoleARN: roles[1].(string),
			IRSA: d.spec.Identity == spec.IRSA, ImagePrefix: d.spec.ImagePrefix,
		}.Values().Merge(d.spec.Values)
	})
	located := d.spec.Chart
	inputs := map[string]any{
		"name":      d.owned(name),
		"namespace": d.text(d.spec.Namespace, "namespace"),
		"chart":     d.text(located.Name, "chart"),
		"values":    values,
		// Without it, an empty list or map that clears one of the chart's defaults is dropped.
		"allowNullValues": true,
		"timeout":         d.number(int64(d.timeout.Seconds()), "readyTimeoutSeconds"),
		"atomic":          true,
		// Lets an install follow one that failed and could not be rolled back.
		"replace": true,
		// Despite its name this turns off the hooks of upgrades alone, which would delete and recreate the CSIDriver.
		"disableCRDHooks": true,
	}
	if located.Version != "" {
		inputs["version"] = d.text(located.Version, "chart", "chartVersion")
	}
	if located.Repository != "" {
		inputs["repositoryOpts"] = map[string]any{"repo": d.text(located.Repository, "chart", "chartRepository")}
	}
	var release struct {
		pulumi.CustomResourceState
		Version pulumi.StringPtrOutput `pulumi:"version"`
	}
	err = d.ctx.RegisterResource("kubernetes:helm.sh/v3:Release", d.childName("release"), asMap(inputs), &release, options, after(d.needed...),
		d.copies([]string{"chart", "chartVersion", "namespace", "values"}, "status", "resourceNames"))
	if err != nil {
		return nil, err
	}
	outputs["releaseName"], outputs["version"] = d.owned(name), release.Version.Elem()
	_, err = d.register(custom.TeardownType, "teardown", map[string]any{"kubeconfig": d.gate.Kubeconfig, "context": d.context}, d.under(d.self, after(&release)))
	return &release, err
}

func (d *driver) registerAddon(_ *kube.Client, outputs pulumi.Map) (pulumi.CustomResource, error) {
	args := &eks.AddonArgs{
		ClusterName: d.text(d.spec.ClusterName, "clusterName"),
		AddonName:   pulumi.String(chart.Name),
		// Removing the add-on would otherwise delete the CSIDriver, which Fargate needs.
		Preserve: pulumi.Bool(true),
		// The CSIDriver that EKS made is always in the way. Any other installer has been refused by now.
		ResolveConflictsOnCreate: pulumi.String("OVERWRITE"),
		ResolveConflictsOnUpdate: pulumi.String("OVERWRITE"),
		Tags:                     d.tags(d.plainTags()),
	}
	irsa := d.spec.Identity == spec.IRSA
	if irsa && d.spec.Controller.HasRole {
		args.ServiceAccountRoleArn = d.controllerRole
	}
	if d.given.Has("addonVersion") {
		args.AddonVersion = d.text(d.spec.AddonVersion, "addonVersion")
	}
	args.ConfigurationValues = pulumi.All(d.controllerRole, d.nodeRole, d.text("", "values")).ApplyT(func(roles []any) (string, error) {
		values := chart.Values{}
		if !irsa {
			values = chart.Settings{ControllerRoleARN: roles[0].(string), NodeRoleARN: roles[1].(string)}.IdentityValues()
		}
		// Always sent: the provider takes an absent configuration to mean the one that is there.
		encoded, err := json.Marshal(values.Merge(d.spec.Values))
		return string(encoded), err
	}).(pulumi.StringOutput)

	var leftover string
	if d.ownsAddon {
		leftover = d.spec.ClusterName + ":" + chart.Name
	}
	addon, err := eks.NewAddon(d.ctx, d.childName("addon"), args, d.under(d.self, after(&d.gate), after(d.needed...), d.deadline(), d.tagged(), adopt(leftover)))
	if err != nil {
		return nil, err
	}
	outputs["version"] = addon.AddonVersion
	return addon, nil
}
