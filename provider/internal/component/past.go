package component

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/memo"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/provider/internal/apply"
	"github.com/eksefs/pulumi-eksefs/provider/internal/custom"
	"github.com/eksefs/pulumi-eksefs/provider/internal/props"
)

// receiptOutput is kept in the state beside the component's outputs. Programs do not get it, and diffs do not show it.
const receiptOutput = "__receipt"

// neverReplaced keeps the receipt, which a replacement of the component would erase while the children stayed. The engine
// imports no component, but it does refuse to replace one that has an ID to import.
var neverReplaced = pulumi.Composite(pulumi.Import(pulumi.ID("never-replaced")), pulumi.ReplacementTrigger(nil), pulumi.ReplaceWith(nil))

func (d *deployment) readReceipt() error {
	state, err := apply.StateOf(d.ctx, d.self)
	if err != nil {
		// The engine knows no state of a resource that it has skipped.
		return fmt.Errorf("%w (%w)", plan.Incomplete(d.Name), err)
	}
	outputs, _ := props.Plain(property.New(state)).(map[string]any)
	if d.storedReceipt, _ = outputs[receiptOutput].(string); d.storedReceipt != "" {
		if err := json.Unmarshal([]byte(d.storedReceipt), &d.receipt); err != nil {
			return fmt.Errorf("the component's receipt in the state is damaged: %w", err)
		}
	}
	delete(outputs, receiptOutput)
	d.receipt.Outputs = outputs
	// A plugin that wrote format 1 left only the outputs.
	if targets, _ := outputs["mountTargetIds"].(map[string]any); d.storedReceipt == "" {
		for _, id := range append(slices.Collect(maps.Values(targets)), outputs["securityGroupId"], outputs["fileSystemId"]) {
			d.receipt.IDs = append(d.receipt.IDs, fmt.Sprint(id))
		}
	}
	return nil
}

// remember passes the observation through the memo, and continues from its record.
func (d *deployment) remember() error {
	now := d.observed
	now.Subject, now.Given, now.Proposed.BaseName = d.member.Name, d.given, memo.BaseName(d.Name)
	if err := d.noteMounted(d.given); err != nil {
		return err
	}
	record, err := d.registerMemo(plan.MemoKey, now, d.Dependencies)
	if err == nil && !record.Reflects(d.given) {
		err = d.noteMounted(record.Given)
	}
	if err != nil {
		return err
	}
	var stale finding.List
	if !record.Reflects(d.given) && d.given.Unknown == nil {
		stale.Warn(finding.MemoNotTargeted, d.Name, "the update leaves out this component's memo, so its edits are not applied",
			"Target the component itself, with --target-dependents.")
	}
	err = d.report(stale)
	d.given, d.past = record.Given, plan.Context{
		Name: d.Name, Project: d.ctx.Project(), Stack: d.ctx.Stack(), Record: record, Receipt: d.receipt, Preview: d.ctx.DryRun(),
		IsNew: d.Operation.TakeNewOwner(record.Owner.ID), OwnProvider: d.inherited("kubernetes") == nil || record.Given.Has("kubeconfig"),
	}
	return err
}

func (d *deployment) registerMemo(key string, now memo.Observation, dependencies []pulumi.Resource, after ...string) (memo.Record, error) {
	now.Receipt = d.receipt
	observation, err := json.Marshal(now)
	if err == nil {
		err = d.applier.Register(plan.Memo(key, string(observation), d.ctx.DryRun(), after...).Children, dependencies...)
	}
	if err != nil {
		return memo.Record{}, err
	}
	state, err := d.applier.Outputs(key, "id", custom.RecordKey, custom.FormatOneKey)
	switch record, unreadable := custom.ReadRecord(cmp.Or(state[custom.RecordKey].Text(), state[custom.FormatOneKey].Text())); {
	case err != nil:
		return memo.Record{}, err
	case unreadable != nil:
		return memo.Record{}, unreadable
	case record != nil && (d.ctx.DryRun() || !state["id"].Unknown):
		return *record, nil
	case record == nil && key != plan.MemoKey:
		// Nothing is installed, and the children that follow are skipped too.
		return memo.Record{}, d.report(plan.Incomplete(d.Name + "-" + key))
	case record != nil || d.receipt.Exists():
		return memo.Record{}, plan.Incomplete(d.Name + "-" + key)
	}
	return memo.Record{}, errUntargeted
}

// checkChildren waits for the children that have been registered, and refuses to build on one that is not as planned.
func (d *deployment) checkChildren() error {
	_, err := d.checkedResults()
	return err
}

func (d *deployment) checkedResults() ([]plan.Result, error) {
	results, err := d.applier.Results()
	if err != nil {
		return nil, err
	}
	return results, d.report(d.past.Check(results...))
}

// finish writes the receipt. The engine deletes what a component has stopped registering once this has succeeded.
func (d *deployment) finish() error {
	results, err := d.checkedResults()
	if err == nil {
		err = d.noteManaged(results)
	}
	if err != nil || !d.isDeployed() {
		return err
	}
	if err := d.checkCreated(results); err != nil {
		return err
	}
	receipt := d.past.ReceiptFor(results)
	text, err := json.Marshal(receipt)
	if err != nil {
		return err
	}
	if nested := d.applier.GroupOutputs(plan.NestedKey); nested != nil {
		forHeir, err := json.Marshal(d.past.Record.ForHeir(receipt))
		if err != nil {
			return err
		}
		nested[receiptOutput] = plan.Value{Plain: string(forHeir), Secret: true, Unknown: d.ctx.DryRun() && string(text) != d.storedReceipt}
	}
	outputs := maps.Clone(d.outputs)
	outputs[receiptOutput] = plan.Value{Plain: string(text), Unknown: d.ctx.DryRun() && string(text) != d.storedReceipt}
	return d.applier.Finish(outputs)
}

// leaveUntargeted gives the program unknown outputs.
func (d *deployment) leaveUntargeted() {
	for _, name := range input.Paths(d.member.Outputs) {
		d.outputs[name] = plan.Value{Unknown: true}
	}
}
