// Package engine holds all that the package relies on in Pulumi's engine. Much of that is not documented, so each
// behaviour has a contract test in tests/contract. It knows nothing of EFS.
package engine

import (
	"context"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	pprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/past"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
)

// Component is one component while the engine constructs it.
type Component struct {
	URN     resource.URN
	Name    string
	Preview bool
	Project string
	Stack   string
	// Inputs are the program's, and Receipt is that of the last finished update.
	Inputs  property.Map
	Receipt past.Receipt
	// DeployedInputs are those of that update, or nil if it has not kept them.
	DeployedInputs *input.Given
	// Dependencies are the resources that the component waits for, by dependsOn or through its inputs.
	Dependencies []pulumi.Resource
	// Protected and Retained are set if it has the option protect or retainOnDelete.
	Protected, Retained bool

	ctx       *pulumi.Context
	operation *Operation
	overrides *overrides
	request   *rpc.ConstructRequest
	self      *pulumi.ResourceState
	// storedReceipt is the text of Receipt.
	storedReceipt string
	// remembered is the component's past once the memo has answered.
	remembered past.History
	// children are those that have been registered, and resources holds each by its key.
	children  []plan.Child
	resources map[string]pulumi.Resource
	followed  []pulumi.Resource
	outputs   map[string]any
	secrets   []input.Given
	held      error
	// existing and confirmed are those of TakeBack.
	existing  []string
	confirmed string
	// transformed holds each child's last *rpc.TransformRequest, by its key.
	transformed sync.Map
	// witnesses holds the URN of each child that is a plan.Child.Witness.
	witnesses sync.Map
}

// Construct serves the engine's request for a component. It registers the component, and has build register its children.
func Construct(
	ctx context.Context, req *rpc.ConstructRequest, engineConn *grpc.ClientConn, operation *Operation, build func(*Component) error,
) (*rpc.ConstructResponse, error) {
	return pprovider.Construct(ctx, req, engineConn, func(
		ctx *pulumi.Context, _, _ string, inputs pprovider.ConstructInputs, options pulumi.ResourceOption,
	) (*pprovider.ConstructResult, error) {
		c := &Component{
			Name: req.GetName(), Preview: ctx.DryRun(), Project: ctx.Project(), Stack: ctx.Stack(),
			Protected: req.GetProtect(), Retained: req.GetRetainOnDelete(),
			ctx: ctx, operation: operation, request: req, self: &pulumi.ResourceState{}, outputs: map[string]any{},
		}
		c.resources = map[string]pulumi.Resource{"": c.self}
		err := c.open(inputs, options)
		if err == nil {
			err = build(c)
		}
		if err != nil {
			return nil, c.Redacted(err)
		}
		return &pprovider.ConstructResult{URN: c.self.URN(), State: c.inputs(c.outputs)}, nil
	})
}

// open registers the component itself, and reads what its last finished update has left.
func (c *Component) open(inputs pprovider.ConstructInputs, options pulumi.ResourceOption) (err error) {
	if c.Inputs, err = plainInputs(c.request.GetInputs()); err != nil {
		return err
	}
	if c.Dependencies, err = dependenciesOf(c.ctx, inputs, options); err != nil {
		return err
	}
	if c.overrides, err = c.operation.overridesFor(c.request.GetMonitorEndpoint()); err != nil {
		return err
	}
	self := registration{c.request.GetParent(), c.request.GetType(), c.Name}
	c.overrides.expect(self, overrideComponent)
	if err := Untraced(func() error {
		return c.ctx.RegisterComponentResource(c.request.GetType(), c.Name, c.self, options, pulumi.ReplacementTrigger(nil))
	}); err != nil {
		return err
	}
	if c.URN, err = c.urnOf(c.self); err != nil {
		return err
	}
	if c.overrides.missed(self) {
		return finding.List{{ID: finding.EngineUnsupported, Input: c.Name,
			Cause: "Pulumi has not run the transform that keeps the component's data from being replaced or deleted",
			Fix:   "Use a version of Pulumi that the package supports. Nothing has been changed."}}
	}
	if err := c.checkOwnRename(); err != nil {
		return err
	}
	return c.readReceipt()
}

func dependenciesOf(ctx *pulumi.Context, inputs pprovider.ConstructInputs, options pulumi.ResourceOption) ([]pulumi.Resource, error) {
	resolved, err := pulumi.NewResourceOptions(options)
	if err != nil {
		return nil, err
	}
	dependencies := resolved.DependsOn
	outputs, err := inputs.Map()
	if err != nil {
		return nil, err
	}
	for _, output := range outputs {
		result, err := internals.UnsafeAwaitOutput(ctx.Context(), pulumi.ToOutput(output))
		if err != nil {
			return nil, err
		}
		dependencies = append(dependencies, result.Dependencies...)
	}
	return dependencies, nil
}

// DependencyURNs waits for the URNs of the component's dependencies.
func (c *Component) DependencyURNs() (urns []resource.URN, _ error) {
	for _, dependency := range c.Dependencies {
		urn, err := c.urnOf(dependency)
		if err != nil {
			return nil, err
		}
		urns = append(urns, urn)
	}
	return urns, nil
}

// SourcesOf returns the URNs of the resources that a top-level input comes from.
func (c *Component) SourcesOf(name string) []string {
	return c.request.GetInputDependencies()[name].GetUrns()
}

// Lookups returns what a lookup needs to go through the component's own providers.
func (c *Component) Lookups() (*pulumi.Context, pulumi.Resource) { return c.ctx, c.self }

// Untraced registers a resource from a goroutine of its own. The SDK puts the caller's stack trace into the state. The
// plugin's says nothing to a user, and would be two fifths of what the engine copies at every step.
func Untraced(register func() error) error {
	result := make(chan error)
	go func() { result <- register() }()
	return <-result
}
