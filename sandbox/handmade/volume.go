package handmade

import (
	"context"
	"fmt"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// DriverName is the name of the EFS CSI driver.
const DriverName = "efs.csi.aws.com"

// Claim names a PersistentVolumeClaim.
type Claim struct{ Namespace, Name string }

// Namespace creates a namespace in which pods can be created at once.
func (b *Builder) Namespace() string {
	b.t.Helper()
	name := uniqueName("handmade")
	_, err := b.Kube.CoreV1().Namespaces().Create(b.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	require.NoError(b.t, err)
	b.await("the default service account", func(ctx context.Context) (bool, error) {
		accounts, err := b.Kube.CoreV1().ServiceAccounts(name).List(ctx, metav1.ListOptions{})
		return err == nil && len(accounts.Items) > 0, err
	})
	return name
}

func nominalSize() corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("5Gi")}
}

// Volume creates a ReadWriteMany PersistentVolume without a class, and waits until it is Available.
func (b *Builder) Volume(handle string, edits ...func(*corev1.PersistentVolume)) *corev1.PersistentVolume {
	b.t.Helper()
	volumes := b.Kube.CoreV1().PersistentVolumes()
	volume, err := volumes.Create(b.ctx, edited(&corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: uniqueName("handmade")},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:               nominalSize(),
			AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: DriverName, VolumeHandle: handle}},
		},
	}, edits), metav1.CreateOptions{})
	require.NoError(b.t, err)
	// A claim that arrives before the binder has seen its volume waits for the next resync.
	b.await("the volume to be Available", func(ctx context.Context) (bool, error) {
		volume, err = volumes.Get(ctx, volume.Name, metav1.GetOptions{})
		return err == nil && volume.Status.Phase != corev1.VolumePending, err
	})
	return volume
}

// Claim creates a ReadWriteMany claim that names no class and no volume, unless edits say otherwise. It does not wait.
func (b *Builder) Claim(namespace string, edits ...func(*corev1.PersistentVolumeClaim)) Claim {
	b.t.Helper()
	claim, err := b.Kube.CoreV1().PersistentVolumeClaims(namespace).Create(b.ctx, edited(&corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: uniqueName("data")},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany},
			Resources:   corev1.VolumeResourceRequirements{Requests: nominalSize()},
		},
	}, edits), metav1.CreateOptions{})
	require.NoError(b.t, err)
	return Claim{namespace, claim.Name}
}

// BoundClaim creates a Volume and a claim that matches it, and waits until they are Bound.
func (b *Builder) BoundClaim(namespace, handle string, edits ...func(*corev1.PersistentVolume)) Claim {
	b.t.Helper()
	volume := b.Volume(handle, edits...)
	claim := b.Claim(namespace, OfClass(volume.Spec.StorageClassName), func(claim *corev1.PersistentVolumeClaim) {
		claim.Spec.VolumeName, claim.Spec.AccessModes, claim.Spec.VolumeMode = volume.Name, volume.Spec.AccessModes, volume.Spec.VolumeMode
	})
	const pollsPerNudge = 4
	polls := 0
	b.await("the claim to be Bound", func(ctx context.Context) (bool, error) {
		// The binder often leaves a claim with volumeName to its next resync, up to 15 s later, unless the claim changes.
		nudge := fmt.Appendf(nil, `{"metadata":{"annotations":{"handmade/nudge":%q}}}`, uniqueName("nudge"))
		claims := b.Kube.CoreV1().PersistentVolumeClaims(namespace)
		live, err := claims.Get(ctx, claim.Name, metav1.GetOptions{})
		if polls++; err == nil && polls%pollsPerNudge == 0 {
			live, err = claims.Patch(ctx, claim.Name, types.MergePatchType, nudge, metav1.PatchOptions{})
		}
		return err == nil && live.Status.Phase == corev1.ClaimBound, err
	})
	return claim
}

// StorageClass creates a class of the EFS driver with exactly these parameters.
func (b *Builder) StorageClass(parameters map[string]string, edits ...func(*storagev1.StorageClass)) string {
	b.t.Helper()
	class, err := b.Kube.StorageV1().StorageClasses().Create(b.ctx, edited(&storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: uniqueName("handmade")}, Provisioner: DriverName, Parameters: parameters,
	}, edits), metav1.CreateOptions{})
	require.NoError(b.t, err)
	return class.Name
}

// OfClass is an edit of a claim.
func OfClass(name string) func(*corev1.PersistentVolumeClaim) {
	return func(claim *corev1.PersistentVolumeClaim) { claim.Spec.StorageClassName = &name }
}

// WithAccessModes is an edit of a volume.
func WithAccessModes(modes ...corev1.PersistentVolumeAccessMode) func(*corev1.PersistentVolume) {
	return func(volume *corev1.PersistentVolume) { volume.Spec.AccessModes = modes }
}

// WithMountOptions is an edit of a volume.
func WithMountOptions(options ...string) func(*corev1.PersistentVolume) {
	return func(volume *corev1.PersistentVolume) { volume.Spec.MountOptions = options }
}

// WithAttribute is an edit of a volume, which gives it one volume attribute.
func WithAttribute(key, value string) func(*corev1.PersistentVolume) {
	return func(volume *corev1.PersistentVolume) {
		volume.Spec.CSI.VolumeAttributes = map[string]string{key: value}
	}
}

// InTreeNFS is an edit of a volume, which replaces its CSI source.
func InTreeNFS(server string) func(*corev1.PersistentVolume) {
	return func(volume *corev1.PersistentVolume) {
		volume.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: server, Path: "/"}}
	}
}

// InZones is an edit of a volume, which gives it node affinity.
func InZones(zones ...string) func(*corev1.PersistentVolume) {
	return func(volume *corev1.PersistentVolume) {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: zones}},
		}}}}
	}
}
