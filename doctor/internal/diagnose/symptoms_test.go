package diagnose

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestMessagesAboutOtherVolumesAreIgnored(t *testing.T) {
	for message, about := range map[string]bool{
		`MountVolume.SetUp failed for volume "efs-pv" : rpc error`:                                       true,
		`MountVolume.SetUp failed for volume "efs-pv-2" : rpc error`:                                     false,
		`Unable to attach or mount volumes: unmounted volumes=[token data], unattached volumes=[]`:       true,
		`Unable to attach or mount volumes: unmounted volumes=[config], unattached volumes=[data token]`: false,
	} {
		assert.Equal(t, about, isAbout(message, []string{"data", "efs-pv"}), message)
	}
}

func TestReleaseOf(t *testing.T) {
	for image, want := range map[string]string{
		"mirror.example.com:5000/aws-efs-csi-driver:v2.1.9-eksbuild.1": "driver 2.1.9",
		"aws-efs-csi-driver:v3.4.1@sha256:0123":                        "driver 3.4.1",
		"mirror.example.com:5000/aws-efs-csi-driver":                   "the driver",
		"aws-efs-csi-driver:latest":                                    "the driver",
	} {
		release, known := releaseOf(&corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "sidecar"}, {Name: "efs-plugin", Image: image}}}})
		assert.Equal(t, want, release.Name, image)
		assert.Equal(t, want != "the driver", known, image)
	}
}
