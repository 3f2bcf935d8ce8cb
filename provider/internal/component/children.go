package component

import (
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/provider/internal/custom"
)

// childName starts with the component's name, which is what lets children inherit its aliases.
func (c *component) childName(suffix string) string { return c.Name + "-" + suffix }

// under returns the options of a child. It names no plugin version, so that the program's own pulumi-aws or
// pulumi-kubernetes serves it, and no second major is downloaded.
func (c *component) under(parent pulumi.Resource, more ...pulumi.ResourceOption) pulumi.ResourceOption {
	return pulumi.Composite(append([]pulumi.ResourceOption{pulumi.Parent(parent), pulumi.Version(""), after(c.memo)}, more...)...)
}

func after(resources ...pulumi.Resource) pulumi.ResourceOption { return pulumi.DependsOn(resources) }

// adopt imports a child that already exists. An empty ID does nothing.
func adopt(id string) pulumi.ResourceOption {
	if id == "" {
		return pulumi.Composite()
	}
	return pulumi.Import(pulumi.ID(id))
}

// register adds a child by its token. The SDK packages of EC2 and of the Kubernetes API would add many minutes to
// every install from source, for the sake of a few types.
func (c *component) register(token, suffix string, inputs map[string]any, options pulumi.ResourceOption) (*pulumi.CustomResourceState, error) {
	var child pulumi.CustomResourceState
	return &child, c.ctx.RegisterResource(token, c.childName(suffix), asMap(inputs), &child, options)
}

// asMap keeps each unknown or secret to its own place, where pulumi.ToMap would spread it over a whole property.
func asMap(values map[string]any) pulumi.Map {
	inputs := pulumi.Map{}
	for key, value := range values {
		if value != nil {
			inputs[key] = asInput(value)
		}
	}
	return inputs
}

func asInput(value any) pulumi.Input {
	switch typed := value.(type) {
	case pulumi.Input:
		return typed
	case map[string]any:
		return asMap(typed)
	case []any:
		list := pulumi.Array{}
		for _, element := range typed {
			list = append(list, asInput(element))
		}
		return list
	}
	return pulumi.ToOutput(value)
}

// derived returns a value that was made from these inputs: unknown if one of them is, and secret if one of them is.
func derived[O pulumi.Output, T any](c *component, value T, paths ...string) O {
	return derivedIf[O](c, true, value, paths...)
}

// derivedIf is derived for a value that also needs a fact, which a first preview may lack.
func derivedIf[O pulumi.Output, T any](c *component, known bool, value T, paths ...string) O {
	source := pulumi.ToOutput(true)
	if !known || !c.given.Known(paths...) {
		source = pulumi.UnsafeUnknownOutput(nil)
	}
	if c.given.IsSecret(paths...) {
		source = pulumi.ToSecret(source)
	}
	return source.ApplyT(func(any) T { return value }).(O)
}

func (c *component) text(value string, paths ...string) pulumi.StringOutput {
	return derived[pulumi.StringOutput](c, value, paths...)
}

// fact is text for a value that is empty until a lookup has found it.
func (c *component) fact(value string, paths ...string) pulumi.StringOutput {
	return derivedIf[pulumi.StringOutput](c, value != "", value, paths...)
}

// owned is text for a value made from the owner's ID, which the update that follows a first preview draws anew.
func (c *component) owned(value string) pulumi.StringOutput {
	return derivedIf[pulumi.StringOutput](c, c.ownerKnown(), value)
}

func (c *component) ownerKnown() bool { return !c.isNew || !c.ctx.DryRun() }

func (c *component) number(value int64, paths ...string) pulumi.IntOutput {
	return derived[pulumi.IntOutput](c, int(value), paths...)
}

// await blocks until an output has its value. known is false if a preview does not have it.
func await[T any](c *component, output pulumi.Output) (value T, known bool, err error) {
	result, err := internals.UnsafeAwaitOutput(c.ctx.Context(), output)
	value, _ = result.Value.(T)
	return value, result.Known, err
}

// awaitID blocks until a child exists, and returns "" if it does not, as at preview.
func (c *component) awaitID(child pulumi.CustomResource) (string, error) {
	id, _, err := await[pulumi.ID](c, child.ID())
	return string(id), err
}

func (c *component) stackTag() string { return plan.TagValue(c.ctx.Project() + "/" + c.ctx.Stack()) }

func (c *component) plainTags() map[string]string {
	return plan.Tags(c.record.Owner, c.stackTag(), c.Name, c.given.StringMap("tags"))
}

func (c *component) tags(tags map[string]string) pulumi.StringMapOutput {
	return derivedIf[pulumi.StringMapOutput](c, c.ownerKnown(), tags, "tags")
}

// copies hides the outputs into which a child's provider copies these inputs, if one of them is secret.
func (c *component) copies(inputs []string, outputs ...string) pulumi.ResourceOption {
	if !c.given.IsSecret(inputs...) {
		return pulumi.Composite()
	}
	return pulumi.AdditionalSecretOutputs(outputs)
}

func (c *component) tagged(outputs ...string) pulumi.ResourceOption {
	return c.copies([]string{"tags"}, append(outputs, "tags", "tagsAll")...)
}

// settle waits until the subjects have been there for the delay, if any of them is new.
func (c *component) settle(parent pulumi.Resource, subjects []pulumi.CustomResource, delay time.Duration, reason string,
	farewell pulumi.Input,
) (pulumi.Resource, error) {
	var ids []any
	var dependencies []pulumi.Resource
	for _, subject := range subjects {
		ids, dependencies = append(ids, subject.ID()), append(dependencies, subject)
	}
	// The clock starts when the last subject exists, not when the step gets its turn.
	until := pulumi.All(slices.Clone(ids)...).ApplyT(func([]any) string { return time.Now().Add(delay).UTC().Format(time.RFC3339Nano) })
	return c.register(custom.SettleType, "settle", map[string]any{
		custom.SubjectsKey: ids, custom.UntilKey: until, custom.ReasonKey: reason, custom.FarewellKey: farewell,
	}, c.under(parent, after(dependencies...)))
}
