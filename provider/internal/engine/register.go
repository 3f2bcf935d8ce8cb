package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/plan"
)

// Register starts the registration of a stage's children, and takes its outputs for the component's. It does not wait.
func (c *Component) Register(stage plan.Plan) error { return c.register(stage, c.followed) }

// Anchor is a child on which another component's children can depend. The zero value stands for none.
type Anchor struct{ child pulumi.Resource }

// Anchor waits for a child, and returns none if the state does not have it.
func (c *Component) Anchor(key string) (Anchor, error) {
	if id, err := c.outputOf(c.resources[key], "id"); id.Unknown || err != nil {
		return Anchor{}, err
	}
	return Anchor{c.resources[key]}, nil
}

// Follow makes the children that are registered from now on depend on the anchor.
func (c *Component) Follow(anchor Anchor) {
	if anchor.child != nil {
		c.followed = append(c.followed, anchor.child)
	}
}

// register has each child wait for the dependencies too.
func (c *Component) register(stage plan.Plan, dependencies []pulumi.Resource) error {
	for _, note := range stage.Notes {
		if err := c.Info(note); err != nil {
			return err
		}
	}
	maps.Copy(c.outputs, stage.Outputs)
	for _, child := range stage.Children {
		// Stages may share a group.
		if child.Group && c.resources[child.Key] != nil {
			continue
		}
		var inputs pulumi.Map
		if !child.Group {
			inputs = c.inputs(child.Inputs)
			for name, value := range c.inputs(child.HiddenInputs) {
				inputs[Hidden(name)] = value
			}
		}
		if child.Witness {
			c.witnesses.Store(urnBeneath(c.parentURN(child), child.Type, nameOf(c.Name, child)), true)
		}
		c.overrides.expect(registration{string(c.parentURN(child)), child.Type, nameOf(c.Name, child)}, c.overrideChild(child))
		state, options := newState(child), append(c.options(child), pulumi.DependsOn(dependencies))
		if err := Untraced(func() error {
			return c.ctx.RegisterResource(child.Type, nameOf(c.Name, child), inputs, state, options...)
		}); err != nil {
			return err
		}
		c.children, c.resources[child.Key] = append(c.children, child), state
	}
	return nil
}

func newState(child plan.Child) pulumi.Resource {
	switch {
	case child.Group:
		return &pulumi.ResourceState{}
	case strings.HasPrefix(child.Type, "pulumi:providers:"):
		return &pulumi.ProviderResourceState{}
	}
	return &pulumi.CustomResourceState{}
}

// nameOf starts with the component's name, which is what lets children inherit its aliases.
func nameOf(component string, child plan.Child) string {
	if child.Group {
		return component
	}
	return component + "-" + child.Key
}

// options are those that only the SDK can resolve. overrideChild sets the rest. They name no plugin version, so that the
// program's own providers serve the children, and no second major is downloaded.
func (c *Component) options(child plan.Child) []pulumi.ResourceOption {
	options := []pulumi.ResourceOption{pulumi.Parent(c.resources[child.Parent]), c.after(child.After), pulumi.Aliases(c.aliases(child))}
	if provider, isProvider := c.resources[child.Provider].(pulumi.ProviderResource); isProvider {
		options = append(options, pulumi.Provider(provider))
	}
	if limit := child.Timeout.String(); child.Timeout > 0 {
		options = append(options, pulumi.Timeouts(&pulumi.CustomTimeouts{Create: limit, Update: limit, Delete: limit}))
	}
	return options
}

// parentURN needs no answer from the engine, as every group is directly beneath the component.
func (c *Component) parentURN(child plan.Child) resource.URN {
	for _, group := range c.children {
		if group.Key == child.Parent {
			return urnBeneath(c.URN, group.Type, nameOf(c.Name, group))
		}
	}
	return c.URN
}

// after keeps a child from being built on a skipped one. Under --exclude the engine would do so, and write a state
// that refers to a missing resource.
func (c *Component) after(keys []string) pulumi.ResourceOption {
	resources, children := c.all(keys), c.children
	if c.Preview {
		return pulumi.DependsOn(resources)
	}
	return pulumi.DependsOnInputs(pulumi.ToOutput(true).ApplyT(func(bool) (deployed []pulumi.Resource, _ error) {
		for i, resource := range resources {
			id, err := c.outputOf(resource, "id")
			optional := slices.ContainsFunc(children, func(other plan.Child) bool { return other.Key == keys[i] && other.Optional })
			switch {
			case err != nil:
				return nil, err
			case !id.Unknown || !optional && !c.IsTargeted():
				deployed = append(deployed, resource)
			case !optional:
				return nil, Incomplete(c.Name + "-" + keys[i])
			}
		}
		return deployed, nil
	}).(pulumi.ResourceArrayOutput))
}

func (c *Component) all(keys []string) (resources []pulumi.Resource) {
	for _, key := range keys {
		resources = append(resources, c.resources[key])
	}
	return resources
}
