package kube_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/eksefs/pulumi-eksefs/doctor/internal/kube"
)

func TestIdentify(t *testing.T) {
	const endpoint = "https://ABC123.gr7.eu-west-1.eks.amazonaws.com"
	command := func(args string, env ...clientcmdapi.ExecEnvVar) *clientcmdapi.ExecConfig {
		return &clientcmdapi.ExecConfig{Args: strings.Fields(args), Env: env}
	}
	shop := kube.EKSName{Name: "shop", Region: "eu-west-1"}
	for name, c := range map[string]struct {
		entry, server string
		command       *clientcmdapi.ExecConfig
		want          kube.EKSName
	}{
		"update-kubeconfig": {"x", "", command("--region eu-west-1 eks get-token --cluster-name shop --output json"), shop},
		"equals signs":      {"x", "", command("eks get-token --cluster-name=shop --region=eu-west-1"), shop},
		"authenticator":     {"x", endpoint, command("token -i shop -r arn:aws:iam::111122223333:role/x"), shop},
		"wrapper":           {"x", endpoint, command("exec prod -- aws eks get-token --cluster-name shop"), shop},
		"ARN and a token":   {"arn:aws:eks:eu-west-1:111122223333:cluster/shop", "https://proxy.example.com", nil, shop},
		"eksctl":            {"shop.eu-west-1.eksctl.io", "", nil, shop},
		"region of STS":     {"x", endpoint, command("eks get-token --cluster-name shop --region us-east-1"), shop},
		"profile": {"x", endpoint, command("eks get-token --cluster-name shop", clientcmdapi.ExecEnvVar{Name: "AWS_PROFILE", Value: "prod"}),
			kube.EKSName{Name: "shop", Region: "eu-west-1", Profile: "prod"}},
		"not EKS": {"kind-kind", "https://kind.example.com", command("oidc-login get-token --help --"), kube.EKSName{}},
	} {
		assert.Equal(t, c.want, kube.Identify(c.entry, c.server, c.command), name)
	}
}
