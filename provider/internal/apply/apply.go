// Package apply registers a plan with the engine. It knows nothing of what the children are, and calls no API.
package apply

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/plan"
)

// Applier registers the children of one component.
type Applier struct {
	ctx  *pulumi.Context
	self pulumi.Resource
	// formerName is set if the component was renamed in the state, which leaves its children's names as they were.
	name, formerName string
	children         []plan.Child
	resources        map[string]pulumi.Resource
	// deploys is false if the engine leaves every child as it is.
	deploys func() bool
}

// New returns an Applier for a registered component. formerName is the name that it was last deployed under, or "".
func New(ctx *pulumi.Context, self pulumi.Resource, name, formerName string, deploys func() bool) *Applier {
	if formerName == name {
		formerName = ""
	}
	return &Applier{ctx: ctx, self: self, name: name, formerName: formerName, deploys: deploys, resources: map[string]pulumi.Resource{"": self}}
}

// Register starts the registration of each child, which also waits for the given resources.
func (a *Applier) Register(children []plan.Child, after ...pulumi.Resource) error {
	for _, child := range children {
		// Stages may share a group.
		if child.Group && a.resources[child.Key] != nil {
			continue
		}
		var resource pulumi.Resource = &pulumi.CustomResourceState{}
		if strings.HasPrefix(child.Type, "pulumi:providers:") {
			resource = &pulumi.ProviderResourceState{}
		}
		var inputs pulumi.Map
		if child.Group {
			resource = &pulumi.ResourceState{}
		} else {
			inputs = a.Inputs(child.Inputs)
		}
		options := append(a.options(child), pulumi.DependsOn(after))
		if err := Untraced(func() error {
			return a.ctx.RegisterResource(child.Type, nameOf(a.name, child), inputs, resource, options...)
		}); err != nil {
			return err
		}
		a.children, a.resources[child.Key] = append(a.children, child), resource
	}
	return nil
}

// Untraced registers a resource from a goroutine of its own. The SDK puts the caller's stack trace into the state. The
// plugin's says nothing to a user, and would be two fifths of what the engine copies at every step.
func Untraced(register func() error) error {
	result := make(chan error)
	go func() { result <- register() }()
	return <-result
}

// nameOf starts with the component's name, which is what lets children inherit its aliases.
func nameOf(component string, child plan.Child) string {
	if child.Group {
		return component
	}
	return component + "-" + child.Key
}

// options name no plugin version, so that the program's own providers serve the children, and no second major is downloaded.
func (a *Applier) options(child plan.Child) []pulumi.ResourceOption {
	options := []pulumi.ResourceOption{
		pulumi.Parent(a.resources[child.Parent]), a.after(child.After), pulumi.IgnoreChanges(child.IgnoreChanges),
		pulumi.ReplaceOnChanges(child.ReplaceOnChanges), pulumi.AdditionalSecretOutputs(child.SecretOutputs),
	}
	if provider, isProvider := a.resources[child.Provider].(pulumi.ProviderResource); isProvider {
		options = append(options, pulumi.Provider(provider))
	}
	if child.Import != "" {
		options = append(options, pulumi.Import(a.importID(child)))
	}
	if child.ReplaceWithParent {
		options = append(options, pulumi.ReplaceWith([]pulumi.Resource{a.resources[child.Parent]}))
	}
	// Neither flag is ever set to false, so that the component's own option still holds.
	if child.Retain {
		options = append(options, pulumi.RetainOnDelete(true))
	}
	if child.DeleteBeforeReplace {
		options = append(options, pulumi.DeleteBeforeReplace(true))
	}
	if child.Unprotected {
		options = append(options, pulumi.Protect(false))
	}
	if child.ReplacementTrigger != nil {
		options = append(options, pulumi.ReplacementTrigger(a.input(child.ReplacementTrigger)))
	}
	if limit := child.Timeout.String(); child.Timeout > 0 {
		options = append(options, pulumi.Timeouts(&pulumi.CustomTimeouts{Create: limit, Update: limit, Delete: limit}))
	}
	if a.formerName != "" && child.Parent == "" {
		options = append(options, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(nameOf(a.formerName, child))}}))
	}
	return options
}

// importID is empty if the update has skipped a child of the same group that this one follows. The group may then have been
// skipped too. The engine imports even what --target leaves out, and would write a state in which the child has no parent.
func (a *Applier) importID(child plan.Child) pulumi.IDInput {
	var siblings []pulumi.Resource
	for _, other := range a.children {
		if child.Parent != "" && other.Parent == child.Parent && slices.Contains(child.After, other.Key) {
			siblings = append(siblings, a.resources[other.Key])
		}
	}
	if a.ctx.DryRun() || siblings == nil {
		return pulumi.ID(child.Import)
	}
	return pulumi.ToOutput(true).ApplyT(func(bool) (pulumi.ID, error) {
		for _, sibling := range siblings {
			if id, err := a.outputOf(sibling, "id"); id.Unknown || err != nil {
				return "", err
			}
		}
		return pulumi.ID(child.Import), nil
	}).(pulumi.IDOutput)
}

// after keeps a child from being built on a skipped one. Under --exclude the engine would do so, and write a state
// that refers to a missing resource.
func (a *Applier) after(keys []string) pulumi.ResourceOption {
	resources, children := a.all(keys), a.children
	if a.ctx.DryRun() {
		return pulumi.DependsOn(resources)
	}
	return pulumi.DependsOnInputs(pulumi.ToOutput(true).ApplyT(func(bool) (deployed []pulumi.Resource, _ error) {
		for i, resource := range resources {
			id, err := a.outputOf(resource, "id")
			switch optional := slices.ContainsFunc(children, func(c plan.Child) bool { return c.Key == keys[i] && c.Optional }); {
			case err != nil:
				return nil, err
			case !id.Unknown || !optional && !a.deploys():
				deployed = append(deployed, resource)
			case !optional:
				return nil, plan.Incomplete(a.name + "-" + keys[i])
			}
		}
		return deployed, nil
	}).(pulumi.ResourceArrayOutput))
}

func (a *Applier) all(keys []string) (resources []pulumi.Resource) {
	for _, key := range keys {
		resources = append(resources, a.resources[key])
	}
	return resources
}

// Results waits for the children with these keys, or without keys for all. Groups have no result.
func (a *Applier) Results(keys ...string) (results []plan.Result, err error) {
	for _, child := range a.children {
		if child.Group || keys != nil && !slices.Contains(keys, child.Key) {
			continue
		}
		outputs, err := a.Outputs(child.Key, append([]string{"id"}, child.Reads...)...)
		if err != nil {
			return nil, err
		}
		results = append(results, plan.Result{Child: child, Outputs: outputs})
	}
	return results, nil
}

// GroupOutputs returns the outputs that Finish will register for a group, or nil if there is no such group.
func (a *Applier) GroupOutputs(key string) map[string]any {
	if i := slices.IndexFunc(a.children, func(child plan.Child) bool { return child.Group && child.Key == key }); i >= 0 {
		return a.children[i].Inputs
	}
	return nil
}

// Finish registers the outputs of the groups, and then the component's own.
func (a *Applier) Finish(outputs map[string]any) error {
	for _, child := range a.children {
		if !child.Group {
			continue
		}
		if err := a.ctx.RegisterResourceOutputs(a.resources[child.Key], a.Inputs(child.Inputs)); err != nil {
			return err
		}
	}
	return a.ctx.RegisterResourceOutputs(a.self, a.Inputs(outputs))
}
