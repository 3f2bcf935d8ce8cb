package mountcheck_test

import (
	"path"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/sandbox/mountcheck"
)

func giveManagedPolicy(t *testing.T, b *handmade.Builder) {
	role := b.Role(b.TrustServiceAccount(handmade.DriverNamespace, handmade.ControllerServiceAccount))
	_, err := b.IAM().AttachRolePolicy(t.Context(), &iam.AttachRolePolicyInput{
		RoleName: aws.String(path.Base(role)), PolicyArn: aws.String("arn:aws:iam::aws:policy/service-role/AmazonEFSCSIDriverPolicy"),
	})
	require.NoError(t, err)
	b.AnnotateRole(handmade.ControllerServiceAccount, role)
}

func provision(t *testing.T, claim handmade.Claim) error {
	return mountcheck.Provision(t.Context(), box.Env(), claim.Namespace, claim.Name)
}

func TestProvision(t *testing.T) {
	b := withPlugin(t)
	fs, namespace := b.FileSystem(handmade.FileSystemSpec{}), b.Namespace()
	parameters := map[string]string{
		"provisioningMode": "efs-ap", "fileSystemId": fs.ID, "directoryPerms": "700",
		"basePath": "/dynamic", "subPathPattern": "${.PVC.name}", "ensureUniqueDirectory": "false",
	}
	claim := b.Claim(namespace, handmade.OfClass(b.StorageClass(parameters)))
	require.ErrorContains(t, provision(t, claim), "no efs-csi-controller Deployment is ready")
	b.Controller()
	require.ErrorContains(t, provision(t, claim), "Access Denied")
	giveManagedPolicy(t, b)
	require.NoError(t, provision(t, claim))

	assert.EqualValues(t, 50000, passes(t, claim, writing).Results[0].UID)
	points, err := b.EFS().DescribeAccessPoints(t.Context(), &efs.DescribeAccessPointsInput{FileSystemId: &fs.ID})
	require.NoError(t, err)
	require.Len(t, points.AccessPoints, 1)
	assert.Equal(t, "/dynamic/"+claim.Name, *points.AccessPoints[0].RootDirectory.Path)

	parameters["directoryPerms"] = "rwx"
	assert.ErrorContains(t, provision(t, b.Claim(namespace, handmade.OfClass(b.StorageClass(parameters)))), "octal digits")
}

func TestTheManagedPolicyAllowsNoFurtherTag(t *testing.T) {
	b := builder(t)
	b.Controller("--tags=team:data")
	giveManagedPolicy(t, b)
	class := b.StorageClass(map[string]string{"provisioningMode": "efs-ap", "fileSystemId": b.FileSystem(handmade.FileSystemSpec{}).ID, "directoryPerms": "700"})
	assert.ErrorContains(t, provision(t, b.Claim(b.Namespace(), handmade.OfClass(class))), "CreateAccessPoint with the tag team")
}
