package kube

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

const volumesAPI = "/api/v1/persistentvolumes"

// reservation returns the claim that the binder has given a volume to, or nil if there is none or it cannot be read.
func (c *Client) reservation(ctx context.Context, volumeName string) *corev1.ObjectReference {
	volume, err := decode[corev1.PersistentVolume](ctx, c.get(volumesAPI, volumeName))
	if err != nil || volume.Spec.ClaimRef == nil || volume.Spec.ClaimRef.UID == "" {
		return nil
	}
	return volume.Spec.ClaimRef
}

// FreeVolume lets a PersistentVolume bind again after its claim was deleted: Kubernetes keeps it for that claim's
// UID, so a new claim of the same name would stay Pending. The reservation by name stays.
func (c *Client) FreeVolume(ctx context.Context, name string) error {
	reserved := c.reservation(ctx, name)
	if reserved == nil {
		return nil
	}
	claim, err := c.Claim(ctx, reserved.Namespace, reserved.Name)
	if gone := err == nil && (claim == nil || claim.UID != reserved.UID); !gone {
		return nil
	}
	patch := []byte(`{"spec":{"claimRef":{"uid":null,"resourceVersion":null}}}`)
	return c.rest.Patch(types.MergePatchType).AbsPath(volumesAPI, name).Body(patch).Do(ctx).Error()
}

// ResumeBinding touches a claim that the binder has left half bound. The binder's volume and claim workers race to
// update the volume, and a claim whose worker loses waits up to 15 seconds, unless it changes. A failure costs only that wait.
func (c *Client) ResumeBinding(ctx context.Context, volumeName string) {
	reserved := c.reservation(ctx, volumeName)
	if reserved == nil {
		return
	}
	path := []string{"/api/v1/namespaces", reserved.Namespace, "persistentvolumeclaims", reserved.Name}
	claim, err := decode[corev1.PersistentVolumeClaim](ctx, c.get(path...))
	if err == nil && claim.UID == reserved.UID && claim.Status.Phase == corev1.ClaimPending {
		// With the version, the patch fails on a claim that has moved on, and so never shows as drift.
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{"eksefs.io/binding-resumed":%q}}}`,
			claim.ResourceVersion, time.Now().UTC().Format(time.RFC3339Nano))
		c.rest.Patch(types.MergePatchType).AbsPath(path...).Body(patch).Do(ctx)
	}
}
