package custom

import (
	"context"
	"fmt"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
)

// bindingPatience covers the claim's wait for its turn, and several rounds of the binder.
const bindingPatience = 2 * time.Minute

// bindingChecks start quickly, as a claim that stalls does so at once, and slow down for one that waits for its turn.
var bindingChecks = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 1.5, Steps: 10, Cap: time.Second}

// keepRepair makes a repair a step only in the update that finds something to repair.
func keepRepair(_ context.Context, req p.CheckRequest) (property.Map, finding.List) {
	if text(req.Inputs, plan.RepairInput) == "" && !req.Inputs.Get(plan.RepairInput).IsComputed() && req.State.Len() > 0 {
		return req.Inputs.Set(plan.RepairInput, req.State.Get(plan.RepairInput)), nil
	}
	return req.Inputs, nil
}

func hasRepair(req p.UpdateRequest) bool {
	return text(req.Inputs, plan.RepairInput) != text(req.State, plan.RepairInput)
}

// bind lets a pair bind again after one of the two was deleted, and keeps the binder going while the claim, which comes
// next, is made.
func (o *Operation) bind(ctx context.Context, req p.UpdateRequest) (property.Map, error) {
	if req.DryRun {
		return req.Inputs, nil
	}
	name, claimExists := text(req.Inputs, plan.NameInput), false
	client, err := o.connect(req.Inputs)
	if err == nil && hasRepair(req) {
		if err = client.FreeVolume(ctx, name); err == nil {
			claimExists, err = client.ReserveForLostClaim(ctx, name)
		}
	}
	if err != nil {
		return req.Inputs, err
	}
	untilBound := func() error {
		deadline, cancel := context.WithTimeout(o.Waits, bindingPatience)
		defer cancel()
		return bindingChecks.DelayFunc().Until(deadline, false, true, func(ctx context.Context) (bool, error) {
			return client.ResumeBinding(ctx, name)
		})
	}
	// A claim that exists has no step that would wait.
	if claimExists {
		if err := untilBound(); err != nil {
			return req.Inputs, fmt.Errorf("waiting for the claim to bind to %s again: %w", name, err)
		}
		return req.Inputs, nil
	}
	go untilBound() //nolint:errcheck // Whatever ends it, the binder's next round binds the claim, and the claim's own step waits for that.
	return req.Inputs, nil
}

// recoverRelease removes Helm's records of interrupted operations.
func (o *Operation) recoverRelease(ctx context.Context, req p.UpdateRequest) (property.Map, error) {
	if req.DryRun || !hasRepair(req) {
		return req.Inputs, nil
	}
	client, err := o.connect(req.Inputs)
	if err == nil {
		err = client.ForgetInterrupted(ctx, text(req.Inputs, plan.NamespaceInput), text(req.Inputs, plan.NameInput))
	}
	return req.Inputs, err
}
