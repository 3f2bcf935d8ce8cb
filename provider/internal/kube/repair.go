package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// FreeVolume lets a PersistentVolume bind again after its claim was deleted: Kubernetes keeps it for that claim's
// UID, so a new claim of the same name would stay Pending. The reservation by name stays. What cannot be read is left alone.
func (c *Client) FreeVolume(ctx context.Context, name string) error {
	const volumes = "/api/v1/persistentvolumes"
	volume, err := decode[corev1.PersistentVolume](ctx, c.get(volumes, name))
	if released := err == nil && c.claimIsGone(ctx, volume.Spec.ClaimRef); !released {
		return nil
	}
	patch := []byte(`{"spec":{"claimRef":{"uid":null,"resourceVersion":null}}}`)
	return c.rest.Patch(types.MergePatchType).AbsPath(volumes, name).Body(patch).Do(ctx).Error()
}

func (c *Client) claimIsGone(ctx context.Context, reserved *corev1.ObjectReference) bool {
	if reserved == nil || reserved.UID == "" {
		return false
	}
	claim, err := c.Claim(ctx, reserved.Namespace, reserved.Name)
	return err == nil && (claim == nil || claim.UID != reserved.UID)
}

// ForgetInterrupted removes Helm's record of an operation that never ended, which blocks every later one.
// The release's name is unique to one stack, and Pulumi locks the stack, so no such operation is still running.
func (c *Client) ForgetInterrupted(ctx context.Context, namespace, release string) error {
	secrets := "/api/v1/namespaces/" + namespace + "/secrets"
	selector := fmt.Sprintf("owner=helm,name=%s,status in (pending-install,pending-upgrade,pending-rollback,uninstalling)", release)
	list, err := decode[metav1.PartialObjectMetadataList](ctx, metadataOnly(c.get(secrets)).Param("labelSelector", selector))
	for _, secret := range list.Items {
		if err == nil {
			err = unlessAbsent(c.rest.Delete().AbsPath(secrets, secret.Name).Do(ctx).Error())
		}
	}
	return err
}
