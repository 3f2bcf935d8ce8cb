package handmade

import (
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pod creates a pod that runs as root and mounts the claim, unless edits say otherwise. It does not wait.
func (b *Builder) Pod(claim Claim, edits ...func(*corev1.Pod)) string {
	b.t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: uniqueName("app")},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "busybox"}}, SecurityContext: &corev1.PodSecurityContext{}},
	}
	Mounting(claim)(pod)
	_, err := b.Kube.CoreV1().Pods(claim.Namespace).Create(b.ctx, edited(pod, edits), metav1.CreateOptions{})
	require.NoError(b.t, err)
	return pod.Name
}

// Mounting is an edit of a pod, which gives it one more claim.
func Mounting(claim Claim) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		name, container := uniqueName("volume"), &pod.Spec.Containers[0]
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}})
	}
}

// RunAs is an edit of a pod.
func RunAs(uid, gid int64) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Spec.SecurityContext.RunAsUser, pod.Spec.SecurityContext.RunAsGroup = &uid, &gid
	}
}

// WithFSGroup is an edit of a pod.
func WithFSGroup(gid int64) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Spec.SecurityContext.FSGroup = &gid }
}
