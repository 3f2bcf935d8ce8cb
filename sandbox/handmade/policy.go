package handmade

import (
	"encoding/json"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
)

// The actions of NFS clients.
const (
	Mount      = "elasticfilesystem:ClientMount"
	Write      = "elasticfilesystem:ClientWrite"
	RootAccess = "elasticfilesystem:ClientRootAccess"
)

// Statement is one statement of an IAM policy.
type Statement struct {
	Effect    string
	Principal map[string]string `json:",omitempty"`
	Action    []string
	Resource  string                       `json:",omitempty"`
	Condition map[string]map[string]string `json:",omitempty"`
}

// Allow grants actions to a principal: "*" or a role's ARN.
func Allow(principal string, actions ...string) Statement {
	return Statement{Effect: "Allow", Principal: map[string]string{"AWS": principal}, Action: actions}
}

// DenyWithoutTLS is the statement that, on its own, locks every anonymous client out.
func DenyWithoutTLS() Statement {
	deny := Statement{Effect: "Deny", Principal: map[string]string{"AWS": "*"}, Action: []string{"*"}}
	return deny.If("Bool", "aws:SecureTransport", "false")
}

// If returns the statement with one more condition.
func (s Statement) If(operator, key, value string) Statement {
	keys := map[string]string{key: value}
	maps.Copy(keys, s.Condition[operator])
	s.Condition = maps.Collect(maps.All(s.Condition))
	s.Condition[operator] = keys
	return s
}

func (b *Builder) document(statements ...Statement) *string {
	b.t.Helper()
	text, err := json.Marshal(map[string]any{"Version": "2012-10-17", "Statement": statements})
	require.NoError(b.t, err)
	return aws.String(string(text))
}

// Policy sets a file system's policy. It fills in each statement's Resource.
func (b *Builder) Policy(fs FileSystem, statements ...Statement) {
	b.t.Helper()
	var scoped []Statement
	for _, statement := range statements {
		statement.Resource = fs.ARN
		scoped = append(scoped, statement)
	}
	_, err := b.EFS().PutFileSystemPolicy(b.ctx, &efs.PutFileSystemPolicyInput{FileSystemId: &fs.ID, Policy: b.document(scoped...)})
	require.NoError(b.t, err)
}

// TrustServiceAccount is the IRSA trust statement for a service account of the seeded cluster.
func (b *Builder) TrustServiceAccount(namespace, name string) Statement {
	return Statement{
		Effect:    "Allow",
		Principal: map[string]string{"Federated": "arn:aws:iam::" + awsfront.AccountID + ":oidc-provider/" + b.issuer},
		Action:    []string{"sts:AssumeRoleWithWebIdentity"},
	}.If("StringEquals", b.issuer+":sub", "system:serviceaccount:"+namespace+":"+name).If("StringEquals", b.issuer+":aud", "sts.amazonaws.com")
}

// TrustPodIdentity is the trust statement for EKS Pod Identity.
func TrustPodIdentity() Statement {
	return Statement{Effect: "Allow", Principal: map[string]string{"Service": "pods.eks.amazonaws.com"}, Action: []string{"sts:AssumeRole", "sts:TagSession"}}
}

// Role creates a role that may take the actions on any resource, and returns its ARN.
func (b *Builder) Role(trust Statement, actions ...string) string {
	b.t.Helper()
	name := uniqueName("handmade")
	created, err := b.IAM().CreateRole(b.ctx, &iam.CreateRoleInput{RoleName: &name, AssumeRolePolicyDocument: b.document(trust)})
	require.NoError(b.t, err)
	if len(actions) > 0 {
		_, err = b.IAM().PutRolePolicy(b.ctx, &iam.PutRolePolicyInput{
			RoleName: &name, PolicyName: &name, PolicyDocument: b.document(Statement{Effect: "Allow", Action: actions, Resource: "*"}),
		})
		require.NoError(b.t, err)
	}
	return *created.Role.Arn
}
