// Package clients connects to a sandbox from its environment alone, never from that of the calling process.
package clients

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
)

// Clients reach one sandbox. Their AWS calls are unobserved.
type Clients struct {
	Env   map[string]string
	Kube  kubernetes.Interface
	AWS   aws.Config
	Model awsfront.ModelClient
}

// FromEnv takes NAME=value entries, of which the last for a name counts.
func FromEnv(entries []string) (*Clients, error) {
	env := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	for _, name := range []string{"SANDBOX_COMPUTE", "SANDBOX_CSI_DRIVER", "KUBECONFIG", "AWS_ENDPOINT_URL", "AWS_REGION"} {
		if env[name] == "" {
			return nil, fmt.Errorf("%s is not set, so this is no sandbox: run the command under `sandbox --`", name)
		}
	}
	config, err := clientcmd.BuildConfigFromFlags("", env["KUBECONFIG"])
	if err != nil {
		return nil, fmt.Errorf("reading KUBECONFIG: %w", err)
	}
	config.QPS = -1
	if plugin := config.ExecProvider; plugin != nil {
		plugin.Command = findProgram(plugin.Command, env["PATH"])
		var inherited []clientcmdapi.ExecEnvVar
		for _, entry := range entries {
			name, value, _ := strings.Cut(entry, "=")
			inherited = append(inherited, clientcmdapi.ExecEnvVar{Name: name, Value: value})
		}
		plugin.Env = append(inherited, plugin.Env...)
	}
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	endpoint := env["AWS_ENDPOINT_URL"]
	return &Clients{env, kube, awsfront.UnobservedConfig(endpoint, env["AWS_REGION"]), awsfront.ModelClient{URL: endpoint}}, nil
}

// findProgram searches the sandbox's PATH, as client-go would search this process's and find the user's own aws.
func findProgram(name, path string) string {
	for _, dir := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return found
		}
	}
	return name
}
