package main

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/sdk/go/eksefs"
)

// platform is the program of what the tenants share: the driver and the file system.
func platform(ctx *pulumi.Context) error {
	_, err := eksefs.NewEfsCsiInstall(ctx, "efs", &eksefs.EfsCsiInstallArgs{
		ClusterName: pulumi.String(*clusterName),
		Chart:       pulumi.String(*chart),
	})
	if err != nil {
		return err
	}
	shared, err := eksefs.NewEksEfsFileSystem(ctx, "shared", &eksefs.EksEfsFileSystemArgs{
		ClusterName: pulumi.String(*clusterName),
		Network:     eksefs.NetworkArgs{DnsSettleSeconds: pulumi.Int(*dnsSettle)},
	})
	if err != nil {
		return err
	}
	ctx.Export("fileSystemId", shared.FileSystemId)
	return nil
}

// tenant returns the program of one tenant: a namespace, a volume on its own directory, and a workload.
func tenant(name, fileSystemID string) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		namespace, err := corev1.NewNamespace(ctx, "tenant", &corev1.NamespaceArgs{
			Metadata: metav1.ObjectMetaArgs{Name: pulumi.String(tenantPrefix + name)},
		})
		if err != nil {
			return err
		}
		data, err := eksefs.NewEksEfsVolume(ctx, "data", &eksefs.EksEfsVolumeArgs{
			ClusterName:  pulumi.String(*clusterName),
			Namespace:    namespace.Metadata.Name(),
			FileSystemId: pulumi.String(fileSystemID),
			Path:         pulumi.String("/tenants/" + name),
		})
		if err != nil {
			return err
		}
		ctx.Export("claimName", data.ClaimName)
		return deployWriter(ctx, data)
	}
}
