package component

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/internal/chart"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/memo"
	"github.com/eksefs/pulumi-eksefs/internal/rules"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
	"github.com/eksefs/pulumi-eksefs/provider/internal/kube"
	"github.com/eksefs/pulumi-eksefs/provider/internal/lookup"
)

// driver registers the children of an EfsCsiInstall.
type driver struct {
	*cluster
	spec spec.Driver
	// controllerRole and nodeRole are empty for a workload without a role.
	controllerRole, nodeRole pulumi.StringOutput
	// needed holds what must be in place before the driver's pods start.
	needed []pulumi.Resource
	// ownsAddon is set when the cluster's add-on carries this component's tag.
	ownsAddon bool
}

func buildDriver(c *component) (pulumi.Map, error) {
	wanted, found := spec.ParseDriver(c.given)
	if err := c.report(c.undecoded, found); err != nil {
		return nil, err
	}
	_, err := c.survey(wanted.Common, func(s *survey) {
		s.sideBySide(func() finding.List { return s.access(wanted.Common) }, func() finding.List { return s.oidcProvider(wanted) })
	})
	if err != nil {
		return nil, err
	}
	d := &driver{controllerRole: c.text(""), nodeRole: c.text("")}
	d.spec, _ = spec.ParseDriver(c.given)
	var permissions []spec.Permission
	if d.spec.Method == spec.Helm {
		permissions = []spec.Permission{
			{Verb: "create", Resource: "secrets", Namespace: d.spec.Namespace},
			{Verb: "create", APIGroup: "apps", Resource: "daemonsets", Namespace: d.spec.Namespace},
			{Verb: "create", APIGroup: "rbac.authorization.k8s.io", Resource: "clusterroles"},
		}
	}
	if d.cluster, err = c.openCluster(d.spec.Common, permissions...); err != nil {
		return nil, err
	}
	outputs, err := d.install()
	if err != nil {
		return nil, err
	}
	outputs["driverName"] = pulumi.String(rules.DriverName)
	outputs["namespace"] = c.text(d.spec.Namespace, "namespace")
	outputs["controllerRoleArn"], outputs["nodeRoleArn"] = d.controllerRole, d.nodeRole
	return outputs, nil
}

func (d *driver) install() (outputs pulumi.Map, err error) {
	if !d.given.Known("method", "dynamicProvisioning", "iamMounts", "identity") {
		d.tell("What to install is not known yet, so this preview cannot list it.", false)
		d.controllerRole, d.nodeRole = d.fact(""), d.fact("")
		return pulumi.Map{"releaseName": d.fact(""), "version": d.fact("")}, nil
	}
	client, err := d.live()
	if client != nil && d.spec.Method != spec.Existing {
		err = d.readyToInstall(client)
	}
	if err != nil {
		return nil, err
	}
	if err := d.rememberInstallation(); err != nil {
		return nil, err
	}

	outputs = pulumi.Map{"releaseName": pulumi.String(""), "version": pulumi.String("")}
	if d.spec.Method != spec.Existing {
		if err := d.registerRoles(); err != nil {
			return nil, err
		}
		register := d.registerRelease
		if d.spec.Method == spec.Addon {
			register = d.registerAddon
		}
		installed, err := register(client, outputs)
		if err == nil {
			_, err = d.awaitID(installed)
		}
		if err != nil {
			return nil, err
		}
	}
	if client == nil {
		return outputs, nil
	}
	if d.spec.Controller.HasRole {
		if err := d.awaitController(client); err != nil {
			return nil, err
		}
	}
	return outputs, d.awaitDriver(client)
}

// rememberInstallation comes after the checks, so that an installation that they refuse can still change its method.
func (d *driver) rememberInstallation() error {
	fixed := input.Given{Values: map[string]any{
		"method": d.spec.Method, "namespace": d.spec.Namespace,
		"values": map[string]any{"nameOverride": d.spec.Values.NameOverride()},
	}}
	if slices.Contains(d.spec.SkipChecks, string(finding.InstallChanged)) {
		fixed.Values["skipChecks"] = []any{string(finding.InstallChanged)}
	}
	installation, _, err := d.registerMemo("installation", memo.Observation{Subject: memo.Installation, Given: fixed}, d.memo)
	d.needed = append(d.needed, installation)
	return err
}

