package handmade

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
)

// Where the driver's workloads live, and the service accounts that they run as.
const (
	DriverNamespace          = "kube-system"
	NodeServiceAccount       = nodeApp + "-sa"
	ControllerServiceAccount = controllerApp + "-sa"

	nodeApp       = "efs-csi-node"
	controllerApp = "efs-csi-controller"
)

// NodePlugin runs the driver's DaemonSet until the test ends, and waits for it on every EC2 node.
func (b *Builder) NodePlugin() {
	b.t.Helper()
	meta, selector, template := b.driverWorkload(nodeApp)
	template.Spec.HostNetwork = true
	template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{
				Key: "eks.amazonaws.com/compute-type", Operator: corev1.NodeSelectorOpNotIn, Values: []string{"fargate"},
			}},
		}}},
	}}
	sets := b.Kube.AppsV1().DaemonSets(DriverNamespace)
	_, err := sets.Create(b.ctx, &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}, metav1.CreateOptions{})
	require.NoError(b.t, err)
	b.t.Cleanup(func() { b.removeDriverWorkload(nodeApp, sets.Delete) })
	b.await("the node plugin", func(ctx context.Context) (bool, error) {
		live, err := sets.Get(ctx, nodeApp, metav1.GetOptions{})
		return err == nil && live.Status.ObservedGeneration > 0 && live.Status.NumberReady == live.Status.DesiredNumberScheduled, err
	})
}

// Controller runs the driver's Deployment, with these arguments, until the test ends, and waits for it.
func (b *Builder) Controller(args ...string) {
	b.t.Helper()
	meta, selector, template := b.driverWorkload(controllerApp)
	template.Spec.Containers[0].Args = args
	deployments := b.Kube.AppsV1().Deployments(DriverNamespace)
	_, err := deployments.Create(b.ctx, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Selector: selector, Template: template}}, metav1.CreateOptions{})
	require.NoError(b.t, err)
	b.t.Cleanup(func() { b.removeDriverWorkload(controllerApp, deployments.Delete) })
	b.await("the controller", func(ctx context.Context) (bool, error) {
		live, err := deployments.Get(ctx, controllerApp, metav1.GetOptions{})
		return err == nil && live.Status.ReadyReplicas > 0, err
	})
}

// driverWorkload creates the service account, and returns the parts that both workloads have.
func (b *Builder) driverWorkload(app string) (metav1.ObjectMeta, *metav1.LabelSelector, corev1.PodTemplateSpec) {
	b.t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: app + "-sa"}}
	_, err := b.Kube.CoreV1().ServiceAccounts(DriverNamespace).Create(b.ctx, account, metav1.CreateOptions{})
	require.NoError(b.t, err)
	labels := map[string]string{"app": app, "app.kubernetes.io/name": "aws-efs-csi-driver"}
	return metav1.ObjectMeta{Name: app, Labels: labels}, &metav1.LabelSelector{MatchLabels: labels}, corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec: corev1.PodSpec{
			ServiceAccountName:            account.Name,
			TerminationGracePeriodSeconds: new(int64(0)),
			Containers:                    []corev1.Container{{Name: "efs-plugin", Image: "aws-efs-csi-driver:v3.4.1"}},
		},
	}
}

func (b *Builder) removeDriverWorkload(app string, remove func(context.Context, string, metav1.DeleteOptions) error) {
	require.NoError(b.t, remove(b.ctx, app, metav1.DeleteOptions{}))
	require.NoError(b.t, b.Kube.CoreV1().ServiceAccounts(DriverNamespace).Delete(b.ctx, app+"-sa", metav1.DeleteOptions{}))
	b.await("the pods of "+app+" to go", func(ctx context.Context) (bool, error) {
		pods, err := b.Kube.CoreV1().Pods(DriverNamespace).List(ctx, metav1.ListOptions{LabelSelector: "app=" + app})
		return err == nil && len(pods.Items) == 0, err
	})
}

// AnnotateRole gives one of the driver's service accounts a role by IRSA, until the test ends.
func (b *Builder) AnnotateRole(serviceAccount, roleARN string) {
	b.t.Helper()
	accounts := b.Kube.CoreV1().ServiceAccounts(DriverNamespace)
	swap := func(annotations map[string]string) (before map[string]string) {
		account, err := accounts.Get(b.ctx, serviceAccount, metav1.GetOptions{})
		require.NoError(b.t, err)
		before, account.Annotations = account.Annotations, annotations
		_, err = accounts.Update(b.ctx, account, metav1.UpdateOptions{})
		require.NoError(b.t, err)
		return before
	}
	before := swap(map[string]string{"eks.amazonaws.com/role-arn": roleARN})
	b.t.Cleanup(func() { swap(before) })
}

// AssociateRole gives one of the driver's service accounts a role by Pod Identity, until the test ends.
func (b *Builder) AssociateRole(serviceAccount, roleARN string) {
	b.t.Helper()
	cluster := aws.String(awsfront.ClusterName)
	created, err := b.EKS().CreatePodIdentityAssociation(b.ctx, &eks.CreatePodIdentityAssociationInput{
		ClusterName: cluster, Namespace: aws.String(DriverNamespace), ServiceAccount: &serviceAccount, RoleArn: &roleARN,
	})
	require.NoError(b.t, err)
	b.t.Cleanup(func() {
		_, err := b.EKS().DeletePodIdentityAssociation(b.ctx, &eks.DeletePodIdentityAssociationInput{
			ClusterName: cluster, AssociationId: created.Association.AssociationId,
		})
		require.NoError(b.t, err)
	})
}

// ReplaceCSIDriver swaps the CSIDriver object for one with that spec, or for none, until the test ends.
func (b *Builder) ReplaceCSIDriver(spec *storagev1.CSIDriverSpec) {
	b.t.Helper()
	drivers := b.Kube.StorageV1().CSIDrivers()
	original, err := drivers.Get(b.ctx, DriverName, metav1.GetOptions{})
	require.NoError(b.t, err)
	swap := func(from, to *storagev1.CSIDriverSpec) {
		if from != nil {
			require.NoError(b.t, drivers.Delete(b.ctx, DriverName, metav1.DeleteOptions{}))
		}
		if to != nil {
			meta := metav1.ObjectMeta{Name: DriverName, Labels: original.Labels, Annotations: original.Annotations}
			_, err := drivers.Create(b.ctx, &storagev1.CSIDriver{ObjectMeta: meta, Spec: *to}, metav1.CreateOptions{})
			require.NoError(b.t, err)
		}
	}
	swap(&original.Spec, spec)
	b.t.Cleanup(func() { swap(spec, &original.Spec) })
}
