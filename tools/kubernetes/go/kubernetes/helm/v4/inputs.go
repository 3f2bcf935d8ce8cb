// Package v4 has the two inputs of a Chart that are objects.
package v4

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// RepositoryOpts says where a chart is.
type RepositoryOpts struct {
	Repo     *string               `pulumi:"repo"`
	Username *string               `pulumi:"username"`
	Password *string               `pulumi:"password"`
	CaFile   pulumi.AssetOrArchive `pulumi:"caFile"`
	CertFile pulumi.AssetOrArchive `pulumi:"certFile"`
	KeyFile  pulumi.AssetOrArchive `pulumi:"keyFile"`
}

// PostRenderer is a program that rewrites a chart's manifests.
type PostRenderer struct {
	Command string   `pulumi:"command"`
	Args    []string `pulumi:"args"`
}

// Output is a value of T that Pulumi has yet to resolve.
type Output[T any] struct{ *pulumi.OutputState }

// ElementType returns T.
func (Output[T]) ElementType() reflect.Type { return reflect.TypeFor[T]() }

// Pulumi decodes an input into the result type of the method that is named after it.
type (
	RepositoryOptsInput interface {
		pulumi.Input
		ToRepositoryOptsOutput() Output[RepositoryOpts]
	}
	PostRendererInput interface {
		pulumi.Input
		ToPostRendererOutput() Output[PostRenderer]
	}
)

// ToRepositoryOptsOutput makes an Output a RepositoryOptsInput.
func (o Output[T]) ToRepositoryOptsOutput() Output[RepositoryOpts] { return Output[RepositoryOpts](o) }

// ToPostRendererOutput makes an Output a PostRendererInput.
func (o Output[T]) ToPostRendererOutput() Output[PostRenderer] { return Output[PostRenderer](o) }

func init() {
	pulumi.RegisterOutputType(Output[RepositoryOpts]{})
	pulumi.RegisterOutputType(Output[PostRenderer]{})
}
