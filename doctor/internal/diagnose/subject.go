package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/eksefs/pulumi-eksefs/internal/rules"
)

// Target is one pod or one claim of the namespace or, with neither, every volume. An empty Namespace is all of them.
type Target struct{ Namespace, Pod, Claim string }

// subject is a claim, or a volume that is written into a pod, and the pods that use it.
type subject struct {
	namespace, name string
	// claim is nil if inline is set, and for a claim that a pod names and that does not exist.
	claim     *corev1.PersistentVolumeClaim
	claimName string
	inline    *corev1.Volume
	pods      []*corev1.Pod
	podsErr   error
}

func (d *Doctor) subjects(ctx context.Context, target Target) ([]subject, error) {
	claims, err := d.Kube.Claims(ctx)
	if err != nil {
		return nil, err
	}
	pods, podsErr := d.podsOf(ctx, target)
	if target.Pod != "" && podsErr != nil {
		return nil, podsErr
	}

	byPath := map[string]*subject{}
	for _, claim := range claims {
		if target.Claim == "" || target.Claim == claim.Name {
			name := "pvc/" + claim.Name
			byPath[claim.Namespace+"/"+name] = &subject{namespace: claim.Namespace, name: name, claim: claim, claimName: claim.Name, podsErr: podsErr}
		}
	}
	if target.Claim != "" && len(byPath) == 0 {
		return nil, fmt.Errorf("namespace %s has no claim %q: check the name, or pass -n", target.Namespace, target.Claim)
	}
	for _, pod := range pods {
		for _, volume := range pod.Spec.Volumes {
			used := subject{namespace: pod.Namespace, claimName: claimOf(pod, volume)}
			switch {
			case used.claimName != "":
				used.name = "pvc/" + used.claimName
			case target.Claim == "" && isInlineEFS(volume):
				used.name, used.inline = "pod/"+pod.Name+"/"+volume.Name, &volume
			default:
				continue
			}
			path := pod.Namespace + "/" + used.name
			// Nothing says that a missing claim was to be EFS, unless the user asks about its pod.
			if byPath[path] == nil && (used.inline != nil || target.Pod != "") {
				byPath[path] = &used
			}
			if known := byPath[path]; known != nil {
				known.pods = addNew(known.pods, pod)
			}
		}
	}

	var subjects []subject
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if target.Pod == "" || len(byPath[path].pods) > 0 {
			subjects = append(subjects, *byPath[path])
		}
	}
	return subjects, nil
}

// podsOf leaves out finished pods, unless one is the target.
func (d *Doctor) podsOf(ctx context.Context, target Target) ([]*corev1.Pod, error) {
	if target.Pod == "" {
		pods, err := d.Kube.Pods(ctx)
		return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		}), err
	}
	pod, err := d.Kube.Pod(ctx, target.Pod)
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("namespace %s has no pod %q: check the name, or pass -n", target.Namespace, target.Pod)
	}
	return []*corev1.Pod{pod}, err
}

// claimOf returns the name of the claim behind a pod's volume, if there is one.
func claimOf(pod *corev1.Pod, volume corev1.Volume) string {
	switch {
	case volume.PersistentVolumeClaim != nil:
		return volume.PersistentVolumeClaim.ClaimName
	case volume.Ephemeral != nil:
		return pod.Name + "-" + volume.Name
	}
	return ""
}

func isInlineEFS(volume corev1.Volume) bool {
	return volume.NFS != nil && rules.NamesEFS(volume.NFS.Server) || volume.CSI != nil && volume.CSI.Driver == rules.DriverName
}

func isEFS(volume *corev1.PersistentVolume) bool {
	source := volume.Spec.PersistentVolumeSource
	return source.NFS != nil && rules.NamesEFS(source.NFS.Server) || source.CSI != nil && source.CSI.Driver == rules.DriverName
}

// volumesIn returns the pod's volumes that are the subject.
func (s subject) volumesIn(pod *corev1.Pod) []corev1.Volume {
	if s.inline != nil {
		return []corev1.Volume{*s.inline}
	}
	return slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), func(volume corev1.Volume) bool { return claimOf(pod, volume) != s.claimName })
}

func (s subject) claimObject() string {
	return "PersistentVolumeClaim " + s.namespace + "/" + s.claimName
}

func volumeObject(volume *corev1.PersistentVolume) string { return "PersistentVolume " + volume.Name }

func podObject(pod *corev1.Pod) string { return "Pod " + pod.Namespace + "/" + pod.Name }

func orNone(text string) string { return cmp.Or(text, "none") }
