package engine

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/provider/internal/props"
)

// Await waits for the children with these keys, or without keys for all. It refuses to build on one that the engine
// would replace, or has skipped. Groups have no result.
func (c *Component) Await(keys ...string) (results []plan.Result, _ error) {
	for _, child := range c.children {
		if child.Group || keys != nil && !slices.Contains(keys, child.Key) {
			continue
		}
		outputs, err := c.outputsOf(child.Key, append([]string{"id"}, child.Reads...)...)
		if err != nil {
			return nil, err
		}
		request := c.asTransformed(child.Key)
		fixed, err := fixedDigest(child, request)
		if err != nil {
			return nil, err
		}
		child.Import = cmp.Or(child.Import, request.GetOptions().GetImport())
		results = append(results, plan.Result{Child: child, Outputs: outputs, Fixed: fixed})
	}
	if err := c.checkResults(results); err != nil {
		return nil, err
	}
	return results, nil
}

func (c *Component) checkResults(results []plan.Result) error {
	var found finding.List
	for _, child := range results {
		switch name := c.Name + "-" + child.Key; {
		case child.ID() != "":
		case c.Preview && child.Import != "" && c.IsTargeted():
			// The preview of a refresh has no ID for what has been deleted.
			found.Add(c.replaceRefused(child.Child))
		case !c.Preview && !child.Optional && c.IsTargeted():
			// The children that follow it have been skipped too.
			return Incomplete(name)
		case !c.Preview && child.Witness:
			// A witness that follows a failure is not checked either, although the operation deploys it.
			if _, err := c.stateUnlessSkipped(name, c.resources[child.Key]); err != nil {
				return err
			}
		}
	}
	if found != nil {
		return found
	}
	return nil
}

// Incomplete ends an update that has skipped a child. If the component succeeded, the engine would go on to delete
// the children that the skipped one was to take over from.
func Incomplete(name string) finding.List {
	return finding.List{{ID: finding.UpdateIncomplete, Input: name,
		Cause: "it was not deployed, as it or something that it depends on has failed, or --target or --exclude leaves it out",
		Fix:   "Put the failure right, or target the component with --target-dependents. Nothing has been deleted."}}
}

// outputsOf waits for outputs of a child.
func (c *Component) outputsOf(child string, names ...string) (outputs map[string]plan.Value, err error) {
	outputs = map[string]plan.Value{}
	for _, name := range names {
		if outputs[name], err = c.outputOf(c.resources[child], name); err != nil {
			break
		}
	}
	return outputs, err
}

// outputOf is the one place that tells a failed or skipped step from one that has no such output.
func (c *Component) outputOf(child pulumi.Resource, name string) (plan.Value, error) {
	state, isCustom := child.(*pulumi.CustomResourceState)
	if !isCustom {
		state = &child.(*pulumi.ProviderResourceState).CustomResourceState
	}
	outputs, err := c.rawOutputs(&state.ResourceState)
	value := valueAt(outputs, name)
	// A step that failed under --continue-on-error keeps its old ID, and has no other output.
	failed := !c.Preview && outputs.Delete("urn", "id").Len() == 0
	// A preview, or a skipped step, leaves out what it does not know.
	leftOut := value.IsNull() && (c.Preview || outputs.Get("id").IsComputed())
	if failed || leftOut || value.HasComputed() {
		return plan.Value{Unknown: true, Secret: value.HasSecrets()}, err
	}
	return plan.Value{Plain: props.Plain(value), Secret: value.HasSecrets()}, err
}

// rawOutputs tells an output that is left out from one that is unknown, which a typed output does not at preview.
func (c *Component) rawOutputs(state *pulumi.ResourceState) (property.Map, error) {
	result, err := internals.UnsafeAwaitOutput(c.ctx.Context(), pulumi.InternalGetRawOutputs(state))
	outputs, _ := result.Value.(resource.PropertyMap)
	return resource.FromResourcePropertyMap(outputs), err
}
