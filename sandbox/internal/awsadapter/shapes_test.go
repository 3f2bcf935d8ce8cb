package awsadapter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"
)

func rewritten(t *testing.T, text string, rewrite func(...*structpb.Struct)) string {
	t.Helper()
	var bag structpb.Struct
	require.NoError(t, bag.UnmarshalJSON([]byte(text)))
	rewrite(&bag, nil)
	result, err := bag.MarshalJSON()
	require.NoError(t, err)
	return string(result)
}

func TestShapesGoBothWays(t *testing.T) {
	for name, test := range map[string]struct{ token, major, public, bridge string }{
		"renamed": {"aws:ec2/securityGroup:SecurityGroup", "6", `{"ingress": [{}], "name": "a"}`, `{"ingresses": [{}], "name": "a"}`},
		"single":  {"aws:eks/getCluster:getCluster", "7", `{"vpcConfig": {"vpcId": "v"}}`, `{"vpcConfigs": [{"vpcId": "v"}]}`},
		"unknown": {providerToken, "6", `{"assumeRole": "` + unknownString + `"}`, `{"assumeRoles": "` + unknownString + `"}`},
		"only v6": {"aws:efs/getFileSystem:getFileSystem", "7", `{"lifecyclePolicies": [{}]}`, `{"lifecyclePolicies": [{}]}`},
		"copied": {
			"aws:eks/cluster:Cluster", "6",
			`{"certificateAuthority": {"data": "d"}, "certificateAuthorities": [{"data": "d"}]}`, `{"certificateAuthorities": [{"data": "d"}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			shapes := shapesOf(test.token, test.major)
			assert.JSONEq(t, test.bridge, rewritten(t, test.public, shapes.toBridge))
			assert.JSONEq(t, test.public, rewritten(t, test.bridge, shapes.toPublic))
		})
	}
}

func TestProviderSettingsInJSONText(t *testing.T) {
	assert.JSONEq(t, `{"assumeRoles": "[{\"roleArn\":\"r\"}]"}`,
		rewritten(t, `{"assumeRole": "{\"roleArn\":\"r\"}"}`, shapesOf(providerToken, "6").toBridge))
}

func TestPaths(t *testing.T) {
	shapes := append(shapes{{public: "option", bridge: "options", single: true}}, ruleShapes...)
	for public, bridge := range map[string]string{
		"ingress": "ingresses", "egress[1].toPort": "egresses[1].toPort", "option.asn": "options[0].asn", "ingressRules": "ingressRules",
	} {
		assert.Equal(t, bridge, shapes.bridgePath(public))
		assert.Equal(t, public, shapes.publicPath(bridge))
	}
}

func TestPublicSchema(t *testing.T) {
	schema, err := publicSchema([]byte(`{
		"version": "0.0.0", "parameterization": {},
		"resources": {"aws:index/securityGroup:SecurityGroup": {"inputProperties": {"egresses": {"type": "array"}}}},
		"functions": {
			"pulumi:providers:aws/terraformConfig": {},
			"aws:index/getEksCluster:getEksCluster": {"outputs": {"properties": {"vpcConfigs": {"items": {"$ref": "r"}}}, "required": ["vpcConfigs"]}}
		}}`), "6")
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"resources": {"aws:ec2/securityGroup:SecurityGroup": {"inputProperties": {"egress": {"type": "array"}}}},
		"functions": {"aws:eks/getCluster:getCluster": {"outputs": {"properties": {"vpcConfig": {"$ref": "r"}}, "required": ["vpcConfig"]}}}
		}`, string(schema))
}
