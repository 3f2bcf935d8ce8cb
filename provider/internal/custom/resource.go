// Package custom holds the package's custom resources. None has a counterpart in a cloud: each waits or remembers.
package custom

import (
	"context"
	"crypto/rand"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/provider/internal/props"
)

// Type tokens.
const (
	ReadyType    = "eksefs:index:ClusterReady"
	MemoType     = "eksefs:internal:Memo"
	SettleType   = "eksefs:internal:Settle"
	TeardownType = "eksefs:internal:Teardown"
)

// behaviour is what sets one custom resource apart. Its state is its checked inputs.
type behaviour interface {
	// check turns the program's inputs into those to keep. old is empty for a new resource.
	check(ctx context.Context, urn resource.URN, old, inputs property.Map) (property.Map, finding.List)
	// apply runs at create and update, and returns the outputs. The request of a create has no ID.
	apply(ctx context.Context, req p.UpdateRequest) (property.Map, error)
	remove(ctx context.Context, urn resource.URN, state property.Map) error
}

type resources map[string]behaviour

// Provider serves the custom resources to the engine at that address.
func Provider(engine string) p.Provider {
	all := resources{ReadyType: ready{}, MemoType: &memoResource{engine}, SettleType: settle{}, TeardownType: teardown{}}
	return p.Provider{Check: all.check, Diff: diff, Create: all.create, Update: all.update, Read: read, Delete: all.delete}
}

func (r resources) of(urn resource.URN) (behaviour, error) {
	if found, known := r[string(urn.Type())]; known {
		return found, nil
	}
	return nil, fmt.Errorf("this version of the plugin has no resource %s", urn.Type())
}

func (r resources) check(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	b, err := r.of(req.Urn)
	if err != nil {
		return p.CheckResponse{}, err
	}
	inputs, found := b.check(ctx, req.Urn, req.State, req.Inputs)
	response := p.CheckResponse{Inputs: inputs}
	for _, warning := range found.Warnings() {
		p.GetLogger(ctx).Warning(warning.String())
	}
	// A failure that names its property makes the engine print that property's value.
	if refusals := found.Refusals(); refusals != nil {
		response.Failures = []p.CheckFailure{{Reason: refusals.Error()}}
	}
	return response, nil
}

// diff never asks for a replacement.
func diff(_ context.Context, req p.DiffRequest) (p.DiffResponse, error) {
	changed := map[string]p.PropertyDiff{}
	for _, inputs := range []property.Map{req.OldInputs, req.Inputs} {
		for key := range inputs.Keys() {
			if !req.OldInputs.Get(key).Equals(req.Inputs.Get(key)) {
				changed[key] = p.PropertyDiff{Kind: p.Update, InputDiff: true}
			}
		}
	}
	return p.DiffResponse{HasChanges: len(changed) > 0, DetailedDiff: changed}, nil
}

func (r resources) create(ctx context.Context, req p.CreateRequest) (p.CreateResponse, error) {
	updated, err := r.update(ctx, p.UpdateRequest{Urn: req.Urn, Inputs: req.Properties, DryRun: req.DryRun})
	response := p.CreateResponse{Properties: updated.Properties}
	if err == nil && !req.DryRun {
		response.ID = rand.Text()
	}
	return response, err
}

func (r resources) update(ctx context.Context, req p.UpdateRequest) (p.UpdateResponse, error) {
	b, err := r.of(req.Urn)
	if err != nil {
		return p.UpdateResponse{}, err
	}
	outputs, err := b.apply(ctx, req)
	return p.UpdateResponse{Properties: outputs}, err
}

func read(_ context.Context, req p.ReadRequest) (p.ReadResponse, error) {
	return p.ReadResponse{ID: req.ID, Properties: req.Properties, Inputs: req.Inputs}, nil
}

func (r resources) delete(ctx context.Context, req p.DeleteRequest) error {
	b, err := r.of(req.Urn)
	if err != nil {
		return err
	}
	return b.remove(ctx, req.Urn, req.Properties)
}

// text returns a string property, or "" if it is absent or unknown.
func text(values property.Map, key string) string {
	value, _ := props.Plain(values.Get(key)).(string)
	return value
}

func secret(value string) property.Value { return property.New(value).WithSecret(true) }
