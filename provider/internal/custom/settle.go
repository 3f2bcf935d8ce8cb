package custom

import (
	"context"
	"slices"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
)

// The inputs of a settle step.
const (
	// SubjectsKey lists the IDs of the resources that take effect some time after AWS reports them ready.
	SubjectsKey = "subjects"
	// UntilKey is when they will have, in RFC 3339. A time, unlike a duration, does not add up when steps queue.
	UntilKey = "until"
	// ReasonKey says what is awaited.
	ReasonKey = "reason"
	// FarewellKey is logged on delete. A component itself does not run on destroy.
	FarewellKey = "farewell"
)

type settle struct{}

// check keeps the old time, which has passed, unless there is a new subject.
func (settle) check(_ context.Context, _ resource.URN, old, inputs property.Map) (property.Map, finding.List) {
	before, after := old.Get(SubjectsKey), inputs.Get(SubjectsKey)
	if !before.IsArray() || !after.IsArray() {
		return inputs, nil
	}
	for _, subject := range after.AsArray().All {
		if !slices.ContainsFunc(before.AsArray().AsSlice(), func(known property.Value) bool { return known.Equals(subject) }) {
			return inputs, nil
		}
	}
	return inputs.Set(UntilKey, old.Get(UntilKey)), nil
}

func (settle) apply(ctx context.Context, req p.UpdateRequest) (property.Map, error) {
	inputs := req.Inputs
	if req.DryRun {
		return inputs, nil
	}
	until, err := time.Parse(time.RFC3339Nano, text(inputs, UntilKey))
	if remaining := time.Until(until); err == nil && remaining > 0 {
		p.GetLogger(ctx).InfoStatusf("waiting %s for %s", remaining.Round(time.Second), text(inputs, ReasonKey))
		select {
		case <-time.After(remaining):
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return inputs, err
}

func (settle) remove(ctx context.Context, _ resource.URN, state property.Map) error {
	if farewell := text(state, FarewellKey); farewell != "" {
		p.GetLogger(ctx).Info(farewell)
	}
	return nil
}
