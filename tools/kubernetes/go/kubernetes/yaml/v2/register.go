// Package v2 registers the objects of a ConfigFile, ConfigGroup, Chart or Directory.
package v2

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// RegisterResource registers an object under its kind's token. The provider reads none of its outputs, so it needs no type.
func RegisterResource(ctx *pulumi.Context, apiVersion, kind, name string, manifest pulumi.Input, options ...pulumi.ResourceOption) (pulumi.CustomResource, error) {
	if apiVersion == "v1" {
		apiVersion = "core/v1"
	}
	object := &pulumi.CustomResourceState{}
	return object, ctx.RegisterResource("kubernetes:"+apiVersion+":"+kind, name, manifest, object, options...)
}
