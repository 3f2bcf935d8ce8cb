package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
