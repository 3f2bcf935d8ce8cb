package spec

import (
	"strings"
	"time"

	"github.com/eksefs/pulumi-eksefs/internal/input"
)

// ReadyMember declares ClusterReady.
var ReadyMember = input.Member{
	Name: "ClusterReady",
	Doc: "Waits until a cluster's API server is ready: several times in a row, TLS and authentication work, `/readyz` passes, " +
		"the core, apps, RBAC and storage resources are served, and the required permissions are granted. Make your Kubernetes " +
		"provider depend on it, as a provider tests the cluster only once. Delete and refresh need no cluster.",
	Inputs: []input.Field{
		{Name: "kubeconfig", Kind: input.Document, Required: true, Secret: true, Selects: true,
			Doc: "How to reach the cluster: JSON or YAML text, a path, or the `kubeconfig` object of pulumi-eks."},
		{Name: "context", Doc: "The kubeconfig's context to use. Default: its current context, or its only one."},
		{Name: "requiredPermissions", Kind: input.ObjectList, Type: "Permission",
			Doc: "What the caller must be allowed before the cluster counts as ready. Default: nothing.",
			Fields: []input.Field{
				{Name: "verb", Required: true, Doc: "A Kubernetes verb, such as `create`."},
				{Name: "resource", Required: true, Doc: "A resource in the plural, such as `deployments`."},
				{Name: "apiGroup", Doc: "The resource's API group, such as `apps`. Default: the core group."},
				{Name: "namespace", Doc: "The namespace. Default: all namespaces."},
			}},
		readyTimeoutField,
	},
	Outputs: []input.Field{
		{Name: "kubeconfig", Secret: true, Doc: "The kubeconfig, once the cluster is ready. Give it to a Kubernetes provider."},
	},
}

// Ready specifies a ClusterReady.
type Ready struct {
	Kubeconfig, Context string
	Permissions         []Permission
	Timeout             time.Duration
}

// Permission is something that the caller must be allowed in Kubernetes.
type Permission struct{ Verb, APIGroup, Resource, Namespace string }

// ParseReady reads the inputs of a ClusterReady.
func ParseReady(given input.Given) Ready {
	ready := Ready{
		Kubeconfig: given.String("kubeconfig", ""),
		Context:    given.String("context", ""),
		Timeout:    newParser(given).seconds("readyTimeoutSeconds", defaultReadyTimeout),
	}
	for _, p := range given.Objects("requiredPermissions") {
		lower := func(path string) string { return strings.ToLower(p.String(path, "")) }
		ready.Permissions = append(ready.Permissions, Permission{lower("verb"), lower("apiGroup"), lower("resource"), lower("namespace")})
	}
	return ready
}
