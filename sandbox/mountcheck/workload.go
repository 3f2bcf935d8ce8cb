package mountcheck

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

const (
	driverName = "efs.csi.aws.com"

	// The assumed pod's IDs match no usual default, so that it passes only where any non-root pod would.
	assumedUser, assumedFSGroup = 43210, 43211
)

var fileSystemID = regexp.MustCompile(`fs-[0-9a-f]+`)

// workload is the Kubernetes side of a mount.
type workload struct {
	claim string
	pod   *corev1.Pod
	// unbound says why there is no volume.
	unbound error
	volume  *corev1.PersistentVolume
	// csiDriver is nil if the object is missing.
	csiDriver *storagev1.CSIDriver
	// twin names another volume of the pod with the same handle.
	twin string
}

func readWorkload(ctx context.Context, kube kubernetes.Interface, request Request) (w workload, err error) {
	w.claim = request.Claim
	if w.pod, err = choosePod(ctx, kube, request); err != nil {
		return w, err
	}
	claim, err := kube.CoreV1().PersistentVolumeClaims(request.Namespace).Get(ctx, request.Claim, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		w.unbound = broken(LinkClaim, "the claim does not exist")
		return w, nil
	case err != nil:
		return w, err
	case claim.Status.Phase != corev1.ClaimBound:
		w.unbound = broken(LinkClaim, "the claim is %s, with storage class %q", claim.Status.Phase, ptr.Deref(claim.Spec.StorageClassName, ""))
		return w, nil
	case claim.DeletionTimestamp != nil:
		w.unbound = broken(LinkClaim, "the claim is being deleted, so no new pod can use it")
		return w, nil
	}
	if w.volume, err = kube.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{}); err != nil {
		return w, err
	}
	if w.twin, err = w.findTwin(ctx, kube); err != nil {
		return w, err
	}
	w.csiDriver, err = kube.StorageV1().CSIDrivers().Get(ctx, driverName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		w.csiDriver, err = nil, nil
	}
	return w, err
}

func choosePod(ctx context.Context, kube kubernetes.Interface, request Request) (*corev1.Pod, error) {
	pods := kube.CoreV1().Pods(request.Namespace)
	if request.Pod != "" {
		pod, err := pods.Get(ctx, request.Pod, metav1.GetOptions{})
		if err == nil && volumeOf(pod, request.Claim) == nil {
			return nil, fmt.Errorf("the pod %s does not use the claim %s: name one that does, or none", request.Pod, request.Claim)
		}
		return pod, err
	}
	list, err := pods.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, pod := range list.Items {
		if pod.DeletionTimestamp == nil && volumeOf(&pod, request.Claim) != nil {
			return &pod, nil
		}
	}
	return &corev1.Pod{Spec: corev1.PodSpec{
		SecurityContext: &corev1.PodSecurityContext{
			RunAsUser: ptr.To[int64](assumedUser), RunAsGroup: ptr.To[int64](assumedUser), FSGroup: ptr.To[int64](assumedFSGroup),
		},
		Containers: []corev1.Container{{}},
		Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: request.Claim},
		}}},
	}}, nil
}

func volumeOf(pod *corev1.Pod, claim string) *corev1.Volume {
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil && source.ClaimName == claim {
			return &volume
		}
	}
	return nil
}

func (w workload) findTwin(ctx context.Context, kube kubernetes.Interface) (string, error) {
	own := w.volume.Spec.CSI
	if own == nil || len(w.pod.Spec.Volumes) == 1 {
		return "", nil
	}
	for _, volume := range w.pod.Spec.Volumes {
		source := volume.PersistentVolumeClaim
		if source == nil || source.ClaimName == w.claim {
			continue
		}
		claim, err := kube.CoreV1().PersistentVolumeClaims(w.pod.Namespace).Get(ctx, source.ClaimName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && claim.Status.Phase != corev1.ClaimBound {
			continue
		}
		if err != nil {
			return "", err
		}
		other, err := kube.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		if csi := other.Spec.CSI; csi != nil && csi.Driver == own.Driver && csi.VolumeHandle == own.VolumeHandle {
			return other.Name, nil
		}
	}
	return "", nil
}

// fileSystemID is a first guess, for choosing the cluster. The driver's reading of the handle is the one that counts.
func (w workload) fileSystemID() string {
	if w.volume == nil || w.volume.Spec.CSI == nil {
		return ""
	}
	return fileSystemID.FindString(w.volume.Spec.CSI.VolumeHandle)
}

// publishesReadOnly is the flag that kubelet sends. It does not consult the volume's csi.readOnly.
func (w workload) publishesReadOnly() bool {
	return volumeOf(w.pod, w.claim).PersistentVolumeClaim.ReadOnly
}

// container returns the first container that mounts the claim for writing, or else the first that mounts it at all.
func (w workload) container() (container corev1.Container, readOnly bool) {
	name := volumeOf(w.pod, w.claim).Name
	for _, readOnly := range []bool{false, true} {
		for _, container := range slices.Concat(w.pod.Spec.Containers, w.pod.Spec.InitContainers) {
			if slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == name && m.ReadOnly == readOnly }) {
				return container, readOnly
			}
		}
	}
	return w.pod.Spec.Containers[0], false
}

func (w workload) security() corev1.PodSecurityContext {
	return ptr.Deref(w.pod.Spec.SecurityContext, corev1.PodSecurityContext{})
}

// user is who the container runs as. The image's own user is taken to be root, unless the pod rules that out.
func (w workload) user() user {
	container, _ := w.container()
	own, shared := ptr.Deref(container.SecurityContext, corev1.SecurityContext{}), w.security()
	var imageUser int64
	if ptr.Deref(cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), false) {
		imageUser = assumedUser
	}
	groups := slices.Clone(shared.SupplementalGroups)
	if shared.FSGroup != nil {
		groups = append(groups, *shared.FSGroup)
	}
	return newUser(
		ptr.Deref(cmp.Or(own.RunAsUser, shared.RunAsUser), imageUser),
		ptr.Deref(cmp.Or(own.RunAsGroup, shared.RunAsGroup), 0), groups)
}
