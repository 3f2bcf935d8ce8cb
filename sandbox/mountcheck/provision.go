package mountcheck

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/eksefs/pulumi-eksefs/sandbox/internal/clients"
)

const (
	reservedPrefix = "csi.storage.k8s.io/"
	bindingWait    = time.Minute
)

// Provision does what the external provisioner does for a Pending claim: it gives the parameters of the claim's class to
// the real driver's CreateVolume, creates the volume, and waits until the claim is Bound. It needs a ready controller
// whose role may create the access point.
func Provision(ctx context.Context, env []string, namespace, claimName string) error {
	sandbox, err := clients.FromEnv(env)
	if err != nil {
		return err
	}
	claim, class, err := readPendingClaim(ctx, sandbox.Kube, namespace, claimName)
	if err != nil {
		return err
	}
	request := newCreateRequest(claim, class)
	request.Endpoint = sandbox.Model.URL
	if request.Tags, err = newAccount(ctx, sandbox).checkController(class.Parameters["fileSystemId"]); err != nil {
		return err
	}
	answer, err := callDriver(ctx, sandbox.Env["SANDBOX_CSI_DRIVER"], driverRequest{Zone: sandbox.AWS.Region + "a", Create: &request})
	if err != nil {
		return err
	}
	if answer.Created.Refusal != "" {
		return fmt.Errorf("failed to provision volume with StorageClass %q: %s", class.Name, answer.Created.Refusal)
	}

	attributes := map[string]string{"storage.kubernetes.io/csiProvisionerIdentity": "sandbox-" + driverName}
	maps.Copy(attributes, answer.Created.Context)
	if _, err := sandbox.Kube.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: request.Name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: driverName}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      claim.Spec.Resources.Requests,
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              class.Name,
			MountOptions:                  class.MountOptions,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			ClaimRef:                      &corev1.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: namespace, Name: claimName, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{
				Driver: driverName, VolumeHandle: answer.Created.VolumeID, VolumeAttributes: attributes, FSType: class.Parameters[reservedPrefix+"fstype"],
			}},
		},
	}, metav1.CreateOptions{}); err != nil {
		return err
	}
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, bindingWait, true, func(ctx context.Context) (bool, error) {
		claim, err := sandbox.Kube.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, claimName, metav1.GetOptions{})
		return err == nil && claim.Status.Phase == corev1.ClaimBound, err
	}); err != nil {
		return fmt.Errorf("waiting for the claim to bind to %s: %w", request.Name, err)
	}
	return nil
}

func readPendingClaim(ctx context.Context, kube kubernetes.Interface, namespace, name string) (*corev1.PersistentVolumeClaim, *storagev1.StorageClass, error) {
	claim, err := kube.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	className := ptr.Deref(claim.Spec.StorageClassName, "")
	if claim.Spec.VolumeName != "" || className == "" {
		return nil, nil, fmt.Errorf("the claim %s/%s is not provisioned: it needs a storageClassName and no volumeName", namespace, name)
	}
	class, err := kube.StorageV1().StorageClasses().Get(ctx, className, metav1.GetOptions{})
	switch {
	case err != nil:
		return nil, nil, err
	case class.Provisioner != driverName:
		return nil, nil, fmt.Errorf("the class %s belongs to %s, not %s", className, class.Provisioner, driverName)
	case *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer && claim.Annotations[volume.AnnSelectedNode] == "":
		return nil, nil, fmt.Errorf("the class %s waits for a first consumer: create a pod that uses the claim", className)
	}
	return claim, class, nil
}

func newCreateRequest(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) createRequest {
	request := createRequest{Name: "pvc-" + string(claim.UID), Bytes: claim.Spec.Resources.Requests.Storage().Value()}
	request.Parameters = map[string]string{
		reservedPrefix + "pv/name": request.Name, reservedPrefix + "pvc/name": claim.Name, reservedPrefix + "pvc/namespace": claim.Namespace,
	}
	for key, value := range class.Parameters {
		if !strings.HasPrefix(key, reservedPrefix) {
			request.Parameters[key] = value
		}
	}
	for _, mode := range claim.Spec.AccessModes {
		request.Capabilities = append(request.Capabilities,
			newCapability(mode, claim.Spec.VolumeMode, class.Parameters[reservedPrefix+"fstype"], class.MountOptions))
	}
	return request
}
