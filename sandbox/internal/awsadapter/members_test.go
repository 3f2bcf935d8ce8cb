package awsadapter

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBridgeTokens(t *testing.T) {
	for token, want := range map[string]string{
		"aws:efs/fileSystem:FileSystem":                             "aws:index/efsFileSystem:EfsFileSystem",
		"aws:ec2/securityGroup:SecurityGroup":                       "aws:index/securityGroup:SecurityGroup",
		"aws:ec2/tag:Tag":                                           "aws:index/ec2Tag:Ec2Tag",
		"aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule": "aws:index/vpcSecurityGroupIngressRule:VpcSecurityGroupIngressRule",
		"aws:index/getRegion:getRegion":                             "aws:index/getRegion:getRegion",
		"aws:iam/getOpenIdConnectProvider:getOpenIdConnectProvider": "aws:index/getIamOpenidConnectProvider:getIamOpenidConnectProvider",
	} {
		m, err := findMember(token)
		require.NoError(t, err)
		assert.Equal(t, want, m.bridgeToken)
	}
}

func TestUnservedTokenIsNamed(t *testing.T) {
	_, err := findMember("aws:s3/bucket:Bucket")
	assert.ErrorContains(t, err, "no aws:s3/bucket:Bucket")
}

func TestEveryShapeBelongsToAMember(t *testing.T) {
	for token := range shapesByToken {
		assert.True(t, token == providerToken || members[token].token == token, token)
	}
}

func TestOnlyTheOwnTypeOfAURNIsRewritten(t *testing.T) {
	const bridged = "aws:index/efsFileSystem:EfsFileSystem"
	const urn = "urn:pulumi:dev::app::" + bridged + "$TYPE::odd::name$" + bridged
	assert.Equal(t,
		strings.Replace(urn, "TYPE", "aws:efs/fileSystem:FileSystem", 1),
		publicURN(strings.Replace(urn, "TYPE", bridged, 1)))
	assert.Empty(t, publicURN(""))
}
