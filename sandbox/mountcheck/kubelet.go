package mountcheck

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
)

const (
	nodePluginSelector = "app=efs-csi-node"
	registrationWait   = 10 * time.Second
)

// kubeletMount does what kubelet does with the volume, up to the mount command.
func (c *check) kubeletMount(ctx context.Context, at place) (mount, error) {
	w := c.workload
	if nfs := w.volume.Spec.NFS; nfs != nil {
		return c.plainNFSMount(at, nfs)
	}
	switch source := w.volume.Spec.CSI; {
	case source == nil || source.Driver != driverName:
		return mount{}, broken(LinkVolume, "the claim is bound to %s, which is not an EFS volume", w.volume.Name)
	case w.csiDriver == nil:
		return mount{}, broken(LinkCSIDriver, "timed out waiting for external-attacher of %s: its CSIDriver object is missing", driverName)
	case ptr.Deref(w.csiDriver.Spec.AttachRequired, true):
		return mount{}, broken(LinkCSIDriver, "timed out waiting for external-attacher of %s: its CSIDriver has attachRequired", driverName)
	}
	if at.on == EC2 {
		for _, node := range at.nodes {
			if err := c.checkRegistration(ctx, node); err != nil {
				return mount{}, err
			}
		}
	}
	if w.twin != "" {
		return mount{}, broken(LinkDuplicateHandle,
			"timed out waiting for the condition: kubelet takes %s and %s, which have one handle, for one volume", w.volume.Name, w.twin)
	}
	answer, err := c.publish(ctx, at)
	switch {
	case err != nil:
		return mount{}, err
	case answer.Refusal != "" && w.sendsPodInfo() && strings.Contains(answer.Refusal, "csi.storage.k8s.io/"):
		return mount{}, broken(LinkCSIDriver, "%s (the CSIDriver has podInfoOnMount)", answer.Refusal)
	case answer.Refusal != "":
		return mount{}, broken(LinkDriver, "%s", answer.Refusal)
	}
	id, path, _ := strings.Cut(answer.Source, ":")
	return mount{fileSystemID: id, path: path, options: answer.Options}, nil
}

// plainNFSMount judges an in-tree nfs volume, which the node mounts without the driver, efs-utils or TLS.
func (c *check) plainNFSMount(at place, source *corev1.NFSVolumeSource) (mount, error) {
	m := mount{path: source.Path, options: slices.Clone(c.workload.volume.Spec.MountOptions), plain: true}
	if source.ReadOnly || c.workload.publishesReadOnly() {
		m.options = append(m.options, "ro")
	}
	if _, err := netip.ParseAddr(source.Server); err == nil {
		if m.fileSystemID, err = c.account.fileSystemAt(c.cluster.vpcID, source.Server); err != nil {
			return m, err
		}
		m.address = source.Server
	} else if m.fileSystemID = fileSystemID.FindString(source.Server); source.Server != c.dnsName(m.fileSystemID) {
		return m, broken(LinkDNS, "mount.nfs: Failed to resolve server %s: Name or service not known", source.Server)
	}
	if at.on == Fargate {
		return m, broken(LinkVolume, "Fargate does not mount in-tree nfs volumes")
	}
	return m, nil
}

func (c *check) runningNodePlugin(ctx context.Context, node string) (*corev1.Pod, error) {
	pods, err := c.Kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{
		LabelSelector: nodePluginSelector, FieldSelector: "status.phase=Running,spec.nodeName=" + node,
	})
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			return &pod, nil
		}
	}
	return nil, broken(LinkNodePlugin, "driver name %s not found in the list of registered CSI drivers: no node plugin runs on %s", driverName, node)
}

// checkRegistration gives a plugin that has only just started the time to register, as kubelet's retries do.
func (c *check) checkRegistration(ctx context.Context, node string) error {
	if _, err := c.runningNodePlugin(ctx, node); err != nil {
		return err
	}
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, registrationWait, true, func(context.Context) (bool, error) {
		csiNode, err := c.Kube.StorageV1().CSINodes().Get(ctx, node, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return err == nil && slices.ContainsFunc(csiNode.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == driverName }), err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return broken(LinkNodePlugin, "driver name %s not found in the list of registered CSI drivers of %s", driverName, node)
	}
	return err
}

func (w workload) sendsPodInfo() bool { return ptr.Deref(w.csiDriver.Spec.PodInfoOnMount, false) }

// publishRequest is kubelet's NodePublishVolume request.
func (w workload) publishRequest() publishRequest {
	spec := w.volume.Spec
	attributes := maps.Collect(maps.All(spec.CSI.VolumeAttributes))
	if w.sendsPodInfo() {
		attributes["csi.storage.k8s.io/pod.name"] = w.pod.Name
		attributes["csi.storage.k8s.io/pod.namespace"] = w.pod.Namespace
	}
	return publishRequest{
		VolumeID: spec.CSI.VolumeHandle, ReadOnly: w.publishesReadOnly(), Context: attributes,
		// Kubelet sends only the first access mode.
		Capability: newCapability(spec.AccessModes[0], spec.VolumeMode, spec.CSI.FSType, spec.MountOptions),
	}
}

// chowns reports whether kubelet would walk a volume whose top directory is root, to apply fsGroup.
func (w workload) chowns(root awsfront.Directory) bool {
	security, spec := w.security(), w.volume.Spec
	if security.FSGroup == nil || spec.CSI == nil || w.publishesReadOnly() {
		return false
	}
	switch ptr.Deref(w.csiDriver.Spec.FSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy) {
	case storagev1.NoneFSGroupPolicy:
		return false
	case storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy:
		singleNode := slices.Contains(spec.AccessModes, corev1.ReadWriteOnce) || slices.Contains(spec.AccessModes, corev1.ReadWriteOncePod)
		if spec.CSI.FSType == "" || !singleNode {
			return false
		}
	}
	rootMatches := int64(root.GID) == *security.FSGroup && root.Mode&chownedMode == chownedMode
	return !rootMatches || ptr.Deref(security.FSGroupChangePolicy, corev1.FSGroupChangeAlways) != corev1.FSGroupChangeOnRootMismatch
}

// chownedMode holds the bits that kubelet's walk gives a directory: setgid, and everything for owner and group.
const chownedMode = 0o2770
