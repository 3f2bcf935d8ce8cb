package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/past"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/provider/internal/props"
)

// These are kept in the state beside the component's outputs. Programs do not get them.
const receiptOutput, inputsOutput = hiddenPrefix + "receipt", hiddenPrefix + "inputs"

// readReceipt relies on a component keeping the outputs of its last update until it registers new ones.
func (c *Component) readReceipt() error {
	state, err := c.stateUnlessSkipped(c.Name, c.self)
	if err != nil {
		return err
	}
	outputs, _ := props.Plain(property.New(state)).(map[string]any)
	c.storedReceipt, _ = outputs[receiptOutput].(string)
	if c.Receipt, err = past.ReadReceipt(c.storedReceipt, outputs); err != nil {
		return err
	}
	if stored, _ := outputs[inputsOutput].(string); stored != "" {
		if err := json.Unmarshal([]byte(stored), &c.DeployedInputs); err != nil {
			return fmt.Errorf("the component's inputs in the state are damaged: %w", err)
		}
	}
	return nil
}

// Finish registers the outputs of the groups, and then the component's own with the receipt. The engine deletes what a
// component has stopped registering once this has succeeded. nested is for the group plan.NestedKey, if there is one.
// inputs are the next update's DeployedInputs.
func (c *Component) Finish(receipt past.Receipt, nested func() past.Receipt, inputs input.Given) error {
	text, receiptErr := json.Marshal(receipt)
	inputsText, inputsErr := json.Marshal(inputs) //nolint:gosec // The field Secret lists paths, and the text is secret if it has any.
	if err := cmp.Or(receiptErr, inputsErr); err != nil {
		return err
	}
	// A saved plan would otherwise expect the IDs that only the update knows.
	changes := c.Preview && string(text) != c.storedReceipt
	if err := c.checkRenamed(c.children...); err != nil {
		return err
	}
	for _, child := range c.children {
		if !child.Group {
			continue
		}
		outputs := maps.Collect(maps.All(child.Inputs))
		if child.Key == plan.NestedKey {
			inherited := nested()
			inheritance, err := json.Marshal(inherited)
			if err != nil {
				return err
			}
			outputs[receiptOutput] = plan.Value{Plain: string(inheritance), Secret: inherited.Inheritance.Secret, Unknown: changes}
		}
		if err := c.ctx.RegisterResourceOutputs(c.resources[child.Key], c.inputs(outputs)); err != nil {
			return err
		}
	}
	outputs := maps.Clone(c.outputs)
	// The receipt has digests of inputs, from which a short secret could be guessed.
	outputs[receiptOutput] = plan.Value{Plain: string(text), Secret: len(inputs.Secret) > 0, Unknown: changes}
	outputs[inputsOutput] = plan.Value{Plain: string(inputsText), Secret: len(inputs.Secret) > 0, Unknown: changes}
	return c.ctx.RegisterResourceOutputs(c.self, c.inputs(outputs))
}

// stateUnlessSkipped ends the update if the resource was skipped because one of its dependencies failed. The engine has no
// state of such a one, as it has of one that --target leaves out.
func (c *Component) stateUnlessSkipped(name string, of pulumi.Resource) (property.Map, error) {
	state, err := c.stateOf(of)
	if err != nil {
		return state, fmt.Errorf("%w (%w)", Incomplete(name), err)
	}
	return state, nil
}

// stateOf asks the engine for the outputs of a registered resource.
func (c *Component) stateOf(of pulumi.Resource) (property.Map, error) {
	urn, err := c.urnOf(of)
	if err != nil {
		return property.Map{}, err
	}
	var state pulumi.ResourceState
	if err := c.ctx.RegisterResource(string(urn.Type()), urn.Name(), nil, &state, pulumi.URN_(string(urn))); err != nil {
		return property.Map{}, err
	}
	outputs, err := c.rawOutputs(&state)
	return outputs.Delete("urn", "id"), err
}

// urnOf waits for a resource to be registered.
func (c *Component) urnOf(of pulumi.Resource) (resource.URN, error) {
	result, err := internals.UnsafeAwaitOutput(c.ctx.Context(), of.URN())
	urn, _ := result.Value.(pulumi.URN)
	return resource.URN(urn), err
}
