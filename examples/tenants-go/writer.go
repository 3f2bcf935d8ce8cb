package main

import (
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/sdk/go/eksefs"
)

// deployWriter starts a pod that appends to a file on the volume.
func deployWriter(ctx *pulumi.Context, data *eksefs.EksEfsVolume) error {
	labels := pulumi.StringMap{"app": pulumi.String("writer")}
	pod := corev1.PodSpecArgs{
		SecurityContext: corev1.PodSecurityContextArgs{RunAsNonRoot: pulumi.Bool(true), RunAsUser: pulumi.Int(1000)},
		Containers: corev1.ContainerArray{corev1.ContainerArgs{
			Name:         pulumi.String("writer"),
			Image:        pulumi.String("public.ecr.aws/docker/library/busybox:1.37"),
			Command:      pulumi.ToStringArray([]string{"sh", "-c", "while true; do date >> /data/log; sleep 5; done"}),
			VolumeMounts: corev1.VolumeMountArray{corev1.VolumeMountArgs{Name: pulumi.String("data"), MountPath: pulumi.String("/data")}},
		}},
		Volumes: corev1.VolumeArray{corev1.VolumeArgs{
			Name:                  pulumi.String("data"),
			PersistentVolumeClaim: corev1.PersistentVolumeClaimVolumeSourceArgs{ClaimName: data.ClaimName},
		}},
	}
	_, err := appsv1.NewDeployment(ctx, "writer", &appsv1.DeploymentArgs{
		Metadata: metav1.ObjectMetaArgs{
			Namespace: data.Namespace,
			// Pulumi's default wait prints a warning while the first pod starts.
			Annotations: pulumi.StringMap{"pulumi.com/waitFor": pulumi.String("jsonpath={.status.readyReplicas}=1")},
		},
		Spec: appsv1.DeploymentSpecArgs{
			Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{Metadata: metav1.ObjectMetaArgs{Labels: labels}, Spec: pod},
		},
	})
	return err
}
