package faults

import (
	"context"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	h "github.com/eksefs/pulumi-eksefs/tests/harness"
)

// mendsDrift deletes a deployed volume's parts behind Pulumi's back.
func mendsDrift(t *testing.T, w *h.World, stack *h.Stack, volume h.Outputs, deployed inventory) {
	mend := func() h.Outputs {
		stack.Refresh()
		mended := stack.Up(driverAndVolume).RequireQuiet(t).Of("data")
		require.Equal(t, volume["fileSystemId"], mended["fileSystemId"])
		require.Equal(t, deployed, takeInventory(t, w))
		w.RequireMounts(t, mended)
		stack.RequireSettled(driverAndVolume)
		return mended
	}
	client := w.ByHand(t).EFS()

	require.NoError(t, w.Kube.CoreV1().PersistentVolumeClaims("default").Delete(t.Context(), volume.Text("claimName"), metav1.DeleteOptions{}))
	require.NoError(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		live, err := w.Kube.CoreV1().PersistentVolumes().Get(ctx, volume.Text("volumeName"), metav1.GetOptions{})
		return err == nil && live.Status.Phase == corev1.VolumeReleased, err
	}))
	target := volume["mountTargetIds"].(map[string]any)["us-east-1b"].(string)
	_, err := client.DeleteMountTarget(t.Context(), &efs.DeleteMountTargetInput{MountTargetId: &target})
	require.NoError(t, err)
	require.Equal(t, volume["claimName"], mend()["claimName"])

	_, err = client.DeleteAccessPoint(t.Context(), &efs.DeleteAccessPointInput{AccessPointId: aws.String(volume.Text("accessPointId"))})
	require.NoError(t, err)
	require.NotEqual(t, volume["claimName"], mend()["claimName"], "a new access point needs a new pair")
}
