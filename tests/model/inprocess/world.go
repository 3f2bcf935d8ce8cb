// Package inprocess is a model.World that runs the real Pulumi engine and the real plugin in this process, on fakes.
package inprocess

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/engine"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/util/cancel"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/eksefs/pulumi-eksefs/tests/model"
	"github.com/eksefs/pulumi-eksefs/tests/model/fake"
)

const (
	parallelSteps  = 8
	operationLimit = 3 * time.Minute
)

var operationCount atomic.Int64

// World is a stack and a fake cloud of its own.
type World struct {
	*fake.Cloud
	dir, stack string
	state      checkpoint
	plan       *deploy.Plan
}

// New returns a World that keeps its sockets in the folder, whose path must be short. Close it after use.
func New(dir string) *World { return &World{Cloud: fake.Start(), dir: dir, stack: "test"} }

// OtherStack returns an empty stack in the same cloud. If the two run at the same time, neither may have a fault.
func (w *World) OtherStack(name string) *World {
	return &World{Cloud: w.Cloud, dir: w.dir, stack: name}
}

// SecondStack is OtherStack for a model.Runner.
func (w *World) SecondStack() model.World { return w.OtherStack(model.SecondStackName) }

// Reset empties the stack and the cloud.
func (w *World) Reset() model.Site {
	w.state = nil
	return w.Cloud.Reset()
}

// Save returns a function that brings the stack and the cloud back to how they are now.
func (w *World) Save() (restore func()) {
	state, restoreCloud := w.state, w.Cloud.Save()
	return func() {
		w.state = state
		restoreCloud()
	}
}

// URNs lists the stack's resources.
func (w *World) URNs() (urns []string) {
	for _, state := range w.state {
		urns = append(urns, string(state.URN))
	}
	return urns
}

// RenameInState is `pulumi state rename` of a component.
func (w *World) RenameInState(urn, name string) { w.state = w.state.renamed(resource.URN(urn), name) }

// DeleteFromState is `pulumi state delete --target-dependents --force`. It does nothing if the state has no such resource.
func (w *World) DeleteFromState(urn string) { w.state = w.state.without(resource.URN(urn)) }

// CutFromState takes out one resource and the references to it, as an edit of an exported state does. It leaves a parent
// or a provider, without which the state would not import.
func (w *World) CutFromState(urn string) { w.state = w.state.cut(resource.URN(urn)) }

// EraseOutputs removes from the state those outputs of a resource whose names have the prefix.
func (w *World) EraseOutputs(urn, prefix string) {
	w.state = w.state.snapshot().Resources
	for _, state := range w.state {
		if string(state.URN) == urn {
			state.Outputs = maps.Clone(state.Outputs)
			maps.DeleteFunc(state.Outputs, func(key resource.PropertyKey, _ resource.PropertyValue) bool {
				return strings.HasPrefix(string(key), prefix)
			})
		}
	}
}

// LoseState empties the stack, and leaves the cloud as it is.
func (w *World) LoseState() { w.state = nil }

// Run runs the engine. A refresh or a destroy that runs the program has a preview first, as it does in the CLI.
func (w *World) Run(operation model.Operation) model.Outcome {
	if w.state.strandsOnProvider() {
		return model.Outcome{Failed: true, EngineDamage: true}
	}
	if operation.RunProgram {
		undisturbed := operation
		undisturbed.Fault = nil
		if preview := w.runOnce(undisturbed, true); preview.Failed || preview.Crash != "" {
			return preview
		}
	}
	return w.runOnce(operation, operation.Command == model.Preview)
}

func (w *World) runOnce(operation model.Operation, isPreview bool) model.Outcome {
	host, err := startHost(filepath.Join(w.dir, fmt.Sprint(operationCount.Add(1))), w.Cloud, operation.Program)
	if err != nil {
		return model.Outcome{Crash: err.Error()}
	}
	w.Begin(operation.Fault)
	done := make(chan model.Outcome, 1)
	go func() { done <- w.runEngine(operation, host, isPreview) }()
	var outcome model.Outcome
	select {
	case outcome = <-done:
	case <-time.After(operationLimit):
		// The engine cannot be stopped, and would go on to change this World.
		panic("the operation hangs")
	}
	outcome.Crash = host.stop()
	var gaps []string
	if outcome.Struck, gaps = w.End(); gaps != nil {
		outcome.Crash += "the fakes do not model " + strings.Join(gaps, ", ")
	}
	return outcome
}

