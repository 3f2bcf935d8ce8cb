package awsfront_test

import (
	"context"
	"crypto/rand"
	"log"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
	"github.com/eksefs/pulumi-eksefs/sandbox/internal/moto"
	"github.com/eksefs/pulumi-eksefs/sandbox/internal/process"
	"github.com/eksefs/pulumi-eksefs/sandbox/internal/toolchain"
)

const (
	region   = "us-east-1"
	zoneA    = region + "a"
	zoneB    = region + "b"
	endpoint = "https://127.0.0.1:6443"
	someRole = "arn:aws:iam::123456789012:role/some"
)

var front *awsfront.Front

func TestMain(m *testing.M) {
	if err := runWithFront(m); err != nil {
		log.Fatal(err)
	}
}

func runWithFront(m *testing.M) error {
	ctx := context.Background()
	tools, err := toolchain.New("../..")
	if err != nil {
		return err
	}
	program, err := tools.Path(ctx, "moto_server")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "awsfront")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	group, err := process.NewGroup()
	if err != nil {
		return err
	}
	defer group.Close()
	emulator, err := moto.Start(group, dir, program)
	if err != nil {
		return err
	}
	if err := emulator.Await(ctx); err != nil {
		return err
	}
	front, err = awsfront.Start(ctx, awsfront.Options{MotoURL: emulator.URL, Region: region, ClusterEndpoint: endpoint, ClusterCA: []byte("pem")})
	if err != nil {
		return err
	}
	defer front.Close()
	m.Run()
	return nil
}

func configAs(accessKey string) aws.Config {
	config := front.Config()
	config.Credentials = credentials.NewStaticCredentialsProvider(accessKey, "unused", "")
	return config
}

func efsAPI() *efs.Client { return efs.NewFromConfig(configAs("user")) }
func ec2API() *ec2.Client { return ec2.NewFromConfig(configAs("user")) }
func eksAPI() *eks.Client { return eks.NewFromConfig(configAs("user")) }
func iamAPI() *iam.Client { return iam.NewFromConfig(configAs("user")) }

func assertCode(t *testing.T, code string, err error) {
	t.Helper()
	var refusal smithy.APIError
	if assert.ErrorAs(t, err, &refusal) {
		assert.Equal(t, code, refusal.ErrorCode(), refusal.ErrorMessage())
	}
}

func newFileSystem(t *testing.T, in efs.CreateFileSystemInput) *string {
	t.Helper()
	created, err := efsAPI().CreateFileSystem(t.Context(), &in)
	require.NoError(t, err)
	return created.FileSystemId
}

func newTarget(t *testing.T, fileSystem *string, zone string, groups ...string) (*efs.CreateMountTargetOutput, error) {
	return efsAPI().CreateMountTarget(t.Context(), &efs.CreateMountTargetInput{
		FileSystemId: fileSystem, SubnetId: aws.String(front.Network().SubnetIDs[zone]), SecurityGroups: groups,
	})
}

func newGroup(t *testing.T) string {
	t.Helper()
	group, err := ec2API().CreateSecurityGroup(t.Context(), &ec2.CreateSecurityGroupInput{
		GroupName: aws.String(rand.Text()), Description: aws.String("test"), VpcId: aws.String(front.Network().VpcID),
	})
	require.NoError(t, err)
	return *group.GroupId
}