func (s *survey) oidcProvider(wanted spec.Driver) (found finding.List) {
	cluster := s.now.Facts.Cluster
	usesIRSA := wanted.Method != spec.Existing && wanted.Identity == spec.IRSA && (wanted.Controller.HasRole || wanted.Node.HasRole)
	if !usesIRSA || cluster == nil || !s.judgesLiveFacts() || !s.given.Known("method", "identity") || s.skips(finding.OIDCProviderMissing) {
		return nil
	}
	fix := fmt.Sprintf("Create it for https://%s with the audience sts.amazonaws.com, and make this component depend on it; "+
		"or, for EC2 nodes, set identity to podIdentity.", cluster.Issuer)
	switch audiences, err := s.aws.OIDCAudiences(*cluster); {
	case errors.Is(err, lookup.ErrNotFound):
		found.Refuse(finding.OIDCProviderMissing, "identity", "IRSA needs an IAM OIDC provider for the cluster, and there is none", fix)
	case err == nil && !slices.Contains(audiences, "sts.amazonaws.com"):
		found.Refuse(finding.OIDCProviderMissing, "identity", "the cluster's IAM OIDC provider lacks the audience that IRSA uses", fix)
	}
	return found
}

func (d *driver) readyToInstall(client *kube.Client) error {
	if err := d.awaitNamespace(client, d.spec.Namespace); err != nil {
		return err
	}
	object, _ := client.DriverObject(d.Waits, d.spec.Namespace)
	var found finding.List
	if owner := d.otherOwner(object); owner != "" {
		found.Refuse(finding.DriverOwned, "method", "the driver is already installed by "+owner+", and a cluster has room for one",
			"Set method: existing to use it, or remove it first. If only its objects are left, "+chart.RemoveLeftovers)
	}
	// An installation that exists has had its EC2 nodes, which may only be scaled to zero.
	if object == nil && onlyFargate(d.nodes(client)) {
		if d.spec.Method == spec.Addon {
			found.Refuse(finding.AddonOnFargate, "method", "the cluster has only Fargate nodes, which cannot run the add-on's privileged controller",
				"Use method helm, or add an EC2 node.")
		}
		if d.spec.Identity == spec.PodIdentity && d.spec.Controller.HasRole {
			found.Refuse(finding.PodIdentityOnFargate, "identity", "the cluster has only Fargate nodes, which lack Pod Identity", "Use irsa.")
		}
	}
	return d.report(found)
}

// otherOwner names whoever else installed the driver, or returns "".
func (d *driver) otherOwner(object *metav1.ObjectMeta) string {
	if object == nil {
		return ""
	}
	release := object.Annotations["meta.helm.sh/release-name"]
	byEKS := strings.EqualFold(object.Labels["app.kubernetes.io/managed-by"], "EKS") ||
		slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == "eks" })
	switch {
	case release == d.record.Owner.ReleaseName():
		return ""
	case release != "":
		return fmt.Sprintf("the Helm release %s in %s", release, object.Annotations["meta.helm.sh/release-namespace"])
	case !byEKS:
		return "kubectl or another tool, which made " + object.Name
	}
	owner, err := d.aws.AddonOwner(d.spec.ClusterName)
	d.ownsAddon = owner == d.record.Owner.ID
	switch {
	case d.ownsAddon, err != nil && d.spec.Method == spec.Addon:
		// A new add-on takes over the objects that a removed one has left.
		return ""
	case errors.Is(err, lookup.ErrNotFound):
		return "a removed EKS add-on, whose objects were preserved"
	}
	return "the EKS add-on aws-efs-csi-driver"
}