func (w *World) runEngine(operation model.Operation, host *host, isPreview bool) model.Outcome {
	base := w.state.snapshot()
	settings := config.Map{}
	for name, value := range w.AWSConfig() {
		settings[config.MustMakeKey("aws", name)] = config.NewValue(value)
	}
	info := engine.UpdateInfo{
		Root:    w.dir,
		Project: &workspace.Project{Name: "model", Runtime: workspace.NewProjectRuntimeInfo("go", nil)},
		Target:  &deploy.Target{Name: tokens.MustParseStackName(w.stack), Config: settings, Decrypter: config.NopDecrypter, Snapshot: base},
	}
	cancellation, source := cancel.NewContext(context.Background())
	defer source.Terminate()
	events, collected := make(chan engine.Event, 64), make(chan model.Outcome)
	stall := &stallWatch{cancel: source.Cancel}
	go func() { collected <- collect(events, stall) }()
	ctx := &engine.Context{Cancel: cancellation, Events: events}

	journal := engine.NewTestJournal()
	if !isPreview {
		ctx.SnapshotManager = journal
	}
	run := engine.Update
	switch {
	case operation.Command == model.Refresh && operation.RunProgram:
		run = engine.RefreshV2
	case operation.Command == model.Refresh:
		run = engine.Refresh
	case operation.Command == model.Destroy && operation.RunProgram:
		run = engine.DestroyV2
	case operation.Command == model.Destroy:
		run = engine.Destroy
	}
	plan, _, runErr := run(info, ctx, w.options(operation, host), isPreview)
	close(events)
	outcome := <-collected
	if outcome.Failed = runErr != nil; outcome.Failed {
		outcome.Errors = append(outcome.Errors, model.Diagnostic{Text: runErr.Error()})
	}

	if stalledOn := stall.stop(); stalledOn != "" && !w.Struck("step/delete/"+stalledOn) {
		host.crashed("the update hangs, as the plugin has failed the deletion of " + stalledOn + " before its replacement")
	}

	err := journal.Close()
	if !isPreview {
		err = errors.Join(err, w.keep(journal, base))
	} else if operation.Plan && runErr == nil && err == nil {
		w.plan, err = throughFile(plan)
	}
	outcome.EngineDamage = err != nil && w.state.isDamagedByEngine(operation, journal, runErr, err)
	if err != nil && !outcome.EngineDamage {
		host.crashed("the state or the plan cannot be saved: " + err.Error())
	}
	return outcome
}

func (w *World) options(operation model.Operation, host *host) engine.UpdateOptions {
	options := engine.UpdateOptions{
		HostFactory: host.attach, SkipPluginPreInstall: true, Parallel: parallelSteps,
		Targets: deploy.NewUrnTargets(operation.Targets), TargetDependents: operation.TargetDependents,
		Excludes: deploy.NewUrnTargets(operation.Excludes), ReplaceTargets: deploy.NewUrnTargets(operation.Replaces),
		Refresh: operation.Refresh, ContinueOnError: operation.ContinueOnError,
		GeneratePlan: operation.Plan && operation.Command == model.Preview,
	}
	if operation.Plan && operation.Command == model.Up {
		options.Plan = w.plan
	}
	return options
}

func (w *World) keep(journal *engine.TestJournal, base *deploy.Snapshot) error {
	snapshot, err := journal.Snap(base)
	if err == nil {
		w.state, err = checkpointOf(snapshot)
	}
	return err
}

func collect(events <-chan engine.Event, stall *stallWatch) (outcome model.Outcome) {
	for event := range events {
		stall.note(event)
		switch event.Type {
		case engine.DiagEvent:
			message := event.Payload().(engine.DiagEventPayload)
			if list := map[diag.Severity]*[]model.Diagnostic{diag.Error: &outcome.Errors, diag.Warning: &outcome.Warnings}[message.Severity]; list != nil {
				*list = append(*list, model.Diagnostic{URN: string(message.URN), Text: colors.Never.Colorize(message.Message)})
			}
		case engine.ResourcePreEvent:
			step := event.Payload().(engine.ResourcePreEventPayload).Metadata
			if step.Op != deploy.OpSame && step.Op != deploy.OpRefresh && step.Op != deploy.OpRead && step.Op != deploy.OpReadDiscard {
				outcome.Changes = append(outcome.Changes, string(step.Op)+" "+step.URN.Name())
			}
		}
	}
	return outcome
}
