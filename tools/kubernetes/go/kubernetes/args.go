// Package kubernetes and the two below it stand in for the few names that the provider takes from its own Go SDK.
// The SDK has typed code for every Kubernetes kind, which takes longer to compile than the rest of the provider.
package kubernetes

import "reflect"

// UntypedArgs are the fields of a manifest.
type UntypedArgs map[string]any

// ElementType makes them a pulumi.Input.
func (UntypedArgs) ElementType() reflect.Type { return reflect.TypeFor[map[string]any]() }
